import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { parseDuration } from '../src/record/duration.ts';
import { branchRef, listRefs, RemoteError } from '../src/record/remote.ts';
import { hasSignalledMail, turnOf } from '../src/rules/queries.ts';
import { refuse, refuseWith } from '../src/rules/refusal.ts';
import { checkSeat } from '../src/rules/seats.ts';
import type { State } from '../src/rules/state.ts';
import type { Team } from '../src/team.ts';
import { answer } from '../src/verbs/record.ts';
import { showTasks } from '../src/verbs/tasks.ts';
import { defineVerb } from '../src/verbs/verb.ts';

/** MCP clients give up on a silent call after a minute. */
const LONGEST_TOOL_CALL_MS = 50_000;

function hasSignal(state: State, agent: string): boolean {
  if (state.isPaused || state.broken) return false;
  const turn = turnOf(state, agent);
  const hasOrder = turn !== undefined && !turn.trouble && turn.readRound !== turn.round;
  return hasOrder || hasSignalledMail(state, agent);
}

async function lookAgain(team: Team): Promise<void> {
  try {
    await team.refresh((await listRefs(team.repo)).get(branchRef(team.repo)));
  } catch (error) {
    // A wait outlasts a dropped network.
    if (!(error instanceof RemoteError)) throw error;
  }
}

export const wait = defineVerb({
  name: 'wait',
  summary: 'Block until there is a new order or mail for you, and read it',
  callers: ['agent'],
  surfaces: ['cli', 'mcp'],
  args: z.object({
    timeout: z
      .string()
      .refine((text) => parseDuration(text) ?? /^\d+$/.test(text), 'give a time such as 30s')
      .optional()
      .describe('Give up after this long, such as 30s'),
  }),
  isReadOnly: true,
  async run(call, { timeout }) {
    const { team, by, surface, signal, desk } = call;
    if (by.kind !== 'agent') return refuse({ why: 'not-allowed', who: 'agents' });
    const askedMs =
      timeout === undefined ? Number.POSITIVE_INFINITY : (parseDuration(timeout) ?? Number(timeout) * 1000);
    const deadline = Date.now() + (surface === 'mcp' ? Math.min(askedMs, LONGEST_TOOL_CALL_MS) : askedMs);
    for (;;) {
      const lost = checkSeat(team.state, by);
      if (lost) return lost;
      if (hasSignal(team.state, by.name)) return showTasks(call, by.name);
      const leftMs = deadline - Date.now();
      if (leftMs <= 0 || signal?.aborted) break;
      const pause = Math.min(leftMs, team.state.settings.checkEveryMs, 5000);
      await (desk?.untilPush?.(pause) ?? sleep(pause));
      await lookAgain(team);
    }
    const turn = turnOf(team.state, by.name);
    const nothing = turn ? `Nothing new. You still hold order ${turn.id}: see inbox.` : 'Nothing for you yet.';
    return surface === 'mcp' ? answer(`${nothing} Call wait again.`) : refuseWith(nothing);
  },
});
