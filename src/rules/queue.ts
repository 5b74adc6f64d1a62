import {
  type Change,
  checkLegs,
  close,
  findAgent,
  findOrder,
  interrupt,
  noteOrderTakenBack,
  type Outcome,
  ownerOf,
  plain,
  senderOf,
  signalTurn,
  spend,
  withdraw,
} from './change.ts';
import { LIMITS, titleOf } from './limits.ts';
import { closeQuestions } from './mail.ts';
import { OWNER } from './names.ts';
import { agentOf, hasRoomFor, leadingLegs, nextInQueue, openOrders, questionsFrom, stepsOf } from './queries.ts';
import { refuse, refuseWith } from './refusal.ts';
import type { ActionOf } from './request.ts';
import { tellKept } from './runs.ts';
import type { Leg, Order, State } from './state.ts';

const MAX_ROUNDS = 10;

type NewOrder = Pick<Order, 'agent' | 'text' | 'from' | 'owner' | 'relay'>;

export function addOrder(change: Change, fields: NewOrder, place: 'front' | 'back'): Order {
  const { state, now } = change;
  const order: Order = { id: state.next.order++, status: 'open', createdAt: now, round: 0, ...fields };
  if (place === 'front') state.queue.unshift(order);
  else state.queue.push(order);
  const { agent, from, text } = fields;
  change.happenings.push({ kind: 'ordered', order: order.id, agent, from, title: titleOf(text) });
  return order;
}

/** Writes one order per leg, at the sender's cost. Several legs are a relay. */
export function writeOrders(
  change: Change,
  typed: Leg[],
  { from, place = 'back', rounds = 0 }: { from: string; place?: 'front' | 'back'; rounds?: number },
): Outcome {
  const { state } = change;
  if (!hasRoomFor(state, typed.length, from)) {
    return refuse({ why: 'over-limit', what: 'orders in the queue', limit: LIMITS.queuedOrders });
  }
  const legs = checkLegs(state, typed);
  if ('why' in legs) return legs;
  const id = state.next.order;
  const owner = from === OWNER ? ownerOf(change) : undefined;
  for (const [index, leg] of legs.entries()) {
    const order = addOrder(change, { ...leg, from, owner }, place);
    if (legs.length > 1) order.relay = { id, leg: index + 1, legs: legs.length, reworksLeft: rounds, earlier: [] };
    if (from !== OWNER && !spend(state, from)) order.isHeld = true;
  }
  return undefined;
}

function checkMayDirect(state: State, sender: string): Outcome {
  const { coordinator } = state.settings;
  if (sender === OWNER || sender === coordinator) return undefined;
  return refuse({ why: 'not-coordinator', agent: sender, coordinator });
}

export function assign(change: Change, action: ActionOf<'assign'>): Outcome {
  const { state } = change;
  const from = senderOf(change);
  const agent = findAgent(state, action.agent);
  if (typeof agent !== 'string') return agent;
  if (action.isFirst && from !== OWNER) return refuse({ why: 'not-allowed', who: 'owners' });

  const forbidden = agent === from ? undefined : checkMayDirect(state, from);
  if (forbidden) return forbidden;
  const isFirst = agent === from ? agentOf(state, agent).mayGoFirst : action.isFirst;
  if (agent === from) delete agentOf(state, agent).mayGoFirst;
  return writeOrders(change, [{ agent, text: action.text }], { from, place: isFirst ? 'front' : 'back' });
}

export function relay(change: Change, { legs, rounds }: ActionOf<'relay'>): Outcome {
  const from = senderOf(change);
  if (legs.length === 0) return refuse({ why: 'empty', what: 'order' });
  return (
    checkMayDirect(change.state, from) ?? writeOrders(change, legs, { from, rounds: Math.min(rounds, MAX_ROUNDS) })
  );
}

/** The leg behind one that is left out builds on what that one would have built on. */
function bridge(state: State, { relay: gap }: Order): void {
  const next = gap && leadingLegs(state).get(gap.id)?.relay;
  if (!gap || !next || next.leg < gap.leg) return;
  next.earlier = [...gap.earlier];
  next.previous ??= gap.previous;
  next.reworksLeft = gap.reworksLeft;
}

