import { join } from 'node:path';
import type { Admission } from '../mcp/listener.ts';
import { reasonOf } from '../rules/reason.ts';
import type { RunEnding } from '../rules/request.ts';
import { settingsOf } from '../rules/settings.ts';
import type { Agent, Spending } from '../rules/state.ts';
import type { LiveRun } from '../rules/usage.ts';
import type { Team } from '../team/team.ts';
import { verbs } from '../verbs/registry.ts';
import type { Call } from '../verbs/verb.ts';
import { span } from '../views/time.ts';
import { Allowance } from './allowance.ts';
import { runCommand } from './command.ts';
import type { Runner, RunnerHost } from './host.ts';
import { LastingConversation } from './lasting.ts';
import { Run, type RunOptions, type RunResult } from './run.ts';
import { Supervision } from './supervision.ts';
import { Workspace } from './workspace.ts';

/** What a run needs of its worker. */
interface RunContext {
  id: string;
  /** Aborts when this machine may no longer write for the team, or is shutting down. */
  halt: AbortSignal;
  /** All of the team's runs, on every worker. */
  liveRuns(): LiveRun[];
  onSpent(spent: Spending[]): void;
  onOverdue(): void;
  /** Hears of every sign of life, with the order that is being worked on. */
  onActivity(order: number | undefined, doing?: string): void;
  onStuck: RunOptions['onStuck'];
}

function endingOfHang(run: Run, silenceMs: number): RunEnding {
  return run.hasHandedIn ? { kind: 'well' } : { kind: 'failed', reason: `It was silent for ${span(silenceMs)}.` };
}

/** A run that came to its own end in its last step keeps that end. */
function endingAtLimit(run: Run, limit: RunEnding, own: RunEnding): RunEnding {
  if (own.kind !== 'interrupted' && own.kind !== 'stopped') return own;
  if (run.holdsTurn || !run.order) return limit;
  // Its order is over. Mail that it was shown since may have had no answer, and is delivered again.
  return { kind: run.hasHandedIn && run.mail.toMarkRead.length === 0 ? 'well' : 'interrupted' };
}

/** One agent on one machine: its clone, its conversation, and at most one run at a time. */
export class LaunchedAgent {
  readonly team: Team;
  readonly #name: string;
  readonly #dir: string;
  readonly #host: RunnerHost;
  #workspace: Workspace | undefined;
  #lasting: LastingConversation | undefined;
  #admission: Admission | undefined;
  #current: { run: Run; allowance: Allowance; context: RunContext } | undefined;

  constructor(team: Team, name: string, dir: string, host: RunnerHost) {
    this.team = team;
    this.#name = name;
    this.#dir = dir;
    this.#host = host;
  }

  async run(agent: Agent, runner: Runner, context: RunContext): Promise<void> {
    const { team } = this;
    const { halt, onActivity, onStuck } = context;
    this.#workspace ??= new Workspace(team, this.#name, this.#dir);
    const { silenceMs } = settingsOf(team.state.settings, agent.name);
    const isExcused = (): boolean => run.holdsTurn || run.awaitsPermission;
    const supervision = new Supervision({ team, agent, halt, silenceMs, isExcused });
    const run: Run = new Run({
      team,
      by: { kind: 'agent', name: agent.name, seat: agent.seat?.id },
      workspace: this.#workspace,
      signal: supervision.signal,
      halt,
      settlesConflicts: runner.kind !== 'command',
      onStuck,
      onUsage: (more, calls) => allowance.add(more, calls),
      onActivity(doing) {
        supervision.noteSign();
        onActivity(run.order?.id, doing);
      },
    });
    const isConversation = runner.kind !== 'command';
    const allowance: Allowance = new Allowance({ ...context, run, isConversation, interrupt: supervision.interrupt });

    this.#current = { run, allowance, context };
    const result = await this.#start(run, runner).catch((error: unknown): RunResult => {
      return { ending: run.signal.aborted ? { kind: 'interrupted' } : { kind: 'failed', reason: reasonOf(error) } };
    });
    this.#current = undefined;
    supervision.stop();
    allowance.stop();
    if (supervision.hasHung) result.ending = endingOfHang(run, silenceMs);
    else if (allowance.ending && !halt.aborted) result.ending = endingAtLimit(run, allowance.ending, result.ending);
    if (allowance.spent.length > 0) result.usage = { run: context.id, spent: allowance.spent };
    if (result.ending.kind === 'capped') {
      const others = context.liveRuns().filter(({ id }) => id !== context.id);
      result.others = others.map(({ id, agent, spent }) => ({ run: id, agent, spent }));
    }
    await run.end(result);
  }

  /** Another run has used more, which may have brought the team to its cap. */
  checkCaps(): void {
    this.#current?.allowance.check();
  }

  remind(): void {
    this.#lasting?.remind();
  }

  async close(): Promise<void> {
    this.#admission?.revoke();
    await this.#lasting?.close();
  }

  async #start(run: Run, runner: Runner): Promise<RunResult> {
    const host = this.#host;
    this.#admission ??= await host.tools.admit({
      call: async () => this.#call(),
      news: async () => this.#news(),
    });
    const admission = this.#admission;
    if (runner.kind === 'command') {
      const folders = { streamsDir: join(this.#dir, 'streams'), cacheDir: join(this.#dir, 'cache') };
      return runCommand(run, { runner, host, admission, ...folders });
    }
    this.#lasting ??= new LastingConversation(host, join(this.#dir, 'home'), admission);
    return this.#lasting.run(run, runner);
  }

  /** The answer to a tool would lead to another call of the model, so a run at its limit is ended first. */
  async #news(): Promise<string> {
    const { run, allowance } = this.#current ?? {};
    if (run && !allowance?.ending) return run.news();
    allowance?.endNow();
    if (run) await this.#lasting?.close();
    return '';
  }

  #call(): Call {
    const { run, context } = this.#current ?? {};
    if (!run || !context || run.signal.aborted) throw new Error('This run has ended. Stop working.');
    run.onActivity();
    run.mail.noteEntries();
    return {
      team: this.team,
      by: run.by,
      desk: run,
      surface: 'mcp',
      prefix: '',
      verbs,
      assetsDir: this.#host.assetsDir,
      isCurrent: true,
      runs: () => ({ running: context.liveRuns(), lost: [] }),
    };
  }
}
