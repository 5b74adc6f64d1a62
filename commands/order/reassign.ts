import * as z from 'zod';
import { agentNames } from '../../src/rules/queries.ts';
import { nameIn, record } from '../../src/verbs/record.ts';
import { agentArg, defineVerb, FOR_PEOPLE, orderArg } from '../../src/verbs/verb.ts';

export const reassign = defineVerb({
  name: 'order reassign',
  summary: 'Give an open order to another agent',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ order: orderArg.describe('Which order'), agent: agentArg.describe('Who does it now') }),
  positional: ['order', 'agent'],
  form({ order, agent }, state) {
    if (agent !== undefined) return undefined;
    return {
      title: 'Reassign an order',
      fields: [
        { name: 'order', label: 'Order', kind: 'line', value: order?.toString() },
        { name: 'agent', label: 'Agent', kind: 'choice', choices: agentNames(state) },
      ],
    };
  },
  run: (call, { order, agent }) =>
    record(
      call,
      { kind: 'reassign', order, agent },
      ({ state }) => `Order ${order} is now the ${nameIn(state, agent)}'s.`,
    ),
});
