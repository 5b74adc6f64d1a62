import { join } from 'node:path';
import type { Admission } from '../mcp/listener.ts';
import { settingsOf } from '../rules/settings.ts';
import type { Agent } from '../rules/state.ts';
import type { Team } from '../team.ts';
import { verbs } from '../verbs/registry.ts';
import type { Call } from '../verbs/verb.ts';
import { span } from '../views/time.ts';
import { runCommand } from './command.ts';
import type { Runner, RunnerHost } from './host.ts';
import { LastingConversation } from './lasting.ts';
import { Run, type RunResult } from './run.ts';
import { Workspace } from './workspace.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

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

  /** `onActivity` hears of every sign of life, with the order that is being worked on. */
  async run(
    agent: Agent,
    runner: Runner,
    halt: AbortSignal,
    onActivity: (order: number | undefined, doing?: string) => void,
  ): Promise<void> {
    const { team } = this;
    const interruption = new AbortController();
    const interrupt = (): void => interruption.abort();
    const stopListening = team.onChange(() => {
      const now = team.state.agents.find(({ name }) => name === agent.name);
      if (now?.interrupts !== agent.interrupts || now.seat?.id !== agent.seat?.id) interrupt();
    });
    halt.addEventListener('abort', interrupt);

    // No alert watches a run that has no turn, so one that hangs is ended here.
    const { silenceMs } = settingsOf(team.state.settings, agent.name);
    let hasHung = false;
    const silence = setTimeout(
      () => {
        const awaitsOwner = team.state.mail.some(({ kind, from }) => kind === 'permission' && from === agent.name);
        hasHung = !run.holdsTurn && !awaitsOwner;
        if (hasHung) interrupt();
        else silence.refresh();
      },
      Math.min(silenceMs, LONGEST_TIMER_MS),
    );

    this.#workspace ??= new Workspace(team, this.#name, this.#dir);
    const run: Run = new Run({
      team,
      by: { kind: 'agent', name: agent.name, seat: agent.seat?.id },
      workspace: this.#workspace,
      signal: interruption.signal,
      halt,
      onActivity(doing) {
        silence.refresh();
        onActivity(run.order?.id, doing);
      },
    });
    this.#run = run;
    const result = await this.#start(run, runner).catch((error: unknown): RunResult => {
      const reason = error instanceof Error ? error.message : String(error);
      return { ending: halt.aborted ? { kind: 'interrupted' } : { kind: 'failed', reason } };
    });
    this.#run = undefined;
    clearTimeout(silence);
    stopListening();
    halt.removeEventListener('abort', interrupt);
    const hang: RunResult = {
      ending: run.hasHandedIn ? { kind: 'well' } : { kind: 'failed', reason: `It was silent for ${span(silenceMs)}.` },
    };
    await run.end(hasHung ? { ...result, ...hang } : result);
  }

  remind(): void {
    this.#lasting?.remind();
  }

  async close(): Promise<void> {
    this.#admission?.revoke();
    await this.#lasting?.close();
  }

  async #start(run: Run, runner: Runner): Promise<RunResult> {
    this.#admission ??= await this.#host.tools.admit({
      call: async () => this.#call(),
      news: async () => this.#run?.news() ?? '',
    });
    if (runner.kind === 'command') return runCommand(run, runner.command, this.#host, this.#admission);
    this.#lasting ??= new LastingConversation(this.#host, join(this.#dir, 'home'), this.#admission);
    return this.#lasting.run(run, runner.program);
  }

  #call(): Call {
    const run = this.#run;
    if (!run || run.signal.aborted) throw new Error('This run has ended. Stop working.');
    run.onActivity();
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
