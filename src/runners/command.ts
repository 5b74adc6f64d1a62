import type { Admission } from '../mcp/listener.ts';
import { runToEnd } from '../process/run.ts';
import type { Confinement } from '../process/sandbox.ts';
import { roleText } from '../views/briefing.ts';
import { refusalText } from '../views/refusals.ts';
import type { RunnerHost } from './host.ts';
import type { Run, RunResult } from './run.ts';

const REASON_CHARS = 2000;

export function confinementOf({ hidden, readOnly }: RunnerHost, { team, workspace }: Run): Confinement {
  return { hidden, visible: [...readOnly, team.repo.objects.dir], writable: [workspace.clone.dir] };
}

/** One process per run. Its exit says how the run went. */
export async function runCommand(
  run: Run,
  command: string[],
  host: RunnerHost,
  { url, token }: Admission,
): Promise<RunResult> {
  const { team, by, signal } = run;
  const tasks = await run.begin();
  const { order } = run;
  const { ending, code, stdout, stderr, lastLine } = await runToEnd({
    command,
    cwd: run.workspace.clone.dir,
    env: {
      ...host.env,
      ...(order && { TURNBOT_ORDER: String(order.id) }),
      TURNBOT_AGENT: by.name,
      TURNBOT_RUN: `${url}#${token}`,
      PWD: run.workspace.clone.dir,
    },
    input: `${roleText(team.state, by.name, 'script')}\n\n${tasks}\n`,
    confinement: confinementOf(host, run),
    registry: host.registry,
    signal,
    onOutput: () => run.onActivity(),
  });
  if (ending !== 'exited') return { ending: { kind: 'interrupted' } };
  if (run.hasHandedIn) return { ending: { kind: 'well' } };
  if (code !== 0) {
    // It may have closed its order with plain git, and then the exit does not matter.
    if (order) await team.refresh();
    if (order && !run.holdsTurn) return { ending: { kind: 'well' } };
    const output = (stderr.trim() || stdout.trim()).slice(-REASON_CHARS);
    return {
      ending: {
        kind: 'failed',
        reason: `${output}\n${code === null ? 'It was killed.' : `It exited with ${code}.`}`.trim(),
      },
    };
  }
  const result = stdout.trim() || undefined;
  if (!order) return { ending: { kind: 'well' }, said: result };

  const landing = await run.handIn(
    { kind: 'done', order: order.id, summary: lastLine.trim() || 'Done.', result },
    true,
  );
  if (landing.kind === 'recorded' || !run.holdsTurn) return { ending: { kind: 'well' } };
  if (landing.why === 'gates' || landing.why === 'broken') return { ending: { kind: 'interrupted' } };
  return { ending: { kind: 'failed', reason: refusalText(landing, (typed) => `turnbot ${typed}`, Date.now()) } };
}
