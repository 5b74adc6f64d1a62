import { LIMITS, MAX_FAILURES } from './limits.ts';
import { OWNER } from './names.ts';
import { EXTERNAL, settingsOf } from './settings.ts';
import type { Agent, Mail, Order, State, Step } from './state.ts';
import { DAY_MS } from './units.ts';
import { isCapped } from './usage.ts';

export function agentNames(state: State): string[] {
  return state.settings.agents.map(({ name }) => name);
}

export function agentOf(state: State, name: string): Agent {
  const agent = state.agents.find((candidate) => candidate.name === name);
  if (!agent) throw new Error(`The team has no agent "${name}"`);
  return agent;
}

export function openOrders(state: State): Order[] {
  return state.turn ? [state.turn, ...state.queue] : [...state.queue];
}

export function openOrder(state: State, id: number): Order | undefined {
  return state.turn?.id === id ? state.turn : state.queue.find((order) => order.id === id);
}

/** The order that this agent is to work on. One that it has handed in, and that waits for the gates, is not. */
export function turnOf({ turn }: State, agent: string): Order | undefined {
  return turn?.agent === agent && !turn.awaitsGates ? turn : undefined;
}

/** The running order, if its pushed work is to be judged now. */
export function orderToJudge({ turn, broken }: State): Order | undefined {
  return turn?.awaitsGates && !turn.trouble && !broken ? turn : undefined;
}

/** The order's commits on the branch, without those that an owner is being asked about. */
export function stepsOf({ steps }: Order): Step[] | undefined {
  const sure = steps?.filter(({ isDisputed }) => !isDisputed);
  return sure?.length ? sure : undefined;
}

/** Whether its present agent has pushed for it, or someone unnamed has inside that agent's `owns`. */
export function hasPushedWork({ steps = [], unnamedWork }: Order): boolean {
  return unnamedWork !== undefined || steps.some(({ agent }) => agent === undefined);
}

/** Whose unnamed commits Mark done makes the holder's. An agent that pushes under one name does not under another. */
export function authorToClaim({ unnamedWork, pushedAs }: Order): string | undefined {
  return pushedAs === undefined || pushedAs === unnamedWork?.author ? unnamedWork?.author : undefined;
}

export function budgetLeft(state: State, agent: string): number {
  return agentOf(state, agent).budgetLeft ?? settingsOf(state.settings, agent).budget;
}

export function mailFor(state: State, agent: string): Mail[] {
  return state.mail.filter(({ to }) => to === agent);
}

export function questionsFrom(state: State, agent: string): Mail[] {
  return state.mail.filter(({ to, from }) => to === OWNER && from === agent);
}

/** Whose budget a signal draws on: its sender's, or its recipient's if the sender is not of the team. */
export function payerOf(state: State, item: Order | Mail): string {
  if (state.settings.agents.some(({ name }) => name === item.from)) return item.from;
  return recipientOf(item);
}

export function recipientOf(item: Order | Mail): string {
  return 'to' in item ? item.to : item.agent;
}

export function heldFrom(state: State, agent: string): { orders: Order[]; mail: Mail[] } {
  const isHeld = (item: Order | Mail): boolean => item.isHeld === true && payerOf(state, item) === agent;
  return { orders: state.queue.filter(isHeld), mail: state.mail.filter(isHeld) };
}

/** Held orders take no room from an owner, so that a runaway agent cannot lock the owners out. */
export function hasRoomFor(state: State, orders: number, from: string): boolean {
  const queued = from === OWNER ? state.queue.filter(({ isHeld }) => !isHeld) : state.queue;
  return orders === 0 || queued.length + orders <= LIMITS.queuedOrders;
}

/** The earliest open leg of each relay. Later legs wait for it, wherever it stands in the queue. */
export function leadingLegs(state: State): Map<number, Order> {
  const leading = new Map<number, Order>();
  for (const order of openOrders(state)) {
    if (!order.relay) continue;
    const soFar = leading.get(order.relay.id)?.relay?.leg ?? Number.POSITIVE_INFINITY;
    if (order.relay.leg < soFar) leading.set(order.relay.id, order);
  }
  return leading;
}

/** The queued orders that could be given the turn, in order. */
export function readyOrders(state: State): Order[] {
  const leading = leadingLegs(state);
  return state.queue.filter(
    (order) => !order.isHeld && !order.parked && (!order.relay || leading.get(order.relay.id)?.id === order.id),
  );
}

/** The queued order that gets the turn when it is free. One whose agent rests at a daily cap would only block it. */
export function nextInQueue(state: State, now: number): Order | undefined {
  if (state.turn || state.isPaused || state.broken) return undefined;
  return readyOrders(state).find(({ agent }) => !isCapped(state, agentOf(state, agent), now));
}

export function runnerOf(agent: Agent): string | undefined {
  return agent.seat?.kind === 'launched' ? agent.seat.runner : undefined;
}

/** An agent with only git has no seat, so only its signs show that it is there. */
export function hasNeverCome({ seat, signs }: Agent): boolean {
  return !seat && signs === 0;
}

/** Someone else must run this agent, and nobody has. */
export function isVacant(state: State, name: string): boolean {
  return settingsOf(state.settings, name).runner === EXTERNAL && hasNeverCome(agentOf(state, name));
}

export function hasUsageLimit(state: State, { limit }: Agent, now: number): boolean {
  if (!limit) return false;
  const wasClockAhead = (limit.since ?? 0) > now + DAY_MS;
  return (limit.until > now && !wasClockAhead) || !state.settings.resumeAfterLimit;
}

export function isLimited(state: State, agent: Agent, now: number): boolean {
  if (!runnerOf(agent)) return false;
  return hasUsageLimit(state, agent, now) || isCapped(state, agent, now);
}

export function isSignedOut(state: State, agent: Agent): boolean {
  return state.signedOut.some(({ runner, mayRetry }) => runner === runnerOf(agent) && !mayRetry);
}

/** The first of this agent's orders that was parked because the agent was not there. */
export function missedOrder(state: State, agent: string): Order | undefined {
  return state.queue.find((order) => order.agent === agent && order.parked === 'absent');
}

/** Whether this order cannot go on before an owner answers. */
export function waitsForOwner(state: State, order: Order): boolean {
  const hasAsked = questionsFrom(state, order.agent).some((question) => question.order === order.id);
  return hasAsked || isSignedOut(state, agentOf(state, order.agent));
}

export function hasSignalledMail(state: State, agent: string): boolean {
  return state.mail.some(({ to, isHeld, isPutOff }) => to === agent && !isHeld && !isPutOff);
}

/** A run of this agent's was stopped, by its limit or by an owner, and an owner has yet to say what follows. */
function isStopped({ queue }: State, { name, overLimit }: Agent): boolean {
  return (
    overLimit !== undefined ||
    queue.some(({ agent, trouble }) => agent === name && (trouble === 'limit' || trouble === 'halted'))
  );
}

/** Every way in which a run can end makes this false, or counts towards a bound. That is what brings a team to rest. */
export function shouldRun(state: State, agent: Agent, now: number): boolean {
  if (state.isPaused || state.broken || isLimited(state, agent, now) || isSignedOut(state, agent)) return false;
  const turn = turnOf(state, agent.name);
  const hasMail = hasSignalledMail(state, agent.name);
  if (!turn) return hasMail && !isStopped(state, agent) && (agent.failure?.count ?? 0) < MAX_FAILURES;
  if (turn.trouble) return false;
  const hasAsked = questionsFrom(state, agent.name).some(({ kind, order }) => kind === 'question' && order === turn.id);
  return hasMail || !hasAsked;
}
