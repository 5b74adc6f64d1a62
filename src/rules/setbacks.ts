// Hand-ins of which nothing has landed. The order stays open, and points to its kept work.

import { type Change, checkText, interrupt, type Outcome, senderOf, withdraw } from './change.ts';
import { checkHandIn, FINDINGS_KEPT, reopen, runningOrder } from './hand-in.ts';
import { CONFLICTS } from './limits.ts';
import { giveUp, setAside } from './parking.ts';
import type { ActionOf } from './request.ts';
import { tellKept } from './runs.ts';

const PATHS_TOLD = 3;

export function failGates(change: Change, action: ActionOf<'fail-gates'>): Outcome {
  const order = runningOrder(change.state, senderOf(change), action.order);
  if ('why' in order) return order;
  const handIn = checkHandIn(change, action);
  if ('why' in handIn) return handIn;
  Object.assign(order, { kept: action.kept, keptOn: action.keptOn });
  reopen({ ...change, findings: action.findings }, order, handIn, Math.max(1, action.tries));
  if (order.keptOn === 'host') tellKept(change, order);
  return undefined;
}

export function block(change: Change, action: ActionOf<'block'>): Outcome {
  const order = runningOrder(change.state, senderOf(change), action.order);
  if ('why' in order) return order;
  const unfit = checkText(action.reason, 'summary');
  if (unfit) return unfit;
  if (action.kept) Object.assign(order, { kept: action.kept, keptOn: action.keptOn });
  // What it handed in earlier is no longer on offer.
  delete order.handIn;
  giveUp(change, order, action.reason);
  if (action.keptOn) tellKept(change, order);
  return undefined;
}

/** A conflict is nobody's failure, so it has a count of its own. */
export function conflict(change: Change, { order: id, findings, kept, keptOn }: ActionOf<'conflict'>): Outcome {
  const { state } = change;
  const order = runningOrder(state, senderOf(change), id);
  if ('why' in order) return order;
  const count = (order.conflicts ?? 0) + 1;
  Object.assign(order, { kept, keptOn, conflicts: count, findings: findings.slice(0, FINDINGS_KEPT) });
  delete order.handIn;
  const paths = findings.slice(0, PATHS_TOLD).flatMap(({ path }) => path ?? []);
  change.happenings.push({ kind: 'conflict', order: id, agent: order.agent, paths, count });
  tellKept(change, order);

  if (count >= CONFLICTS.giveUp) {
    order.trouble = 'conflicts';
    setAside(change, order, 'trouble');
  } else if (count === CONFLICTS.requeue) {
    // In a paused team it does not get the turn back, and its run must not go on without.
    if (state.isPaused) interrupt(state, order);
    withdraw(state, order);
    state.queue.unshift(order);
  }
  return undefined;
}

export function overtaken(change: Change, action: ActionOf<'overtaken'>): Outcome {
  const order = runningOrder(change.state, senderOf(change), action.order);
  if ('why' in order) return order;
  const handIn = checkHandIn(change, action);
  if ('why' in handIn) return handIn;
  const { summary, result, next, isRework } = handIn;
  Object.assign(order, { kept: action.kept, keptOn: action.keptOn, handIn: { summary, result, next, isRework } });
  delete order.findings;
  order.trouble = 'overtaken';
  setAside(change, order, 'trouble');
  return undefined;
}
