import * as z from 'zod';
import { parseDuration } from '../src/record/duration.ts';
import { turnOf } from '../src/rules/queries.ts';
import { refuse, refuseWith } from '../src/rules/refusal.ts';
import { answer } from '../src/verbs/record.ts';
import { untilSignal } from '../src/verbs/signals.ts';
import { showInbox } from '../src/verbs/tasks.ts';
import { defineVerb } from '../src/verbs/verb.ts';

/** MCP clients give up on a silent call after a minute. */
const LONGEST_TOOL_CALL_MS = 50_000;

/** A bare number is seconds, as for `sleep` and `timeout`. */
function msOf(time: string): number | undefined {
  return /^\d+$/.test(time) ? Number(time) * 1000 : parseDuration(time);
}

export const wait = defineVerb({
  name: 'wait',
  summary: 'Block until there is a new order or mail for you, and read it',
  callers: ['agent'],
  surfaces: ['cli', 'mcp'],
  args: z.object({
    timeout: z
      .string()
      .refine((time) => msOf(time) !== undefined, 'give a time such as 30s')
      .optional()
      .describe('Give up after this long, such as 30s'),
  }),
  isReadOnly: true,
  async run(call, { timeout = '' }) {
    const { team, by, surface } = call;
    if (by.kind !== 'agent') return refuse({ why: 'not-allowed', who: 'agents' });
    const askedMs = msOf(timeout) ?? Number.POSITIVE_INFINITY;
    const patienceMs = surface === 'mcp' ? Math.min(askedMs, LONGEST_TOOL_CALL_MS) : askedMs;
    const outcome = await untilSignal(call, by, patienceMs);
    if (outcome === 'signal') return showInbox(call, by.name);
    if (outcome !== 'time-out') return outcome;
    const turn = turnOf(team.state, by.name);
    const nothing = turn ? `Nothing new. You still hold order ${turn.id}: see inbox.` : 'Nothing for you yet.';
    return surface === 'mcp' ? answer(`${nothing} Call wait again.`) : refuseWith(nothing);
  },
});
