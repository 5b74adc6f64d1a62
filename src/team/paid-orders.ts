import type { Order, Spending } from '../rules/state.ts';
import type { Team } from './team.ts';

/** The orders that a run's usage belongs to, as the record has them now. */
export async function ordersPaidFor(team: Team, spent: Spending[]): Promise<Order[]> {
  const ids = new Set(spent.flatMap(({ order }) => order ?? []));
  const orders = await Promise.all(Array.from(ids, (id) => team.order(id)));
  return orders.filter((order) => order !== undefined);
}
