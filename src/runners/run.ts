import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { newId } from '../record/new-id.ts';
import { RemoteError } from '../record/remote-error.ts';
import type { Look } from '../record/work.ts';
import { retryDelayMs } from '../rules/back-off.ts';
import { openOrder, questionsFrom, turnOf } from '../rules/queries.ts';
import type { Refusal } from '../rules/refusal.ts';
import type { ActionOf, Actor, RunEnding } from '../rules/request.ts';
import type { Order, Usage } from '../rules/state.ts';
import type { Prepared, Recorded } from '../team/build-commit.ts';
import { execute } from '../team/execute.ts';
import { land } from '../team/land.ts';
import type { Team } from '../team/team.ts';
import { assignmentOf } from '../verbs/tasks.ts';
import type { Desk } from '../verbs/verb.ts';
import { mailText, orderText, tasksText } from '../views/briefing.ts';
import { paragraphs } from '../views/markdown.ts';
import { zoneOf } from '../views/time.ts';
import { Mailbag } from './mailbag.ts';
import { nextMidnight } from './midnight.ts';
import type { Leftover, Workspace } from './workspace.ts';

export interface RunOptions {
  team: Team;
  by: Extract<Actor, { kind: 'agent' }>;
  workspace: Workspace;
  /** Aborts when the agent's processes must end. */
  signal: AbortSignal;
  /** Aborts when this machine may no longer write for the team, or is shutting down. */
  halt: AbortSignal;
  onActivity(doing?: string): void;
}

export interface RunResult {
  ending: RunEnding;
  said?: string;
  usage?: Usage;
}

type Report = Omit<ActionOf<'run-ended'>, 'kind'>;

const SET_ASIDE = 'What you changed before you had the turn was set aside. Make those changes again.';

/** One stretch of an agent's work: what it has been shown, and what it hands in. */
export class Run implements Desk {
  readonly team: Team;
  readonly by: RunOptions['by'];
  readonly signal: AbortSignal;
  readonly workspace: Workspace;
  readonly onActivity: RunOptions['onActivity'];
  readonly mail: Mailbag;
  /** The order that it has been shown. */
  order: Order | undefined;
  hasHandedIn = false;
  readonly #halt: AbortSignal;
  /** An agent may call several tools at once, and be ended in the middle of one. Its clone takes one use at a time. */
  readonly #cloneUses = new PQueue({ concurrency: 1 });

  constructor(options: RunOptions) {
    this.team = options.team;
    this.by = options.by;
    this.signal = options.signal;
    this.workspace = options.workspace;
    this.onActivity = options.onActivity;
    this.mail = new Mailbag(options.team, options.by.name);
    this.#halt = options.halt;
  }

  /** Whether the order that it was shown is still its to finish. */
  get holdsTurn(): boolean {
    return this.order !== undefined && turnOf(this.team.state, this.by.name)?.id === this.order.id;
  }

  get awaitsPermission(): boolean {
    return questionsFrom(this.team.state, this.by.name).some(({ kind }) => kind === 'permission');
  }

