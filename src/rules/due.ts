import type { Alert } from './alert.ts';
import { nextRun, nextRuns } from './cron.ts';
import { OWNER } from './names.ts';
import { mayReturn } from './parking.ts';
import { hasRoomFor, isLimited, isSignedOut, nextInQueue, readyOrders, waitsForOwner } from './queries.ts';
import type { Action } from './request.ts';
import type { Order, Schedule, State } from './state.ts';
import { DAY_MS } from './units.ts';
import type { Stopwatch } from './watches.ts';

/** The agents whose orders nobody takes up. */
function absentees(alerts: Alert[]): string[] {
  return alerts.flatMap((alert) => {
    const isAbsent = alert.cause === 'no-runner' || (alert.cause === 'pick-up' && alert.order !== undefined);
    return isAbsent ? alert.agent : [];
  });
}

/** Why the running order should make way. Waits are timed per agent, so that its next order need not wait again. */
function parkingCause(state: State, absent: string[], timer: Stopwatch, now: number): Order['parked'] {
  const { turn, settings } = state;
  let wait: Order['parked'];
  for (const agent of state.agents) {
    const isHolder = turn?.agent === agent.name;
    const isLong = (cause: string): boolean => timer.hasLasted(`${cause}:${agent.name}`, settings.parkAfterMs);
    if (isLimited(state, agent, now) && isLong('limited') && isHolder) wait = 'limited';
    const isWaiting = isSignedOut(state, agent) || (isHolder && waitsForOwner(state, turn));
    if (isWaiting && isLong('waiting') && isHolder) wait = 'waiting';
  }
  if (turn?.trouble) return 'trouble';
  if (turn?.awaitsGates) return undefined;
  return turn && absent.includes(turn.agent) ? 'absent' : wait;
}

/** Parking only serves the orders behind, so one of them must be able to use the turn. */
function couldAnotherRun(state: State, absent: string[], now: number): boolean {
  if (state.isPaused || state.broken) return false;
  const able = state.agents
    .filter((agent) => !absent.includes(agent.name) && !isLimited(state, agent, now) && !isSignedOut(state, agent))
    .map(({ name }) => name);
  return readyOrders(state).some(({ agent }) => able.includes(agent));
}

/** A clock that is only set back a little must not repeat a run. So a schedule is moved only if it would miss one. */
function wasClockAhead({ when, dueAt, timeZone, reckonedAt }: Schedule, now: number): boolean {
  if ((reckonedAt ?? dueAt) <= now) return false;
  const [first = dueAt, second = dueAt] = nextRuns(when, timeZone, now, 2);
  return dueAt > second || (dueAt > first && (reckonedAt ?? now) > now + DAY_MS);
}

function scheduleActions(state: State, schedule: Schedule, timer: Stopwatch, now: number, timeZone: string): Action[] {
  const { id, when, dueAt, legs } = schedule;
  if (timer.isPast(dueAt)) {
    if (!hasRoomFor(state, legs.length, OWNER)) return [];
    // The next run counts from now, so that runs missed in downtime or behind a full queue happen once.
    return [{ kind: 'fire', schedule: id, dueAt, nextDueAt: nextRun(when, timeZone, now) }];
  }
  if (when.kind === 'once' || (schedule.timeZone === timeZone && !wasClockAhead(schedule, now))) return [];
  return [{ kind: 'retime', schedule: id, dueAt: nextRun(when, timeZone, now) ?? dueAt, timeZone }];
}

/** What the passing of time asks of the record. */
export function* dueActions(
  state: State,
  alerts: Alert[],
  timer: Stopwatch,
  now: number,
  timeZone: string,
): Generator<Action> {
  const { turn, settings } = state;
  const absent = absentees(alerts);
  const cause = parkingCause(state, absent, timer, now);
  if (turn && cause && couldAnotherRun(state, absent, now)) yield { kind: 'park', order: turn.id, cause };
  if (nextInQueue(state, now) || state.queue.some((order) => mayReturn(state, order, now))) yield { kind: 'settle' };

  for (const { id } of state.mail.filter(({ kind }) => kind === 'permission')) {
    const isTimedOut = timer.hasLasted(`permission:${id}`, settings.permissionTimeoutMs);
    if (isTimedOut) yield { kind: 'permit', question: id, verdict: 'deny' };
  }
  for (const schedule of state.schedules) yield* scheduleActions(state, schedule, timer, now, timeZone);
}
