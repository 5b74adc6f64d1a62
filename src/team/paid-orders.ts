import type { Order, Spending } from '../rules/state.ts';
import type { Team } from './team.ts';

/** A report of usage with the orders that it names, as the record has them now. */
export async function withOrders<Report extends { spent: Spending[] }>(
  team: Team,
  report: Report,
): Promise<Report & { orders: Order[] }> {
  const ids = new Set(report.spent.flatMap(({ order }) => order ?? []));
  const orders = await Promise.all(Array.from(ids, (id) => team.order(id)));
  return { ...report, orders: orders.filter((order) => order !== undefined) };
}
