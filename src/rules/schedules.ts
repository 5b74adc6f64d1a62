import { type Change, checkLegs, type Outcome, ownerOf } from './change.ts';
import { LIMITS } from './limits.ts';
import { OWNER } from './names.ts';
import { writeOrders } from './queue.ts';
import { refuse, refuseWith } from './refusal.ts';
import type { ActionOf } from './request.ts';

export function schedule(change: Change, action: ActionOf<'schedule'>): Outcome {
  const { state } = change;
  if (state.schedules.length >= LIMITS.schedules) {
    return refuse({ why: 'over-limit', what: 'schedules', limit: LIMITS.schedules });
  }
  const legs = checkLegs(state, action.schedule.legs);
  if ('why' in legs) return legs;
  const owner = ownerOf(change) ?? { name: OWNER };
  state.schedules.push({ ...action.schedule, legs, id: state.next.schedule++, owner, reckonedAt: change.now });
  return undefined;
}

export function unschedule({ state }: Change, action: ActionOf<'unschedule'>): Outcome {
  const others = state.schedules.filter(({ id }) => id !== action.schedule);
  if (others.length === state.schedules.length) return refuseWith(`There is no schedule ${action.schedule}.`);
  state.schedules = others;
  return undefined;
}

/** The due time is part of the request, so however often a run is fired, it happens once. */
export function fire(change: Change, action: ActionOf<'fire'>): Outcome {
  const { state } = change;
  const due = state.schedules.find(({ id, dueAt }) => id === action.schedule && dueAt === action.dueAt);
  if (!due) return refuse({ why: 'outdated' });
  if (action.nextDueAt === undefined) state.schedules = state.schedules.filter(({ id }) => id !== due.id);
  else Object.assign(due, { dueAt: action.nextDueAt, reckonedAt: change.now });
  if (due.legs.length === 0) change.happenings.push({ kind: 'digest' });
  return writeOrders({ ...change, by: { kind: 'owner', ...due.owner } }, due.legs, { from: OWNER, rounds: due.rounds });
}

/** A repeating schedule names a time on the team's clocks, so it follows a change of the zone or of the clock. */
export function retime({ state, now }: Change, { schedule: id, dueAt, timeZone }: ActionOf<'retime'>): Outcome {
  const moved = state.schedules.find((one) => one.id === id);
  if (!moved) return refuse({ why: 'outdated' });
  Object.assign(moved, { dueAt, timeZone, reckonedAt: now });
  return undefined;
}
