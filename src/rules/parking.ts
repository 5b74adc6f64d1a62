import { type Change, interrupt, type Outcome, withdraw } from './change.ts';
import { agentOf, isLimited, openOrders, waitsForOwner } from './queries.ts';
import { refuse } from './refusal.ts';
import type { ActionOf } from './request.ts';
import type { Order, State } from './state.ts';

export function setAside(change: Change, order: Order, cause: NonNullable<Order['parked']>): void {
  withdraw(change.state, order);
  order.parked = cause;
  change.state.queue.unshift(order);
  change.happenings.push({ kind: 'stopped', order: order.id, agent: order.agent, why: 'parked' });
}

export function park(change: Change, action: ActionOf<'park'>): Outcome {
  const { turn } = change.state;
  if (turn?.id !== action.order) return refuse({ why: 'outdated' });
  const stillHolds =
    action.cause === 'absent' || causeHolds(change.state, { ...turn, parked: action.cause }, change.now);
  if (!stillHolds) return refuse({ why: 'outdated' });
  interrupt(change.state, turn);
  setAside(change, turn, action.cause);
  return undefined;
}

/** Returns a parked order to the front, and the later legs of its relay behind it. */
function bringBack(state: State, order: Order): void {
  delete order.parked;
  const belongs = (other: Order): boolean =>
    other.id === order.id || (order.relay !== undefined && other.relay?.id === order.relay.id);
  state.queue = [...state.queue.filter(belongs), ...state.queue.filter((other) => !belongs(other))];
}

export function causeHolds(state: State, order: Order, now: number): boolean {
  switch (order.parked) {
    case 'trouble':
      return order.trouble !== undefined;
    case 'waiting':
      return waitsForOwner(state, order);
    case 'limited':
      return isLimited(state, agentOf(state, order.agent), now);
    default:
      return true;
  }
}

function bringBackAll(state: State, isDue: (order: Order) => boolean): void {
  const due = state.queue.filter((order) => order.parked && isDue(order));
  for (const order of due.sort((a, b) => b.id - a.id)) bringBack(state, order);
}

export function bringBackSettled({ state, now }: Change): void {
  bringBackAll(state, (order) => !causeHolds(state, order, now));
}

export function endAbsence(state: State, agent: string): void {
  bringBackAll(state, (order) => order.agent === agent && order.parked === 'absent');
}

export function found({ state }: Change, { agent }: ActionOf<'found'>): Outcome {
  endAbsence(state, agent);
  return undefined;
}

/** Lets an order that waited for an owner's decision try afresh. Its last report stays, for the agent to read. */
export function clearTrouble(order: Order): void {
  delete order.trouble;
  delete order.failures;
}

export function troubledOrders(state: State, agent: string): Order[] {
  return openOrders(state).filter((order) => order.agent === agent && order.trouble);
}
