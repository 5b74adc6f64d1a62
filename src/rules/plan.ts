import type { Alert } from './alert.ts';
import { nextRun } from './cron.ts';
import type { Observed } from './observed.ts';
import { causeHolds } from './parking.ts';
import { isLimited, isSignedOut, nextInQueue, questionsFrom, runnerOf, shouldRun, waitsForOwner } from './queries.ts';
import type { Action } from './request.ts';
import { pickUpMs, stallOf } from './stalls.ts';
import { standingAlerts } from './standing-alerts.ts';
import type { Agent, Order, State } from './state.ts';
import { type Stopwatch, stopwatch, type Watches } from './watches.ts';

export interface Plan {
  /** Runs to start. A run reads the record for itself, so starting one twice does no harm. */
  runs: { agent: string; runner: string }[];
  /** Agents to wake once more. */
  reminders: string[];
  /** Every alert that stands. One that is no longer here is resolved. */
  alerts: Alert[];
  /** What the bot itself must ask of the record. */
  actions: Action[];
  /** To be handed back in the next `Observed`. */
  watches: Watches;
  wakeInMs: number;
}

const RETRY_DELAY_MS = 500;
const RUNNER_PATIENCE_MS = 30_000;

function mayRun(state: State, agent: Agent, timer: Stopwatch, now: number): boolean {
  if (agent.limit) timer.isPast(agent.limit.until);
  if (agent.usage) timer.isPast(agent.usage.dayEndsAt);
  if (!shouldRun(state, agent, now)) return false;
  const { failure } = agent;
  const delayMs = RETRY_DELAY_MS * Math.min(failure?.count ?? 0, 4);
  return !failure || timer.hasLasted(`retry:${agent.name}:${failure.at}`, delayMs);
}

/** Why the running order should make way. Waits are timed per agent, so that its next order need not wait again. */
function parkingCause(state: State, alerts: Alert[], timer: Stopwatch, now: number): Order['parked'] {
  const { turn, settings } = state;
  let cause: Order['parked'];
  for (const agent of state.agents) {
    const isHolder = turn?.agent === agent.name;
    const isLong = (wait: string): boolean => timer.hasLasted(`${wait}:${agent.name}`, settings.parkAfterMs);
    if (isLimited(state, agent, now) && isLong('limited') && isHolder) cause = 'limited';
    const isWaiting = isSignedOut(state, agent) || (isHolder && waitsForOwner(state, turn));
    if (isWaiting && isLong('waiting') && isHolder) cause = 'waiting';
  }
  const isAbsent = (alert: Alert): boolean =>
    (alert.cause === 'pick-up' || alert.cause === 'no-runner') && alert.agent === turn?.agent;
  if (alerts.some(isAbsent)) return 'absent';
  return turn?.trouble ? 'trouble' : cause;
}

function* dueActions(state: State, alerts: Alert[], timer: Stopwatch, now: number, zone: string): Generator<Action> {
  const { turn, settings } = state;
  const cause = parkingCause(state, alerts, timer, now);
  // Parking only serves the orders behind it.
  if (turn && cause && !state.isPaused && !state.broken && nextInQueue(state)) {
    yield { kind: 'park', order: turn.id, cause };
  }
  if (state.queue.some((order) => order.parked && !causeHolds(state, order, now))) yield { kind: 'settle' };

  for (const { id, kind } of state.agents.flatMap(({ name }) => questionsFrom(state, name))) {
    const isTimedOut = kind === 'permission' && timer.hasLasted(`permission:${id}`, settings.permissionTimeoutMs);
    if (isTimedOut) yield { kind: 'permit', question: id, verdict: 'deny' };
  }
  for (const { id, when, dueAt } of state.schedules) {
    // The next run counts from now, so that runs missed in downtime happen once.
    if (dueAt <= now) yield { kind: 'fire', schedule: id, dueAt, nextDueAt: nextRun(when, zone, now) };
  }
}

/** The difference between what the record says and what the bot has seen happen. */
export function plan(state: State, observed: Observed, now: number, timeZone: string): Plan {
  const timer = stopwatch(observed.watches, observed.clockMs, now);
  const alerts: Alert[] = observed.outages.map((outage) => ({ key: outage.cause, ...outage }));
  alerts.push(...standingAlerts(state, now));
  const isCutOff = observed.outages.some(({ cause }) => cause !== 'public' && cause !== 'checks');
  const runs: Plan['runs'] = [];
  const reminders: string[] = [];
  const returned: Action[] = [];

  for (const agent of state.agents) {
    const { name } = agent;
    const stall = stallOf(state, agent, observed, timer, now);
    if (stall.alert) alerts.push(stall.alert);
    if (stall.shouldRemind) reminders.push(name);

    const runner = runnerOf(agent);
    if (!runner || isCutOff) continue;
    const isWanted = mayRun(state, agent, timer, now);
    const isMissed = state.queue.some((order) => order.agent === name && order.parked === 'absent');
    if (observed.runners.includes(runner)) {
      if (isWanted && !observed.runs.some((run) => run.agent === name)) runs.push({ agent: name, runner });
      if (isMissed) returned.push({ kind: 'found', agent: name });
    } else if (isWanted || isMissed) {
      const key = `no-runner:${name}`;
      const isLong = timer.hasLasted(key, Math.min(pickUpMs(state, agent), RUNNER_PATIENCE_MS));
      if (isLong) alerts.push({ key, cause: 'no-runner', agent: name, runner });
    }
  }
  const actions = isCutOff ? [] : [...returned, ...dueActions(state, alerts, timer, now, timeZone)];
  return { runs, reminders, alerts, actions, watches: timer.watches, wakeInMs: timer.wakeInMs };
}
