import { type Verdict, verdictOn } from '../rules/permission-scope.ts';
import { agentOf, questionsFrom } from '../rules/queries.ts';
import { execute } from '../team/execute.ts';
import type { Team } from '../team/team.ts';
import type { Run } from './run.ts';

function untilChange(team: Team, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const stop = team.onChange(wake);
    function wake(): void {
      stop();
      signal.removeEventListener('abort', wake);
      resolve();
    }
    signal.addEventListener('abort', wake);
  });
}

/** The question and its answer both go through the record, so they outlive a restart and any worker can use them. */
export async function askPermission({ team, by }: Run, wanted: string, signal: AbortSignal): Promise<boolean> {
  const action = team.redact(wanted);
  // An owner cannot judge what they are not shown.
  if (action !== wanted) return false;
  const verdictNow = (): Verdict | undefined => verdictOn(agentOf(team.state, by.name).verdicts, action);
  const isOpen = (): boolean => questionsFrom(team.state, by.name).some(({ text }) => text === action);

  if (!verdictNow() && !isOpen()) await execute(team, { by, action: { kind: 'ask-permission', action } });
  while (!verdictNow() && isOpen() && !signal.aborted) await untilChange(team, signal);
  const given = verdictNow();
  // An answer that comes too late for this run stays in the record for the next.
  if (!given || signal.aborted) return false;
  if (given.verdict === 'always') return true;
  const used = await execute(team, { by, action: { kind: 'use-verdict', action: given.action } });
  return given.verdict === 'once' && used.kind === 'recorded';
}
