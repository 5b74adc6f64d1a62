import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { newId } from '../record/new-id.ts';
import { RemoteError } from '../record/remote-error.ts';
import type { CloneContents } from '../record/work.ts';
import { LONGEST_RETRY_MS, retryDelayMs } from '../rules/back-off.ts';
import { openOrder, questionsFrom, turnOf } from '../rules/queries.ts';
import { reasonOf } from '../rules/reason.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import type { ActionOf, Actor, RunEnding } from '../rules/request.ts';
import type { Order, Usage } from '../rules/state.ts';
import type { Prepared, Recorded } from '../team/build-commit.ts';
import { execute } from '../team/execute.ts';
import { withOrders } from '../team/find-orders.ts';
import { HandIn } from '../team/land.ts';
import type { Team } from '../team/team.ts';
import { assignmentOf } from '../verbs/tasks.ts';
import type { Desk } from '../verbs/verb.ts';
import { mailText, orderText, tasksText } from '../views/briefing.ts';
import { findingLine } from '../views/findings.ts';
import { paragraphs } from '../views/markdown.ts';
import { Mailbag } from './mailbag.ts';
import type { Leftover, Workspace } from './workspace.ts';

export interface RunOptions {
  team: Team;
  by: Extract<Actor, { kind: 'agent' }>;
  workspace: Workspace;
  /** Aborts when the agent's processes must end. */
  signal: AbortSignal;
  /** Aborts when this machine may no longer write for the team, or is shutting down. */
  halt: AbortSignal;
  /** A conversation settles a conflict in its clone. A script starts afresh in its next run. */
  settlesConflicts: boolean;
  onActivity(doing?: string): void;
  /** Hears how much more the model has used, and in how many further calls. */
  onUsage(more: Usage, calls: number): void;
  /** Hears why a write has failed, and nothing once it has gone through. */
  onStuck(stuck?: { reason: string; hasLasted: boolean }): void;
}

export interface RunResult {
  ending: RunEnding;
  said?: string;
  usage?: Report['usage'];
  others?: Report['others'];
}

type Report = Omit<ActionOf<'run-ended'>, 'kind'>;

/** A moment without network is no reason to wake anyone. */
const STUCK = { failures: 3, checks: 2 };
const SET_ASIDE = 'What you changed before you had the turn was set aside. Make those changes again.';

/** One stretch of an agent's work: what it has been shown, and what it hands in. */
export class Run implements Desk {
  readonly team: Team;
  readonly by: RunOptions['by'];
  readonly signal: AbortSignal;
  readonly workspace: Workspace;
  readonly onActivity: RunOptions['onActivity'];
  readonly onUsage: RunOptions['onUsage'];
  readonly mail: Mailbag;
  /** The order that it has been shown. */
  order: Order | undefined;
  hasHandedIn = false;
  /** A script's attempt has met a conflict, and nothing more that it does in this run can land. */
  conflict: Refusal | undefined;
  readonly #options: RunOptions;
  /** An agent may call several tools at once, and be ended in the middle of one. Its clone takes one use at a time. */
  readonly #cloneUses = new PQueue({ concurrency: 1 });

  constructor(options: RunOptions) {
    this.team = options.team;
    this.by = options.by;
    this.signal = options.signal;
    this.workspace = options.workspace;
    this.onActivity = options.onActivity;
    this.onUsage = options.onUsage;
    this.mail = new Mailbag(options.team, options.by.name);
    this.#options = options;
  }

  /** Whether the order that it was shown is still its to finish. */
  get holdsTurn(): boolean {
    return this.order !== undefined && turnOf(this.team.state, this.by.name)?.id === this.order.id;
  }

  /** Resolves once no hand-in is under way. */
  untilLanded(): Promise<void> {
    return this.#cloneUses.onIdle();
  }

  get awaitsPermission(): boolean {
    return questionsFrom(this.team.state, this.by.name).some(({ kind }) => kind === 'permission');
  }

