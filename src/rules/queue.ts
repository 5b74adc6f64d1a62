import type { Change, Outcome } from './change.ts';
import {
  checkText,
  close,
  findAgent,
  findOrder,
  interrupt,
  ownerOf,
  senderOf,
  signalTurn,
  spend,
  withdraw,
} from './change.ts';
import { LIMITS, titleOf } from './limits.ts';
import { OWNER } from './names.ts';
import { agentOf, nextInQueue, openOrders } from './queries.ts';
import { refuse } from './refusal.ts';
import type { ActionOf } from './request.ts';
import type { Leg, Order, State } from './state.ts';

type NewOrder = Pick<Order, 'agent' | 'text' | 'from' | 'owner' | 'relay' | 'isHeld'>;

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
  legs: Leg[],
  { from, place = 'back', rounds = 0 }: { from: string; place?: 'front' | 'back'; rounds?: number },
): Outcome {
  const { state } = change;
  if (state.queue.length + legs.length > LIMITS.queuedOrders) {
    return refuse({ why: 'over-limit', what: 'orders in the queue', limit: LIMITS.queuedOrders });
  }
  const id = state.next.order;
  for (const [index, { agent: typed, text }] of legs.entries()) {
    const agent = findAgent(state, typed);
    if (typeof agent !== 'string') return agent;
    const unfit = checkText(text, 'order');
    if (unfit) return unfit;
    const relay = { id, leg: index + 1, legs: legs.length, reworksLeft: rounds, earlier: [] };
    const isHeld = from !== OWNER && !spend(state, from);
    const owner = from === OWNER ? ownerOf(change) : undefined;
    const fields = {
      agent,
      text,
      from,
      owner,
      relay: legs.length > 1 ? relay : undefined,
      isHeld: isHeld || undefined,
    };
    addOrder(change, fields, place);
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

  let isFirst = action.isFirst;
  if (agent === from) {
    isFirst = agentOf(state, agent).mayGoFirst;
    delete agentOf(state, agent).mayGoFirst;
  }
  const forbidden = agent === from ? undefined : checkMayDirect(state, from);
  return forbidden ?? writeOrders(change, [{ agent, text: action.text }], { from, place: isFirst ? 'front' : 'back' });
}

export function relay(change: Change, { legs, rounds }: ActionOf<'relay'>): Outcome {
  const from = senderOf(change);
  if (legs.length === 0) return refuse({ why: 'empty', what: 'order' });
  return checkMayDirect(change.state, from) ?? writeOrders(change, legs, { from, rounds: Math.min(rounds, 10) });
}

export function cancel(change: Change, action: ActionOf<'cancel'>): Outcome {
  const { state } = change;
  const id = action.order ?? state.turn?.id;
  if (id === undefined) return refuse({ why: 'not-running' });
  const named = findOrder(state, id);
  if ('why' in named) return named;
  const relayId = action.wholeRelay ? named.relay?.id : undefined;
  const ending = relayId ? openOrders(state).filter((order) => order.relay?.id === relayId) : [named];
  for (const order of ending) {
    interrupt(state, order);
    state.mail = state.mail.filter((mail) => mail.to !== OWNER || mail.order !== order.id);
    change.happenings.push({ kind: 'stopped', order: order.id, agent: order.agent, why: action.as });
    close(change, order, action.as);
  }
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

export function reassign(change: Change, action: ActionOf<'reassign'>): Outcome {
  const { state } = change;
  const order = findOrder(state, action.order);
  if ('why' in order) return order;
  const agent = findAgent(state, action.agent);
  if (typeof agent !== 'string') return agent;
  change.happenings.push({ kind: 'stopped', order: order.id, agent: order.agent, why: 'reassigned' });
  if (state.turn?.id === order.id || order.parked) {
    interrupt(state, order);
    withdraw(state, order);
    state.queue.unshift(order);
  }
  // The earlier agent's work is not the new one's to answer for.
  const { parked, trouble, failures, report, findings, handIn, kept, steps, tampered, notes, ...fresh } = order;
  state.queue = state.queue.map((queued) => (queued.id === order.id ? { ...fresh, agent } : queued));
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
  const next = state.turn || state.isPaused || state.broken ? undefined : nextInQueue(state);
  if (!next) return;
  withdraw(state, next);
  state.turn = next;
  next.startedAt = now;
  next.notes ??= { ...state.notes };
  signalTurn(change, next);
}