  /** Readies the clone. Returns a warning if some earlier work no longer fits. */
  async begin({ readsMailFiles }: { readsMailFiles: boolean }): Promise<string | undefined> {
    this.order = turnOf(this.team.state, this.by.name);
    if (!this.order && !readsMailFiles && (await this.workspace.takeAsItIs())) return undefined;
    return (await this.#prepare()).warning;
  }

  /** What there is to do, with the mail that has not been shown. */
  async tasks(): Promise<string> {
    const { team, by, order } = this;
    const assignment = order && (await assignmentOf(team, order));
    return tasksText(team.state, by.name, assignment, this.mail.take());
  }

  /** New mail, and the order if the turn came in mid-run. */
  async news(): Promise<string> {
    const turn = this.order ? undefined : turnOf(this.team.state, this.by.name);
    if (!turn) return mailText(this.mail.take());
    const warning = await this.takeUp(turn.id);
    const order = orderText(await assignmentOf(this.team, turn));
    return paragraphs('You now hold the turn.', order, warning, mailText(this.mail.take()));
  }

  orderInHand(): number | undefined {
    return this.order?.id;
  }

  async takeUp(id: number): Promise<string | undefined> {
    if (this.order?.id === id) return undefined;
    this.order = openOrder(this.team.state, id);
    this.hasHandedIn = false;
    this.onActivity();
    const { warning, hasKept } = await this.#prepare();
    return hasKept ? SET_ASIDE : warning;
  }

  look(): Promise<Look> {
    return this.#cloneUses.add(() => this.workspace.clone.look());
  }

  /** `isIdle` promises that nothing is running in the clone any more. */
  handIn(action: ActionOf<'done'> | ActionOf<'block'>, isIdle = false): Promise<Recorded | Refusal> {
    const { team, by, workspace } = this;
    const withRead = action.kind === 'done' ? { ...action, read: this.mail.toMarkRead } : action;
    const handIn = { by, id: newId(), action: withRead, failuresToRecord: () => 1 };
    return this.#cloneUses.add(async () => {
      const landing = await this.#patiently(() => land(team, workspace.clone, handIn));
      const kept = this.order && openOrder(team.state, this.order.id)?.kept;
      if (kept) workspace.noteKept(kept);
      if (landing.kind === 'refused' && landing.why !== 'duplicate') return landing;
      this.hasHandedIn = true;
      if (action.kind === 'done') await workspace.landed(landing.look, isIdle);
      return landing;
    });
  }

  /** Records how it ended, unless the record already says all there is to say. */
  async end({ ending, said, usage }: RunResult): Promise<void> {
    const leftover = await this.#cloneUses.add(() => this.#patiently(() => this.workspace.leftover()));
    const read = ending.kind === 'well' || ending.kind === 'stopped' ? this.mail.toMarkRead : [];
    const hasNews = read.length > 0 || said || usage || leftover || this.awaitsPermission;
    if (!hasNews && this.#isRoutine(ending)) return;

    const report: Report = { ending, read, said };
    if (usage) report.usage = { ...usage, dayEndsAt: nextMidnight(Date.now(), zoneOf(this.team.state.settings)) };
    await this.#record(report, this.order?.id, leftover);
  }

  #isRoutine({ kind }: RunEnding): boolean {
    const agent = this.team.state.agents.find(({ name }) => name === this.by.name);
    return kind === 'interrupted' || (kind === 'well' && !agent?.failure && !agent?.limit);
  }

  async #prepare(): Promise<{ warning: string | undefined; hasKept: boolean }> {
    let hasKept = false;
    const keep = (leftover: Leftover): Promise<void> => {
      hasKept = true;
      return this.#record({ ending: { kind: 'interrupted' }, read: [] }, leftover.order, leftover);
    };
    const warning = await this.#cloneUses.add(() => this.#patiently(() => this.workspace.prepare(this.order, keep)));
    return { warning, hasKept };
  }

  async #record(report: Report, orderId: number | undefined, leftover: Leftover | undefined): Promise<void> {
    const { team } = this;
    const action = async (): Promise<Prepared> => {
      const order = orderId === undefined ? undefined : await team.order(orderId);
      return { action: { kind: 'run-ended', ...report, order, kept: leftover?.kept }, refs: leftover?.refs };
    };
    // Not by its seat: the work of a conversation that was just replaced must still be kept.
    const by: Actor = { kind: 'author', name: this.by.name };
    const id = newId();
    await this.#patiently(() => execute(team, { id, by, action }));
    if (leftover) this.workspace.noteKept(leftover.kept);
  }

  /** Finished work outlasts an outage of the remote, and is not done a second time. */
  async #patiently<Result>(task: () => Promise<Result>): Promise<Result> {
    for (let failures = 1; ; failures++) {
      try {
        return await task();
      } catch (error) {
        if (!(error instanceof RemoteError) || this.#halt.aborted) throw error;
        await sleep(retryDelayMs(failures), undefined, { signal: this.#halt });
      }
    }
  }
}
