import * as z from 'zod';
import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, orderArg } from '../../src/verbs/verb.ts';

const SAID = {
  agent: "That change counts as the agent's, and the gates judge it with the rest.",
  other: "That change stays as it is. The gates judge the agent's work without it.",
};

export const whose = defineVerb({
  name: 'order whose',
  summary: "Say whether a change that names nobody is the agent's",
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    order: orderArg.describe('Which order'),
    who: z.enum(['agent', 'other'], 'give agent or other').describe('agent, or other'),
  }),
  positional: ['order', 'who'],
  run: (call, { order, who }) => record(call, { kind: 'whose', order, isAgents: who === 'agent' }, SAID[who]),
});
