import { type Alert, hidesStalls, type Problem } from './alert.ts';
import type { Observed } from './observed.ts';
import {
  hasPushedWork,
  hasSignalledMail,
  isLimited,
  isSignedOut,
  missedOrder,
  questionsFrom,
  runnerOf,
  turnOf,
  waitsForOwner,
} from './queries.ts';
import { settingsOf } from './settings.ts';
import type { Agent, Order, State } from './state.ts';
import { MINUTE_MS } from './units.ts';
import type { Stopwatch } from './watches.ts';

export const PICK_UP_MS = 2 * MINUTE_MS;
export const EXTERNAL_PICK_UP_MS = 5 * PICK_UP_MS;
/** The alert is due by twice the threshold, and posting it takes a moment. */
const ALERT_FACTOR = 1.8;

export interface Stall {
  alert?: Alert;
  shouldRemind: boolean;
}

export function pickUpMs(state: State, agent: Agent): number {
  return settingsOf(state.settings, agent.name).pickUpMs ?? (runnerOf(agent) ? PICK_UP_MS : EXTERNAL_PICK_UP_MS);
}

function isExcused(state: State, agent: Agent, observed: Observed, now: number): boolean {
  if (state.isPaused || state.broken || observed.outages.some(hidesStalls)) return true;
  if (isLimited(state, agent, now) || isSignedOut(state, agent)) return true;
  const turn = turnOf(state, agent.name);
  if (turn && (turn.trouble || waitsForOwner(state, turn))) return true;
  const hasOnlyMail = !turn && !missedOrder(state, agent.name);
  if (hasOnlyMail && questionsFrom(state, agent.name).length > 0) return true;
  // Until its run begins, a launched agent waits for a worker or for its own earlier run.
  const isAtWork = observed.runs.some((run) => run.agent === agent.name && turn && run.order === turn.id);
  return runnerOf(agent) !== undefined && !isAtWork;
}

/** Whether an agent that is run elsewhere has shown a sign since its latest signal. */
export function hasSeenAll(agent: Agent, observed: Pick<Observed, 'signs'>): boolean {
  const live = observed.signs.find((signs) => signs.agent === agent.name);
  return Math.max(agent.seen, live?.seen ?? 0) >= agent.signals;
}

/** A holder at work that has missed only mail is not absent. */
function isTakenUp(order: Order): boolean {
  return order.readRound === order.round || (order.round === 1 && hasPushedWork(order));
}

/** Changes with each sign of life. */
export function signsOf(state: State, agent: Agent, { signs }: Pick<Observed, 'signs'>): string {
  const live = signs.find((one) => one.agent === agent.name)?.count ?? 0;
  return [agent.signs, live, turnOf(state, agent.name)?.unnamedWork?.commit ?? []].flat().join(':');
}

export function stallOf(state: State, agent: Agent, observed: Observed, timer: Stopwatch, now: number): Stall {
  if (isExcused(state, agent, observed, now)) return { shouldRemind: false };
  const { name } = agent;
  const turn = turnOf(state, name);
  const missed = missedOrder(state, name);
  const lastSign = `${name}:${signsOf(state, agent, observed)}:${agent.wakes}`;

  const watch = (key: string, thresholdMs: number, problem: (forMs: number) => Problem): Stall => ({
    shouldRemind: timer.hasLasted(key, thresholdMs) && timer.claimReminder(key),
    alert: timer.hasLasted(key, thresholdMs * ALERT_FACTOR) ? { key, ...problem(timer.elapsed(key)) } : undefined,
  });

  const patienceMs = pickUpMs(state, agent);
  const { silenceMs } = settingsOf(state.settings, name);
  // One stall is never two alerts: for a holder that has seen nothing, the shorter threshold speaks.
  const awaitsPickUp = turn ? patienceMs <= silenceMs : missed !== undefined || hasSignalledMail(state, name);
  if (awaitsPickUp && !runnerOf(agent) && !hasSeenAll(agent, observed)) {
    const order = turn && !isTakenUp(turn) ? turn : missed;
    const hasSeat = agent.seat !== undefined;
    return watch(`pick-up:${lastSign}`, patienceMs, (forMs) => ({
      cause: 'pick-up',
      agent: name,
      order,
      hasSeat,
      forMs,
    }));
  }
  if (!turn) return { shouldRemind: false };
  const key = `silence:${lastSign}:${turn.id}:${turn.round}`;
  return watch(key, silenceMs, (forMs) => ({ cause: 'silence', agent: name, order: turn, forMs }));
}
