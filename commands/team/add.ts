import * as z from 'zod';
import { refuseWith } from '../../src/rules/refusal.ts';
import { answer } from '../../src/verbs/record.ts';
import { defineVerb } from '../../src/verbs/verb.ts';

export const add = defineVerb({
  name: 'team add',
  summary: 'Serve another team as well',
  callers: ['owner'],
  surfaces: ['chat'],
  args: z.object({ repo: z.string().trim().describe('Its git URL, with an optional #branch') }),
  positional: ['repo'],
  async run({ services }, { repo }) {
    if (!services) return refuseWith('Only a running bot can do that.');
    const added = await services.addTeam(repo);
    return typeof added === 'string' ? answer(`I now serve the team ${added}.`) : added;
  },
});
