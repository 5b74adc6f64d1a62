import * as z from 'zod';
import { leadingLegs, openOrders } from '../src/rules/queries.ts';
import type { Recorded } from '../src/team/build-commit.ts';
import { misuse } from '../src/verbs/parse.ts';
import { answer, record } from '../src/verbs/record.ts';
import { type Call, defineVerb, FOR_PEOPLE, orderArg, type Reply } from '../src/verbs/verb.ts';
import { type Card, note } from '../src/views/card.ts';
import { plural } from '../src/views/numbers.ts';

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

async function cancelAll(call: Call, isSure: boolean): Promise<Reply> {
  const { team } = call;
  if (!call.isCurrent) await team.refresh();
  const open = openOrders(team.state).length;
  if (open === 0) return answer('No order is open.');
  if (isSure) {
    return record(
      call,
      { kind: 'cancel-all' },
      ({ before }) => `${plural(openOrders(before).length, 'order')} cancelled.`,
    );
  }
  return answer({
    ...note(`Cancel ${open === 1 ? 'the one open order' : `all ${open} open orders`}? Unfinished work is kept.`),
    buttons: [{ label: 'Cancel all', action: 'cancel --all --yes', style: 'danger' }],
  });
}

export const cancel = defineVerb({
  name: 'cancel',
  summary: 'End the running order, or the one named. Unfinished work is kept',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    order: orderArg.optional().describe('Which order'),
    relay: z.boolean().optional().describe('The rest of its relay too'),
    all: z.boolean().optional().describe('Every open order, after asking you'),
    yes: z.boolean().optional().describe('With --all: do not ask'),
  }),
  positional: ['order'],
  async run(call, { order, relay, all, yes = false }) {
    if (!all) return record(call, { kind: 'cancel', order, as: 'cancelled', wholeRelay: relay }, cancelledCard);
    return order === undefined ? cancelAll(call, yes) : misuse('Give an order or --all, not both.', call.prefix);
  },
});
