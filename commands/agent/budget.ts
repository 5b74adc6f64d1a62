import * as z from 'zod';
import { nameIn, record } from '../../src/verbs/record.ts';
import { agentArg, defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';
import { plural } from '../../src/views/numbers.ts';

export const budget = defineVerb({
  name: 'agent budget',
  summary: 'Set how many signals an agent has left, once',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    agent: agentArg.describe('Which agent'),
    signals: z.coerce.number('give a number').int().min(0).max(100_000).describe('How many'),
  }),
  positional: ['agent', 'signals'],
  run: (call, { agent, signals }) =>
    record(
      call,
      { kind: 'grant', agent, budget: signals },
      ({ state }) => `The ${nameIn(state, agent)} may send ${plural(signals, 'more signal')}.`,
    ),
});
