import { agentOf, isVacant, openOrders } from '../rules/queries.ts';
import type { Order, State } from '../rules/state.ts';
import { isCapped } from '../rules/usage.ts';
import type { Recorded } from '../team/build-commit.ts';

export const HELD =
  'recorded but held, because your budget is spent. The owners are told, and it goes out when one of them replies.';

export function ordersWritten({ before, state }: Recorded): Order[] {
  return openOrders(state)
    .filter(({ id }) => id >= before.next.order)
    .sort((a, b) => a.id - b.id);
}

export function placeText(state: State, { id, agent, isHeld }: Order): string {
  if (isHeld) return `Order ${id} for the ${agent} is ${HELD}`;
  if (state.turn?.id === id) return `Order ${id}: the ${agent} has the turn.`;
  const place = state.queue.findIndex((order) => order.id === id) + 1;
  const said = `Order ${id} for the ${agent} is number ${place} in the queue.`;
  if (state.isPaused) return `${said} The team is paused.`;
  return isCapped(state, agentOf(state, agent), Date.now())
    ? `${said} It waits, since the daily cap is reached.`
    : said;
}

/** Said with the order, while its writer is still awake to do something about it. */
export function emptySeats(state: State, orders: Order[]): string[] {
  const missing = [...new Set(orders.map(({ agent }) => agent))].filter((name) => isVacant(state, name));
  return missing.map((name) => `Nobody has joined as the ${name} yet, so its order will wait for that.`);
}
