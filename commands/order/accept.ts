import * as z from 'zod';
import { answer } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, orderArg } from '../../src/verbs/verb.ts';

export const accept = defineVerb({
  name: 'order accept',
  summary: 'Take work that failed the gates as it is',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    order: orderArg.describe('Which order'),
    markers: z.boolean().optional().describe('Also if it holds conflict markers'),
  }),
  positional: ['order'],
  async run({ team, id, by }, { order, markers = false }) {
    const { acceptWork } = await import('../../src/team/overrule.ts');
    const outcome = await acceptWork(team, { id, by }, order, markers);
    return outcome.kind === 'refused' ? outcome : answer(`Order ${order} is accepted as it is.`);
  },
});
