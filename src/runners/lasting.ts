import type { Admission } from '../mcp/listener.ts';
import { agentOf } from '../rules/queries.ts';
import { settingsOf } from '../rules/settings.ts';
import type { Usage } from '../rules/state.ts';
import { addUsage } from '../rules/usage.ts';
import { execute } from '../team/execute.ts';
import { ordersOf } from '../team/find-orders.ts';
import { guidanceOf } from '../verbs/tasks.ts';
import { mailText, pastText, standingText } from '../views/briefing.ts';
import { paragraphs } from '../views/markdown.ts';
import { type Conversation, openConversation, type PromptEnd } from './acp/conversation.ts';
import { Answers } from './answers.ts';
import { converse, type Speaker } from './converse.ts';
import { type AcpRunner, confinementOf, type RunnerHost } from './host.ts';
import { askPermission } from './permission.ts';
import type { Run, RunResult } from './run.ts';

const NUDGE = 'You have shown no sign of life for a long time. Say how far you are, and go on.';

interface Open {
  conversation: Conversation;
  /** A change in any of these needs a new process. */
  terms: string;
  /** Whether its session knows of the agent's past, by a prompt or because it was resumed. */
  isBriefed: boolean;
}

interface Current {
  run: Run;
  runner: AcpRunner;
  answers: Answers;
  isReplacing: boolean;
}

/** An agent's one conversation. Its process ends when it is idle, and it is resumed when there is something to do. */
export class LastingConversation {
  readonly #host: RunnerHost;
  readonly #stateDir: string;
  readonly #admission: Admission;
  #open: Open | undefined;
  #current: Current | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #closing: Promise<void> | undefined;
  /** Reported between runs, such as the call that names a session. The next run counts it. */
  #lateUsage: Usage | undefined;

  constructor(host: RunnerHost, stateDir: string, admission: Admission) {
    this.#host = host;
    this.#stateDir = stateDir;
    this.#admission = admission;
  }

  async run(run: Run, runner: AcpRunner): Promise<RunResult> {
    clearTimeout(this.#idleTimer);
    const current = { run, runner, answers: new Answers(run, this.#host.log), isReplacing: false };
    const speaker: Speaker = {
      prompt: (compose) => this.#prompt(current, compose),
      replace: () => {
        current.isReplacing = true;
        return this.close();
      },
    };
    const stop = (): void => {
      this.close().catch((error) => this.#host.log('Could not close a conversation', error));
    };
    this.#current = current;
    // Cancelling a prompt would leave the commands that it started running.
    run.signal.addEventListener('abort', stop);
    if (this.#lateUsage) run.onUsage(this.#lateUsage, 0);
    this.#lateUsage = undefined;
    try {
      const result = await converse(run, speaker, current.answers);
      if (result.ending.kind === 'failed') await this.close();
      return result;
    } finally {
      run.signal.removeEventListener('abort', stop);
      if (run.signal.aborted) await this.close();
      else this.#idleTimer = setTimeout(stop, this.#host.idleMs).unref();
      this.#current = undefined;
    }
  }

  remind(): void {
    void this.#open?.conversation.steer(NUDGE);
  }

  async close(): Promise<void> {
    clearTimeout(this.#idleTimer);
    if (this.#open) this.#closing = this.#open.conversation.close();
    this.#open = undefined;
    await this.#closing;
  }

  #noteUsage(more: Usage, calls: number): void {
    if (this.#current) this.#current.run.onUsage(more, calls);
    else this.#lateUsage = addUsage(this.#lateUsage, more);
  }

  async #prompt(current: Current, compose: () => Promise<string>): Promise<PromptEnd> {
    const { run } = current;
    const { team, by } = run;
    if (run.signal.aborted) return { kind: 'cancelled' };
    const open = await this.#opened(current);
    const { conversation } = open;
    const past = open.isBriefed ? [] : await ordersOf(team, agentOf(team.state, by.name).lastOrders);
    const text = paragraphs(pastText(past), await compose());
    if (run.signal.aborted) return { kind: 'cancelled' };

    const [end] = await Promise.all([this.#promptAndSteer(run, conversation, text), this.#record(run, conversation)]);
    if (end.kind === 'ended') open.isBriefed = true;
    return end;
  }

  /** An owner's reply does not wait for the next tool result. */
  async #promptAndSteer({ team, mail }: Run, conversation: Conversation, text: string): Promise<PromptEnd> {
    const deliveries: Promise<void>[] = [];
    const stopListening = team.onChange(() => {
      const entries = mail.take(({ kind }) => kind === 'entry');
      if (entries.length === 0) return;
      const delivery = conversation.steer(mailText(entries)).then((wasHeard) => {
        if (!wasHeard) mail.putBack(entries);
      });
      deliveries.push(delivery);
    });
    const end = await conversation.prompt(text);
    stopListening();
    await Promise.all(deliveries);
    return end;
  }

  async #record({ team, by }: Run, { id, canResume }: Conversation): Promise<void> {
    const worker = this.#host.workerId;
    const known = agentOf(team.state, by.name).conversation;
    // A new id tells the owners of a replacement, which is no news of a program that always begins afresh.
    const isRecorded = canResume ? known?.id === id : known?.worker === worker;
    // A program that met an obstacle at its first start has no session.
    if (isRecorded || id === '') return;
    try {
      await execute(team, { by, action: { kind: 'converse', conversation: { id, worker } } });
    } catch (error) {
      this.#host.log('Could not record a conversation', error);
    }
  }

  async #opened(current: Current): Promise<Open> {
    const { runner, run } = current;
    const { program, mcpServers } = runner;
    const { team, by } = run;
    const host = this.#host;
    const { model, effort, web, hosts } = settingsOf(team.state.settings, by.name);
    const systemPrompt = standingText(team.state, by.name, await guidanceOf(team));
    const terms = JSON.stringify([by.seat, program, model, effort, web, hosts, systemPrompt]);
    const known = agentOf(team.state, by.name).conversation;
    const hasMovedAway = known !== undefined && known.worker !== host.workerId;
    if (this.#open?.terms === terms && !hasMovedAway && this.#open.conversation.isAlive()) return this.#open;

    await this.close();
    const clone = run.workspace.clone.dir;
    const conversation = await openConversation({
      program,
      model,
      effort,
      mcpServers,
      web,
      hosts,
      clone,
      stateDir: this.#stateDir,
      adaptersDir: host.adaptersDir,
      assetsDir: host.assetsDir,
      secretsDir: host.secretsDir,
      registry: host.registry,
      env: { ...host.env, TURNBOT_AGENT: by.name },
      confinement: confinementOf(host, runner, team, clone),
      mcp: { url: `${this.#admission.url}/mcp`, token: this.#admission.token },
      systemPrompt,
      resume: current.isReplacing || hasMovedAway ? undefined : known?.id,
      // The process outlives this run, and reports to whichever is current.
      onActivity: (doing) => this.#current?.run.onActivity(doing),
      onUsage: (more, calls) => this.#noteUsage(more, calls),
      onMessage: (text) => this.#current?.answers.hear(text),
      onPermission: async (action, signal) =>
        this.#current ? askPermission(this.#current.run, action, signal) : false,
    });
    current.isReplacing = false;
    this.#open = { conversation, terms, isBriefed: conversation.isResumed };
    return this.#open;
  }
}
