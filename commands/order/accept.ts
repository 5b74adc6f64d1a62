import * as z from 'zod';
import { hasOnlyDoubtfulSecrets } from '../../src/rules/hand-in.ts';
import { openOrder } from '../../src/rules/queries.ts';
import { answer, record } from '../../src/verbs/record.ts';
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
  async run(call, { order, markers = false }) {
    const { team, id, by } = call;
    const { acceptWork } = await import('../../src/team/overrule.ts');
    const outcome = await acceptWork(team, { id, by }, order, markers);
    if (outcome.kind === 'recorded') return answer(`Order ${order} is accepted as it is.`);
    const open = openOrder(team.state, order);
    const isElsewhere = outcome.why === 'cannot-accept' && outcome.cause === 'elsewhere';
    if (!isElsewhere || !open || !hasOnlyDoubtfulSecrets(open)) return outcome;
    const said = `Accepted. The work is only on the ${open.agent}'s machine, so it is asked to hand it in again.`;
    return record(call, { kind: 'accept-secrets', order }, said);
  },
});
