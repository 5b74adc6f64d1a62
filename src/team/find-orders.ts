import type { Order, Spending } from '../rules/state.ts';
import type { Team } from './team.ts';

export async function ordersOf(team: Team, ids: number[] = []): Promise<Order[]> {
  const orders = await Promise.all(ids.map((id) => team.order(id)));
  return orders.filter((order) => order !== undefined);
}

/** A report of usage with the orders that it names, as the record has them now. */
export async function withOrders<Report extends { spent: Spending[] }>(
  team: Team,
  report: Report,
): Promise<Report & { orders: Order[] }> {
  const ids = new Set(report.spent.flatMap(({ order }) => order ?? []));
  return { ...report, orders: await ordersOf(team, [...ids]) };
}
