import { execute } from '../execute.ts';
import type { Admission } from '../mcp/listener.ts';
import { addUsage, agentOf, waitsForOwner } from '../rules/queries.ts';
import { settingsOf } from '../rules/settings.ts';
import type { Usage } from '../rules/state.ts';
import { ordersOf } from '../verbs/tasks.ts';
import { mailText, pastText, roleText } from '../views/briefing.ts';
import { type Conversation, openConversation, type Program, type PromptEnd } from './acp/conversation.ts';
import { confinementOf } from './command.ts';
import type { RunnerHost } from './host.ts';
import { askPermission } from './permission.ts';
import type { Run, RunResult } from './run.ts';

const REMINDER =
  'You stopped without calling `done`, so your turn has not ended and nothing has landed. Finish the order and call `done`. If it cannot be done, call `done` with `blocked`. If you need an owner, call `ask`.';

interface Open {
  conversation: Conversation;
  /** A change in any of these needs a new process. */
  terms: string;
  /** The role as this process was last told it. */
  role?: string;
  needsPast: boolean;
}

/** An agent's one conversation. Its process ends when it is idle, and it is resumed when there is something to do. */
export class LastingConversation {
  readonly #host: RunnerHost;
  readonly #stateDir: string;
  readonly #admission: Admission;
  #open: Open | undefined;
  #run: Run | undefined;
  #isPrompting = false;
  #idleTimer: NodeJS.Timeout | undefined;
  #closing: Promise<void> | undefined;

  constructor(host: RunnerHost, stateDir: string, admission: Admission) {
    this.#host = host;
    this.#stateDir = stateDir;
    this.#admission = admission;
  }

  async run(run: Run, program: Program): Promise<RunResult> {
    clearTimeout(this.#idleTimer);
    this.#run = run;
    const stopListening = run.team.onChange(() => this.#steer(run));
    // Cancelling a prompt would leave the commands that it started running.
    const stop = (): void => void this.close();
    run.signal.addEventListener('abort', stop);
    try {
      return await this.#converse(run, program);
    } finally {
      stopListening();
      run.signal.removeEventListener('abort', stop);
      this.#run = undefined;
      if (run.signal.aborted) await this.close();
      else this.#idleTimer = setTimeout(stop, this.#host.idleMs).unref();
    }
  }

  remind(): void {
    if (this.#run)
      void this.#open?.conversation.steer(
        'You have shown no sign of life for a long time. Say how far you are, and go on.',
      );
  }

  async close(): Promise<void> {
    clearTimeout(this.#idleTimer);
    if (this.#open) this.#closing = this.#open.conversation.close();
    this.#open = undefined;
    await this.#closing;
  }

  async #converse(run: Run, program: Program): Promise<RunResult> {
    const tasks = await run.begin();
    const said: string[] = [];
    let usage: Usage | undefined;
    const prompt = async (text: string, isFresh = false): Promise<PromptEnd> => {
      const end = await this.#prompt(run, program, text, isFresh);
      if (end.usage) usage = addUsage(usage, end.usage);
      if (end.kind === 'ended') said.push(end.said);
      return end;
    };
    const isUnfinished = (): boolean => {
      const { turn } = run.team.state;
      return turn !== null && run.holdsTurn && !turn.trouble && !waitsForOwner(run.team.state, turn);
    };

    let end = await prompt(tasks);
    if (end.kind === 'overflowed' && !run.hasHandedIn) end = await prompt(tasks, true);
    if (end.kind === 'ended' && isUnfinished() && !run.signal.aborted)
      end = await prompt([REMINDER, await run.news()].join('\n\n').trim());

    const hasStopped = end.kind === 'ended' && isUnfinished();
    const answer = run.hasHeardOwner || hasStopped ? said.join('\n\n').trim() : '';
    const result = { usage, said: answer || undefined };
    if (run.signal.aborted) return { usage, ending: { kind: 'interrupted' } };
    if (end.kind === 'limited') return { usage, ending: { kind: 'limited', resetsAt: end.resetsAt } };
    if (end.kind === 'signed-out') return { usage, ending: { kind: 'signed-out', reason: end.reason } };
    if (end.kind === 'ended' || run.hasHandedIn)
      return { ...result, ending: { kind: hasStopped ? 'stopped' : 'well' } };
    await this.close();
    return {
      usage,
      ending: { kind: 'failed', reason: end.kind === 'failed' ? end.reason : `The conversation was ${end.kind}.` },
    };
  }

  async #prompt(run: Run, program: Program, text: string, isFresh: boolean): Promise<PromptEnd> {
    const { team, by } = run;
    const open = await this.#opened(run, program, isFresh);
    if (run.signal.aborted) return { kind: 'cancelled' };
    const { conversation } = open;
    // A resumed session ignores a changed system prompt, so the role travels with the turn.
    const role = roleText(team.state, by.name, 'tools');
    const past = open.needsPast ? pastText(await ordersOf(team, agentOf(team.state, by.name).lastOrders)) : '';
    const ending = conversation.prompt([role === open.role ? '' : role, past, text].filter(Boolean).join('\n\n'));
    this.#isPrompting = true;
    void ending.then(() => {
      this.#isPrompting = false;
    });
    open.role = role;
    open.needsPast = false;

    // A program that refused to sign in has no session.
    if (conversation.id !== '' && agentOf(team.state, by.name).conversation?.id !== conversation.id) {
      const action = { kind: 'converse', conversation: { id: conversation.id, worker: this.#host.workerId } } as const;
      await execute(team, { by, action }).catch((error) => this.#host.log('Could not record a conversation', error));
    }
    return ending;
  }

  async #opened(run: Run, program: Program, isFresh: boolean): Promise<Open> {
    const { team, by } = run;
    const host = this.#host;
    const { model, web, hosts } = settingsOf(team.state.settings, by.name);
    const known = agentOf(team.state, by.name).conversation;
    const terms = JSON.stringify([by.seat, program, model, web, hosts]);
    const isCurrent = this.#open?.terms === terms && (known?.worker ?? host.workerId) === host.workerId;
    if (!isFresh && isCurrent && this.#open?.conversation.isAlive()) return this.#open;

    await this.close();
    const conversation = await openConversation({
      ...{ program, model, web, hosts },
      clone: run.workspace.clone.dir,
      stateDir: this.#stateDir,
      adaptersDir: host.adaptersDir,
      assetsDir: host.assetsDir,
      registry: host.registry,
      env: { ...host.env, TURNBOT_AGENT: by.name },
      confinement: confinementOf(host, run),
      mcp: { url: `${this.#admission.url}/mcp`, token: this.#admission.token },
      systemPrompt: `You are ${by.name}, one of a team of agents that work in turns on this git repository. No person is watching. The team's MCP tools are done, mail, ask, assign, relay, check, inbox and status.`,
      resume: isFresh || known?.worker !== host.workerId ? undefined : known.id,
      onActivity: (doing) => this.#run?.onActivity(doing),
      onPermission: async (action, signal) => this.#run !== undefined && askPermission(this.#run, action, signal),
    });
    this.#open = { conversation, terms, needsPast: !conversation.isResumed };
    return this.#open;
  }

  /** An owner's reply does not wait for the next tool result. */
  #steer(run: Run): void {
    const conversation = this.#open?.conversation;
    if (!conversation || !this.#isPrompting) return;
    const entries = run.takeMail(({ kind }) => kind === 'entry');
    if (entries.length === 0) return;
    const putBack = (): void => run.putBack(entries);
    conversation.steer(mailText(entries)).then((wasHeard) => wasHeard || putBack(), putBack);
  }
}
