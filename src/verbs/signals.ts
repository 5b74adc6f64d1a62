import { setTimeout as sleep } from 'node:timers/promises';
import { branchRef, listRefs } from '../record/remote.ts';
import { RemoteError } from '../record/remote-error.ts';
import { hasSignalledMail, missedOrder, questionsFrom, turnOf } from '../rules/queries.ts';
import type { Refusal } from '../rules/refusal.ts';
import { checkSeat } from '../rules/seats.ts';
import type { State } from '../rules/state.ts';
import { execute } from '../team/execute.ts';
import type { Team } from '../team/team.ts';
import type { Call } from './verb.ts';

const LONGEST_PAUSE_MS = 5000;

export function isHalted(state: State): boolean {
  return Boolean(state.isPaused || state.broken);
}

/** The agent has an order that it has not read, or mail that is not held. */
export function hasSignal(state: State, agent: string): boolean {
  if (isHalted(state)) return false;
  const turn = turnOf(state, agent);
  return (turn !== undefined && !turn.trouble && turn.readRound !== turn.round) || hasSignalledMail(state, agent);
}

/** The agent holds an order, read or not, that waits for nobody else. */
export function hasUnfinishedOrder(state: State, agent: string): boolean {
  const turn = turnOf(state, agent);
  if (!turn || turn.trouble || turn.awaitsGates) return false;
  return !questionsFrom(state, agent).some(({ order }) => order === turn.id);
}

/** False if the remote did not answer. A wait outlasts a dropped network. */
async function lookAgain(team: Team, seen: string | undefined): Promise<boolean> {
  try {
    await team.refresh(seen ?? (await listRefs(team.repo)).get(branchRef(team.repo)));
    return true;
  } catch (error) {
    if (error instanceof RemoteError) return false;
    throw error;
  }
}

/** Blocks, with no model call, until the agent has a signal, or until the caller's own condition holds. */
export async function untilSignal(
  { team, desk, signal }: Call,
  by: { name: string; seat?: string },
  patienceMs: number,
  isOver = (): boolean => hasSignal(team.state, by.name),
): Promise<'signal' | 'time-out' | Refusal> {
  const deadline = Date.now() + patienceMs;
  // An order that was parked because this agent was away returns at its first sign.
  const wasMissed = missedOrder(team.state, by.name) !== undefined;
  if (wasMissed) await execute(team, { by: { kind: 'agent', ...by }, action: { kind: 'read', mail: [] } });
  let isReachable = true;
  for (;;) {
    const lost = checkSeat(team.state, by);
    if (lost) return lost;
    if (isOver()) return 'signal';
    const leftMs = deadline - Date.now();
    if (leftMs <= 0 || signal?.aborted) return 'time-out';

    const pauseMs = Math.min(leftMs, team.state.settings.checkEveryMs, LONGEST_PAUSE_MS);
    const pausing: Promise<string | undefined> =
      (isReachable && desk?.untilPush?.(pauseMs)) || sleep(pauseMs, undefined);
    isReachable = await lookAgain(team, await pausing);
  }
}
