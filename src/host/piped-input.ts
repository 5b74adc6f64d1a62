import { setTimeout as sleep } from 'node:timers/promises';
import type { Reconciler } from '../reconcile/reconciler.ts';
import type { Lifetime } from './lifetime.ts';
import type { TeamRoster } from './roster.ts';

const POLL_MS = 50;
const CALM_POLLS = 3;

function isFinished({ isAtRest, team: { state } }: Reconciler): boolean {
  return isAtRest && (!state.turn || state.isPaused || state.turn.trouble !== undefined);
}

async function untilFinished(roster: TeamRoster): Promise<void> {
  let calmPolls = 0;
  while (calmPolls < CALM_POLLS) {
    const voices = roster.led().flatMap((reconciler) => reconciler.voices);
    await Promise.all(voices.map(({ replies }) => replies.idle()));
    calmPolls = roster.led().every(isFinished) ? calmPolls + 1 : 0;
    await sleep(POLL_MS);
  }
}

/** The terminal's input has ended. What piped lines ordered is seen through first. A service has no input, and goes on. */
export async function endWithInput(hasHadInput: boolean, roster: TeamRoster, lifetime: Lifetime): Promise<void> {
  if (!process.stdin.isTTY) {
    if (!hasHadInput) return;
    await untilFinished(roster);
  }
  lifetime.end();
}