/** Takes an order from its agent: the run ends, its questions lapse, and its unlanded work is pointed to. */
function takeAway(change: Change, order: Order, why: ActionOf<'cancel'>['as'] | 'reassigned'): void {
  const { state } = change;
  const hasPushed = (why !== 'reverted' && stepsOf(order) !== undefined) || undefined;
  change.happenings.push({ kind: 'stopped', order: order.id, agent: order.agent, why, hasPushed });
  if (order.startedAt === undefined) return;
  interrupt(state, order);
  tellKept(change, order);
  const moot = questionsFrom(state, order.agent).filter((question) => question.order === order.id);
  closeQuestions(change, order.agent, moot);
}

export function cancel(change: Change, action: ActionOf<'cancel'>): Outcome {
  const { state } = change;
  const id = action.order ?? state.turn?.id;
  if (id === undefined) return refuse({ why: 'not-running' });
  const named = findOrder(state, id);
  if ('why' in named) return named;
  const relayId = action.wholeRelay ? named.relay?.id : undefined;
  const ending = relayId ? openOrders(state).filter((order) => order.relay?.id === relayId) : [named];
  for (const order of ending) takeAway(change, order, action.as);
  if (action.as === 'reverted') noteOrderTakenBack(state, named);
  close(change, action.as, ...ending);
  bridge(state, named);
  return undefined;
}

export function cancelAll(change: Change): Outcome {
  const ending = openOrders(change.state);
  if (ending.length === 0) return refuse({ why: 'not-running' });
  // An order that never began was not posted either, so a long queue ends without a flood of notices.
  for (const order of ending.filter(({ round }) => round > 0)) takeAway(change, order, 'cancelled');
  close(change, 'cancelled', ...ending);
  return undefined;
}

export function move({ state }: Change, action: ActionOf<'move'>): Outcome {
  const order = findOrder(state, action.order);
  if ('why' in order) return order;
  if (state.turn?.id === order.id) return undefined;
  withdraw(state, order);
  state.queue.splice(Math.max(0, action.position - 1), 0, order);
  return undefined;
}

/** The earlier agent's troubles are not the new one's. What it pushed stays with the order, to be judged or reverted. */
const OF_ITS_AGENT = [
  'startedAt',
  'parked',
  'trouble',
  'overLimit',
  'failures',
  'lapses',
  'report',
  'findings',
  'handIn',
  'awaitsGates',
  'conflicts',
  'kept',
  'keptOn',
  'unnamed',
  'unnamedWork',
  'pushedAs',
  'dispute',
  'takenBack',
  'tampered',
  'notes',
] as const;

export function reassign(change: Change, action: ActionOf<'reassign'>): Outcome {
  const { state } = change;
  const order = findOrder(state, action.order);
  if ('why' in order) return order;
  const agent = findAgent(state, action.agent);
  if (typeof agent !== 'string') return agent;
  if (agent === order.agent) return refuseWith(`Order ${order.id} is the ${agent}'s already.`);
  takeAway(change, order, 'reassigned');
  if (state.turn?.id === order.id || order.parked) {
    withdraw(state, order);
    state.queue.unshift(order);
  }
  order.steps = stepsOf(plain(order))?.map((step) => ({ agent: order.agent, ...step }));
  order.agent = agent;
  for (const field of OF_ITS_AGENT) delete order[field];
  return undefined;
}

export function pause(change: Change, { isPaused }: ActionOf<'pause'>): Outcome {
  if (change.state.isPaused !== isPaused) change.happenings.push({ kind: 'paused', isPaused });
  change.state.isPaused = isPaused;
  return undefined;
}

/** Gives a free turn to the next order. Plain-git agents start on `TURN`, so a paused team's turn stays free. */
export function advance(change: Change): void {
  const { state, now } = change;
  const next = nextInQueue(state, now);
  if (!next) return;
  withdraw(state, next);
  state.turn = next;
  next.startedAt = now;
  next.notes ??= { ...state.notes };
  const agent = agentOf(state, next.agent);
  if (agent.takenBack) next.takenBack = [...(next.takenBack ?? []), ...agent.takenBack];
  delete agent.takenBack;
  signalTurn(change, next);
}