  /** Readies the clone. Returns a warning if some earlier work no longer fits. */
  async begin({ readsMailFiles }: { readsMailFiles: boolean }): Promise<string | undefined> {
    this.order = turnOf(this.team.state, this.by.name);
    if (!this.order && !readsMailFiles && (await this.workspace.takeAsItIs())) return undefined;
    const { warning } = await this.#cloneUses.add(() => this.#prepare());
    return paragraphs(warning, this.#unrecordedRefusal()) || undefined;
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
    const { warning, hasKept } = await this.#cloneUses.add(() => this.#prepare());
    return hasKept ? SET_ASIDE : warning;
  }

  contents(): Promise<CloneContents> {
    return this.#cloneUses.add(() => this.workspace.clone.contents());
  }

  /** `isIdle` promises that nothing is running in the clone any more. */
  handIn(action: ActionOf<'done'> | ActionOf<'block'>, isIdle = false): Promise<Recorded | Refusal> {
    const { team, by, workspace, signal } = this;
    const withRead = action.kind === 'done' ? { ...action, read: this.mail.toMarkRead } : action;
    return this.#cloneUses.add(async () => {
      if (this.conflict && action.kind === 'done') return this.conflict;
      const contents = await workspace.clone.contents();
      const handIn = new HandIn(team, { by, action: withRead, contents, signal, failuresToRecord: () => 1 });
      const outcome = await this.#patiently(() => handIn.land()).catch((error: unknown) => {
        if (!signal.aborted) throw error;
        return refuseWith('This run has ended before your work could land. The work is kept. Stop working.');
      });
      const kept = this.order && openOrder(team.state, this.order.id)?.kept;
      if (kept) workspace.noteKept(kept);
      if (outcome.kind === 'refused' && outcome.why !== 'duplicate') return this.#afterRefusal(outcome);
      this.hasHandedIn = true;
      if (action.kind === 'done') await workspace.landed(contents, isIdle);
      return outcome;
    });
  }

  /** Records how it ended, unless the record already says all there is to say. */
  async end({ ending, said, usage, others }: RunResult): Promise<void> {
    const keeping = this.#cloneUses.add(() => this.#patiently(() => this.workspace.leftover()));
    const leftover = await keeping.catch(async (error: unknown) => {
      // The work stays in the clone. Unrecorded, the run would be started again for ever, and nobody told.
      const reason = `Its work could not be put away: ${reasonOf(error)}`;
      if (!this.#options.halt.aborted)
        await this.#record({ ending: { kind: 'failed', reason }, read: [], usage }, this.order?.id);
      throw error;
    });
    const read = ending.kind === 'well' || ending.kind === 'stopped' ? this.mail.toMarkRead : [];
    const hasNews = read.length > 0 || said || usage || leftover || this.awaitsPermission;
    if (!hasNews && this.#isRoutine(ending)) return;

    await this.#record({ ending, read, said, usage, others }, this.order?.id, leftover);
  }

  #isRoutine({ kind }: RunEnding): boolean {
    const agent = this.team.state.agents.find(({ name }) => name === this.by.name);
    const wasWell = !agent?.failure && !agent?.limit && !agent?.overLimit && this.team.state.signedOut.length === 0;
    return kind === 'interrupted' || (kind === 'well' && wasWell);
  }

  async #afterRefusal(refusal: Refusal): Promise<Refusal> {
    const forge = refusal.why === 'gates' ? refusal.findings.find(({ gate }) => gate === 'forge') : undefined;
    if (forge) this.workspace.lastRefusal = forge;
    if (refusal.why !== 'conflict' || refusal.isParked) return refusal;
    if (!this.#options.settlesConflicts) {
      this.conflict = refusal;
      return refusal;
    }
    this.order = this.order && openOrder(this.team.state, this.order.id);
    await this.#prepare();
    return { ...refusal, isInView: true };
  }

  /** The forge's reason may quote the very words that it refuses, and then the record cannot hold it. */
  #unrecordedRefusal(): string | undefined {
    const { lastRefusal } = this.workspace;
    const isLeftOut = this.order?.findings?.some(
      ({ gate, message }) => gate === 'forge' && message !== lastRefusal?.message,
    );
    return isLeftOut && lastRefusal ? findingLine(lastRefusal) : undefined;
  }

  async #prepare(): Promise<{ warning: string | undefined; hasKept: boolean }> {
    let hasKept = false;
    const record = (leftover: Leftover): Promise<void> => {
      hasKept = true;
      return this.#record({ ending: { kind: 'interrupted' }, read: [] }, leftover.order, leftover);
    };
    const { settlesConflicts } = this.#options;
    const warning = await this.#patiently(() => this.workspace.prepare(this.order, { settlesConflicts, record }));
    return { warning, hasKept };
  }

  async #record(report: Report, orderId: number | undefined, leftover?: Leftover): Promise<void> {
    const { team } = this;
    const { kept, keptOn, aside } = leftover ?? {};
    const action = async (): Promise<Prepared> => {
      const order = orderId === undefined ? undefined : await team.order(orderId);
      const usage = report.usage && (await withOrders(team, report.usage));
      const others = report.others && (await Promise.all(report.others.map((other) => withOrders(team, other))));
      return { action: { kind: 'run-ended', ...report, usage, others, order, kept, keptOn, aside } };
    };
    // Not by its seat: the work of a conversation that was just replaced must still be kept.
    const by: Actor = { kind: 'author', name: this.by.name };
    const id = newId();
    await this.#patiently(() => execute(team, { id, by, action }));
    if (leftover) this.workspace.noteRecorded(leftover);
  }

  /** Finished work outlasts an outage of the remote, and is not done a second time. */
  async #patiently<Result>(task: () => Promise<Result>): Promise<Result> {
    const { halt, onStuck } = this.#options;
    const stuckAt =
      performance.now() + STUCK.checks * Math.min(this.team.state.settings.checkEveryMs, LONGEST_RETRY_MS);
    for (let failures = 1; ; failures++) {
      try {
        const result = await task();
        onStuck();
        return result;
      } catch (error) {
        if (!(error instanceof RemoteError) || halt.aborted) throw error;
        const hasLasted = failures >= STUCK.failures && performance.now() > stuckAt;
        onStuck({ reason: this.team.redact(error.message), hasLasted });
        await sleep(retryDelayMs(failures), undefined, { signal: halt });
      }
    }
  }
}
