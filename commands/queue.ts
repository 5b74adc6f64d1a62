import * as z from 'zod';
import type { State } from '../src/rules/state.ts';
import { answer, record } from '../src/verbs/record.ts';
import { ANYONE, defineVerb, FOR_PEOPLE, orderArg } from '../src/verbs/verb.ts';
import { type Card, note } from '../src/views/card.ts';
import { queueLines } from '../src/views/status.ts';

function queueCard(state: State): Card {
  return state.queue.length === 0 ? note('The queue is empty.') : { lines: queueLines(state, 30) };
}

export const queue = defineVerb({
  name: 'queue',
  summary: 'Show the queue, or move an order in it',
  callers: ANYONE,
  surfaces: FOR_PEOPLE,
  args: z.object({
    order: orderArg.optional().describe('The order to move'),
    place: z.coerce.number().int().positive().default(1).describe('Its new place; 1 is the front'),
  }),
  positional: ['order', 'place'],
  isReadOnly: true,
  run: async (call, { order, place }) =>
    order === undefined
      ? answer(queueCard(call.team.state))
      : record(call, { kind: 'move', order, position: place }, ({ state }) => queueCard(state)),
});
