import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Admission } from '../mcp/listener.ts';
import { type Confinement, isInside } from '../process/confinement.ts';
import { prepareRealStreams } from '../process/real-streams.ts';
import { type RunResult as Exit, runToEnd } from '../process/run.ts';
import type { Env } from '../record/git.ts';
import { turnOf } from '../rules/queries.ts';
import type { RunEnding } from '../rules/request.ts';
import { guidanceOf } from '../verbs/tasks.ts';
import { guidanceText, roleText } from '../views/briefing.ts';
import { paragraphs } from '../views/markdown.ts';
import { refusalText } from '../views/refusals.ts';
import { confinementOf, type Runner, type RunnerHost } from './host.ts';
import type { Run, RunResult } from './run.ts';

interface CommandOptions {
  runner: Extract<Runner, { kind: 'command' }>;
  host: RunnerHost;
  admission: Admission;
  /** A folder of this agent's that the command cannot see. */
  streamsDir: string;
  /** A folder of this agent's for the caches that programs would keep in the home, where they are hidden. */
  cacheDir: string;
}

const REASON_CHARS = 2000;
const CACHE_VARIABLES = ['XDG_CACHE_HOME', 'npm_config_cache', 'TEXMFVAR', 'CARGO_HOME', 'GRADLE_USER_HOME'];

function environmentOf({ by, order, workspace }: Run, { host, admission }: CommandOptions): Env {
  const env: Env = {
    ...host.env,
    TURNBOT_AGENT: by.name,
    TURNBOT_RUN: `${admission.url}#${admission.token}`,
    PWD: workspace.clone.dir,
  };
  if (order) env.TURNBOT_ORDER = String(order.id);
  return env;
}

/** A cache stays where the host's user has put it, unless it is hidden there. */
function cachesOf({ host, cacheDir }: CommandOptions, { hidden }: Confinement): Env {
  const isUsable = (path: string | undefined): boolean =>
    path !== undefined && !hidden.some((folder) => isInside(path, folder));
  const moved = CACHE_VARIABLES.filter((name) => !isUsable(host.env[name]));
  return Object.fromEntries(moved.map((name) => [name, join(cacheDir, name.toLowerCase())]));
}

function failureOf({ code, stdout, stderr }: Exit): RunEnding {
  const output = (stderr.trim() || stdout.trim()).slice(-REASON_CHARS);
  const cause = code === null ? 'It was killed.' : `It exited with ${code}.`;
  return { kind: 'failed', reason: `${output}\n${cause}`.trim() };
}

/** The exit speaks for the order that the command was started with, and only while that is running. */
async function endOrder(run: Run, order: number, exit: Exit): Promise<RunEnding> {
  const isOver = (): boolean => turnOf(run.team.state, run.by.name)?.id !== order;
  if (run.conflict) return { kind: 'interrupted' };
  if (run.hasHandedIn || isOver()) return { kind: 'well' };
  if (exit.code !== 0) {
    // It may have closed the order with plain git.
    await run.team.refresh();
    return isOver() ? { kind: 'well' } : failureOf(exit);
  }
  const result = exit.stdout.trim() || undefined;
  const lastLine = result?.split(/[\r\n]/).at(-1);
  const summary = lastLine?.trim() ?? 'Done.';
  const landing = await run.handIn({ kind: 'done', order, summary, result }, true);
  if (landing.kind === 'recorded' || isOver()) return { kind: 'well' };
  // The record already has these, and they are no failure of the runner.
  if (['gates', 'conflict', 'broken'].includes(landing.why)) return { kind: 'interrupted' };
  return { kind: 'failed', reason: refusalText(landing, (typed) => `turnbot ${typed}`, Date.now()) };
}

/** One process per run. Its exit says how the run went. */
export async function runCommand(run: Run, options: CommandOptions): Promise<RunResult> {
  const { runner, host, cacheDir } = options;
  const { team, by, workspace } = run;
  const streams = prepareRealStreams(options.streamsDir).catch((error): undefined => {
    host.log('Could not make named pipes, so scripts cannot open /dev/stdin or /dev/stderr', error);
  });
  const warning = await run.begin({ readsMailFiles: true });
  const { order } = run;
  const standing = [roleText(team.state, by.name, 'script'), guidanceText(await guidanceOf(team))];
  const confinement = confinementOf(host, runner, team, workspace.clone.dir);
  mkdirSync(cacheDir, { recursive: true });
  const raw = await runToEnd({
    command: runner.command,
    cwd: workspace.clone.dir,
    env: { ...environmentOf(run, options), ...cachesOf(options, confinement) },
    input: `${paragraphs(...standing, await run.tasks(), warning)}\n`,
    streamsDir: await streams,
    confinement: { ...confinement, writable: [workspace.clone.dir, cacheDir] },
    registry: host.registry,
    signal: run.signal,
    onOutput: () => run.onActivity(),
  });
  // Before any part is cut out of it, since a part of a secret may not be known for one.
  const exit = { ...raw, stdout: team.redact(raw.stdout), stderr: team.redact(raw.stderr) };
  if (exit.ending !== 'exited') return { ending: { kind: 'interrupted' } };
  if (order) return { ending: await endOrder(run, order.id, exit) };
  if (exit.code !== 0 && !run.hasHandedIn) return { ending: failureOf(exit) };
  return { ending: { kind: 'well' }, said: exit.stdout.trim() || undefined };
}
