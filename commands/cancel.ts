import * as z from 'zod';
import { leadingLegs, openOrders } from '../src/rules/queries.ts';
import type { Recorded } from '../src/team/build-commit.ts';
import { record } from '../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, orderArg } from '../src/verbs/verb.ts';
import { type Card, note } from '../src/views/card.ts';

function cancelledCard({ before, state, events }: Recorded): Card {
  const ids = events.flatMap((event) => (event.kind === 'stopped' ? event.order : []));
  if (ids.length > 1) return note(`Orders ${ids.join(', ')} are cancelled.`);
  const said = `Order ${ids[0]} is cancelled.`;
  const relay = openOrders(before).find(({ id }) => id === ids[0])?.relay;
  const next = relay && leadingLegs(state).get(relay.id);
  if (!next) return note(said);
  return {
    ...note(`${said} Its relay goes on with the ${next.agent}, in order ${next.id}.`),
    buttons: [{ label: 'Cancel the rest', action: `cancel --relay ${next.id}`, style: 'danger' }],
  };
}

export const cancel = defineVerb({
  name: 'cancel',
  summary: 'End the running order, or the one named. Unfinished work is kept',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    order: orderArg.optional().describe('Which order'),
    relay: z.boolean().optional().describe('The rest of its relay too'),
  }),
  positional: ['order'],
  run: (call, { order, relay }) =>
    record(call, { kind: 'cancel', order, as: 'cancelled', wholeRelay: relay }, cancelledCard),
});
