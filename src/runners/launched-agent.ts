import { join } from 'node:path';
import type { Admission } from '../mcp/listener.ts';
import { reasonOf } from '../rules/reason.ts';
import type { RunEnding } from '../rules/request.ts';
import { settingsOf } from '../rules/settings.ts';
import type { Agent } from '../rules/state.ts';
import type { Team } from '../team/team.ts';
import { verbs } from '../verbs/registry.ts';
import type { Call } from '../verbs/verb.ts';
import { span } from '../views/time.ts';
import { runCommand } from './command.ts';
import type { Runner, RunnerHost } from './host.ts';
import { LastingConversation } from './lasting.ts';
import { Run, type RunOptions, type RunResult } from './run.ts';
import { Supervision } from './supervision.ts';
import { Workspace } from './workspace.ts';

interface RunListener {
  /** Hears of every sign of life, with the order that is being worked on. */
  onActivity(order: number | undefined, doing?: string): void;
  onStuck: RunOptions['onStuck'];
}

function endingOfHang(run: Run, silenceMs: number): RunEnding {
  return run.hasHandedIn ? { kind: 'well' } : { kind: 'failed', reason: `It was silent for ${span(silenceMs)}.` };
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
  #run: Run | undefined;

  constructor(team: Team, name: string, dir: string, host: RunnerHost) {
    this.team = team;
    this.#name = name;
    this.#dir = dir;
    this.#host = host;
  }

  async run(agent: Agent, runner: Runner, halt: AbortSignal, { onActivity, onStuck }: RunListener): Promise<void> {
    const { team } = this;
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
      onActivity(doing) {
        supervision.noteSign();
        onActivity(run.order?.id, doing);
      },
    });

    this.#run = run;
    const result = await this.#start(run, runner).catch((error: unknown): RunResult => {
      return { ending: run.signal.aborted ? { kind: 'interrupted' } : { kind: 'failed', reason: reasonOf(error) } };
    });
    this.#run = undefined;
    supervision.stop();
    if (supervision.hasHung) result.ending = endingOfHang(run, silenceMs);
    await run.end(result);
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
      news: async () => this.#run?.news() ?? '',
    });
    const admission = this.#admission;
    if (runner.kind === 'command') {
      return runCommand(run, { command: runner.command, host, admission, streamsDir: join(this.#dir, 'streams') });
    }
    this.#lasting ??= new LastingConversation(host, join(this.#dir, 'home'), admission);
    return this.#lasting.run(run, runner);
  }

  #call(): Call {
    const run = this.#run;
    if (!run || run.signal.aborted) throw new Error('This run has ended. Stop working.');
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
    };
  }
}
