import type { Alert } from './alert.ts';
import type { Observed } from './observed.ts';
import { hasSignalledMail, isLimited, isSignedOut, runnerOf, turnOf, waitsForOwner } from './queries.ts';
import { settingsOf } from './settings.ts';
import type { Agent, State } from './state.ts';
import type { Stopwatch } from './watches.ts';

const PICK_UP_MS = 120_000;
const EXTERNAL_PATIENCE = 5;
/** The alert is due by twice the threshold, and posting it takes a moment. */
const ALERT_FACTOR = 1.8;

export interface Stall {
  alert?: Alert;
  shouldRemind: boolean;
}

export function pickUpMs(state: State, agent: Agent): number {
  return settingsOf(state.settings, agent.name).pickUpMs ?? PICK_UP_MS * (runnerOf(agent) ? 1 : EXTERNAL_PATIENCE);
}

function isExcused(state: State, agent: Agent, observed: Observed, now: number): boolean {
  if (state.isPaused || state.broken || observed.outages.some(({ cause }) => cause !== 'public')) return true;
  if (isLimited(state, agent, now) || isSignedOut(state, agent)) return true;
  const turn = turnOf(state, agent.name);
  if (turn && (turn.trouble || waitsForOwner(state, turn))) return true;
  // Until its run begins, a launched agent waits for a worker or for its own earlier run.
  const isAtWork = observed.runs.some((run) => run.agent === agent.name && turn && run.order === turn.id);
  return runnerOf(agent) !== undefined && !isAtWork;
}

export function stallOf(state: State, agent: Agent, observed: Observed, timer: Stopwatch, now: number): Stall {
  if (isExcused(state, agent, observed, now)) return { shouldRemind: false };
  const { name } = agent;
  const live = observed.signs.find((signs) => signs.agent === name);
  const turn = turnOf(state, name);
  const absentFrom = state.queue.find((order) => order.agent === name && order.parked === 'absent');
  const lastSign = `${name}:${agent.signs}:${live?.count ?? 0}:${agent.wakes}`;

  const watch = (key: string, thresholdMs: number): { isOver: boolean; shouldRemind: boolean; forMs: number } => ({
    shouldRemind: timer.hasLasted(key, thresholdMs) && timer.claimReminder(key),
    isOver: timer.hasLasted(key, thresholdMs * ALERT_FACTOR),
    forMs: timer.elapsed(key),
  });

  const isUnseen = !runnerOf(agent) && Math.max(agent.seen, live?.seen ?? 0) < agent.signals;
  const patienceMs = pickUpMs(state, agent);
  const { silenceMs } = settingsOf(state.settings, name);
  // One stall is never two alerts: for a holder that has seen nothing, the shorter threshold speaks.
  const awaitsPickUp = turn ? patienceMs <= silenceMs : absentFrom !== undefined || hasSignalledMail(state, name);
  if (isUnseen && awaitsPickUp) {
    const key = `pick-up:${lastSign}`;
    const { isOver, shouldRemind, forMs } = watch(key, patienceMs);
    const hasSeat = agent.seat !== undefined;
    const alert: Alert = { key, cause: 'pick-up', agent: name, order: turn ?? absentFrom, hasSeat, forMs };
    return { shouldRemind, alert: isOver ? alert : undefined };
  }
  if (!turn) return { shouldRemind: false };
  const key = `silence:${lastSign}:${turn.id}:${turn.round}`;
  const { isOver, shouldRemind, forMs } = watch(key, silenceMs);
  return { shouldRemind, alert: isOver ? { key, cause: 'silence', agent: name, order: turn, forMs } : undefined };
}
