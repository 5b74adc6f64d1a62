import * as z from 'zod';
import { agentNames } from '../src/rules/queries.ts';
import { emptySeats, ordersWritten, placeText } from '../src/verbs/placing.ts';
import { record } from '../src/verbs/record.ts';
import { agentArg, defineVerb, EVERYWHERE } from '../src/verbs/verb.ts';

export const assign = defineVerb({
  name: 'assign',
  summary: 'Give an agent an order. It gets the turn now, or queues for it',
  callers: ['owner', 'agent'],
  surfaces: EVERYWHERE,
  args: z.object({
    agent: agentArg.describe('Who does it'),
    text: z.string().describe('What to do'),
    first: z.boolean().optional().describe('Go to the front of the queue (owners)'),
  }),
  positional: ['agent', 'text'],
  form(given, state, channelAgent) {
    if (given.text !== undefined || given.agent !== undefined) return undefined;
    return {
      title: 'Give an order',
      fields: [
        { name: 'agent', label: 'Agent', kind: 'choice', choices: agentNames(state), value: channelAgent },
        { name: 'text', label: 'What to do', kind: 'text' },
      ],
    };
  },
  run: (call, { agent, text, first }) =>
    record(call, { kind: 'assign', agent, text, isFirst: first }, (recorded) => {
      const { state } = recorded;
      const orders = ordersWritten(recorded);
      return [...orders.map((order) => placeText(state, order)), ...emptySeats(state, orders)].join('\n');
    }),
});
