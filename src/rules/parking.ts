import { type Change, interrupt, type Outcome, withdraw } from './change.ts';
import { MAX_FAILURES } from './limits.ts';
import { agentOf, isLimited, openOrders, runnerOf, waitsForOwner } from './queries.ts';
import { refuse } from './refusal.ts';
import type { ActionOf } from './request.ts';
import type { Order, State } from './state.ts';

type Cause = NonNullable<Order['parked']>;

export function setAside(change: Change, order: Order, cause: Cause): void {
  withdraw(change.state, order);
  order.parked = cause;
  change.state.queue.unshift(order);
  change.happenings.push({ kind: 'stopped', order: order.id, agent: order.agent, why: 'parked' });
}

/** Hands an order to the owners, who alone can let it go on. */
export function giveUp(change: Change, order: Order, report: string): void {
  order.trouble = 'blocked';
  order.report = report;
  if (order.parked) order.parked = 'trouble';
  else setAside(change, order, 'trouble');
}

/** Two orders could take the turn from each other for ever, if they returned without bound and without an owner. */
export function countLapse(change: Change, order: Order, report: string): void {
  order.lapses = (order.lapses ?? 0) + 1;
  if (order.lapses >= MAX_FAILURES) giveUp(change, order, report);
}

export function park(change: Change, { order, cause }: ActionOf<'park'>): Outcome {
  const { state, now } = change;
  const { turn } = state;
  if (turn?.id !== order || !causeHolds(state, turn, cause, now)) return refuse({ why: 'outdated' });
  const agent = agentOf(state, turn.agent);
  const hasTurnedUp = !runnerOf(agent) && agent.seen === agent.signals;
  if (cause === 'absent' && hasTurnedUp) return refuse({ why: 'outdated' });
  interrupt(state, turn);
  setAside(change, turn, turn.trouble ? 'trouble' : cause);
  if (turn.parked === 'absent') {
    countLapse(change, turn, `It was offered the turn ${MAX_FAILURES} times and never took it.`);
  }
  return undefined;
}

/** Returns a parked order to the front, and the later legs of its relay behind it. */
function bringBack(state: State, order: Order): void {
  delete order.parked;
  const belongs = (other: Order): boolean =>
    other.id === order.id || (order.relay !== undefined && other.relay?.id === order.relay.id);
  state.queue = [...state.queue.filter(belongs), ...state.queue.filter((other) => !belongs(other))];
}

function causeHolds(state: State, order: Order, cause: Cause, now: number): boolean {
  switch (cause) {
    case 'trouble':
      return order.trouble !== undefined;
    case 'waiting':
      return waitsForOwner(state, order);
    case 'limited':
      return isLimited(state, agentOf(state, order.agent), now);
    case 'absent':
      return true;
  }
}

export function mayReturn(state: State, order: Order, now: number): boolean {
  return order.parked !== undefined && !causeHolds(state, order, order.parked, now);
}

function bringBackAll(state: State, isDue: (order: Order) => boolean): void {
  const due = state.queue.filter((order) => order.parked && isDue(order));
  for (const order of due.sort((a, b) => b.id - a.id)) bringBack(state, order);
}

export function bringBackSettled({ state, now }: Change): void {
  bringBackAll(state, (order) => mayReturn(state, order, now));
}

export function endAbsence(state: State, ...agents: string[]): void {
  bringBackAll(state, (order) => order.parked === 'absent' && agents.includes(order.agent));
}

/** The agent is there, and has seen what it was sent. */
export function noteSign(state: State, name: string): void {
  const agent = agentOf(state, name);
  agent.signs += 1;
  agent.seen = agent.signals;
  endAbsence(state, name);
}

export function found({ state }: Change, { agent }: ActionOf<'found'>): Outcome {
  endAbsence(state, agent);
  return undefined;
}

/** Lets an order that waited for an owner's decision try afresh. Its last report stays, for the agent to read. */
export function clearTrouble(order: Order): void {
  delete order.trouble;
  delete order.overLimit;
  delete order.failures;
  delete order.conflicts;
  delete order.dispute;
  delete order.lapses;
}

export function troubledOrders(state: State, agent: string): Order[] {
  return openOrders(state).filter((order) => order.agent === agent && order.trouble);
}
