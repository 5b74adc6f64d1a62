import { setTimeout as sleep } from 'node:timers/promises';
import { execute, newId, type Prepared, type Recorded } from '../execute.ts';
import { land } from '../land.ts';
import { RemoteError } from '../record/remote.ts';
import type { Look } from '../record/work.ts';
import { mailFor, openOrder, turnOf } from '../rules/queries.ts';
import type { Refusal } from '../rules/refusal.ts';
import type { ActionOf, Actor, RunEnding } from '../rules/request.ts';
import type { Mail, Order, Usage } from '../rules/state.ts';
import type { Team } from '../team.ts';
import { assignmentOf } from '../verbs/tasks.ts';
import type { Desk } from '../verbs/verb.ts';
import { mailText, orderText, tasksText } from '../views/briefing.ts';
import { minutesAfterMidnight, zoneOf } from '../views/time.ts';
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

const MINUTE_MS = 60_000;
const LONGEST_RETRY_MS = 15_000;

/** One stretch of an agent's work: what it has been shown, and what it hands in. */
export class Run implements Desk {
  readonly team: Team;
  readonly by: RunOptions['by'];
  readonly signal: AbortSignal;
  readonly workspace: Workspace;
  readonly onActivity: RunOptions['onActivity'];
  /** The order that it has been shown. */
  order: Order | undefined;
  hasHandedIn = false;
  readonly #halt: AbortSignal;
  readonly #delivered = new Map<number, Mail>();

  constructor(options: RunOptions) {
    this.team = options.team;
    this.by = options.by;
    this.signal = options.signal;
    this.workspace = options.workspace;
    this.onActivity = options.onActivity;
    this.#halt = options.halt;
  }

  get hasHeardOwner(): boolean {
    return [...this.#delivered.values()].some(({ kind }) => kind === 'entry');
  }

  /** Whether the order that it was shown is still its to finish. */
  get holdsTurn(): boolean {
    return this.order !== undefined && turnOf(this.team.state, this.by.name)?.id === this.order.id;
  }

  /** Readies the clone, and says what there is to do. */
  async begin(): Promise<string> {
    const { team, by } = this;
    this.order = turnOf(team.state, by.name);
    const warning = await this.#prepare();
    const assignment = this.order && (await assignmentOf(team, this.order));
    return [tasksText(team.state, by.name, assignment, this.takeMail()), warning ?? []].flat().join('\n\n');
  }

  /** Unread mail that this run has not been shown. It counts as read if the run ends well. */
  takeMail(isWanted: (mail: Mail) => boolean = () => true): Mail[] {
    const fresh = mailFor(this.team.state, this.by.name).filter(
      (mail) => !this.#delivered.has(mail.id) && isWanted(mail),
    );
    for (const mail of fresh) this.#delivered.set(mail.id, mail);
    return fresh;
  }

  putBack(mail: Mail[]): void {
    for (const { id } of mail) this.#delivered.delete(id);
  }

  /** New mail, and the order if the turn came in mid-run. */
  async news(): Promise<string> {
    const turn = this.order ? undefined : turnOf(this.team.state, this.by.name);
    const warning = turn && (await this.takeUp(turn.id));
    const order = turn && `You now hold the turn.\n\n${orderText(await assignmentOf(this.team, turn))}`;
    return [order, warning, mailText(this.takeMail())].filter(Boolean).join('\n\n');
  }

  orderInHand(): number | undefined {
    return this.order?.id;
  }

  async takeUp(id: number): Promise<string | undefined> {
    if (this.order?.id === id) return undefined;
    this.order = openOrder(this.team.state, id);
    this.hasHandedIn = false;
    this.onActivity();
    let hadEdits = false;
    const warning = await this.#prepare(() => {
      hadEdits = true;
    });
    return hadEdits ? 'What you changed before you had the turn was set aside. Make those changes again.' : warning;
  }

  look(): Promise<Look> {
    return this.workspace.clone.look();
  }

  /** `isIdle` promises that nothing is running in the clone any more. */
  async handIn(action: ActionOf<'done'> | ActionOf<'block'>, isIdle = false): Promise<Recorded | Refusal> {
    const { team, by, workspace } = this;
    const full = action.kind === 'done' ? { ...action, read: [...this.#delivered.keys()] } : action;
    const handIn = { by, id: newId(), action: full, failuresToRecord: () => 1 };
    const landing = await this.#patiently(() => land(team, workspace.clone, handIn));
    const kept = this.order && openOrder(team.state, this.order.id)?.kept;
    if (kept) workspace.noteKept(kept);
    const hasLanded = landing.kind === 'recorded' || landing.why === 'duplicate';
    if (hasLanded) this.hasHandedIn = true;
    if (hasLanded && action.kind === 'done' && landing.look) await workspace.landed(landing.look, isIdle);
    return landing;
  }

  /** Records how it ended, unless the record already says all there is to say. */
  async end({ ending, said, usage }: RunResult): Promise<void> {
    const { state } = this.team;
    const unread = mailFor(state, this.by.name).filter(({ id }) => this.#delivered.has(id));
    const read = ending.kind === 'well' || ending.kind === 'stopped' ? unread.map(({ id }) => id) : [];
    const leftover = await this.#patiently(() => this.workspace.leftover());
    const agent = state.agents.find(({ name }) => name === this.by.name);
    const hasAsked = state.mail.some(({ kind, from }) => kind === 'permission' && from === this.by.name);
    const isRoutine = ending.kind === 'interrupted' || (ending.kind === 'well' && !agent?.failure && !agent?.limit);
    if (isRoutine && read.length === 0 && !said && !usage && !leftover && !hasAsked) return;

    const now = Date.now();
    const minutesLeft = usage ? 24 * 60 - minutesAfterMidnight(now, zoneOf(state.settings)) : 0;
    const dayEndsAt = now - (now % MINUTE_MS) + minutesLeft * MINUTE_MS;
    await this.#record({ ending, read, said, usage: usage && { ...usage, dayEndsAt } }, this.order?.id, leftover);
  }

  #prepare(onKept?: () => void): Promise<string | undefined> {
    return this.workspace.prepare(this.order, (leftover) => {
      onKept?.();
      return this.#record({ ending: { kind: 'interrupted' }, read: [] }, leftover.order, leftover);
    });
  }

  async #record(
    fields: Omit<ActionOf<'run-ended'>, 'kind'>,
    id: number | undefined,
    leftover: Leftover | undefined,
  ): Promise<void> {
    const { team } = this;
    const intent = {
      id: newId(),
      // Not by its seat: the work of a conversation that was just replaced must still be kept.
      by: { kind: 'author', name: this.by.name } as const,
      action: async (): Promise<Prepared> => {
        const order = id === undefined ? undefined : await team.order(id);
        return { action: { kind: 'run-ended', ...fields, order, kept: leftover?.kept }, refs: leftover?.refs };
      },
    };
    await this.#patiently(() => execute(team, intent));
    if (leftover) this.workspace.noteKept(leftover.kept);
  }

  /** Finished work outlasts an outage of the remote, and is not done a second time. */
  async #patiently<Result>(task: () => Promise<Result>): Promise<Result> {
    for (let delayMs = 250; ; delayMs = Math.min(2 * delayMs, LONGEST_RETRY_MS)) {
      try {
        return await task();
      } catch (error) {
        if (!(error instanceof RemoteError) || this.#halt.aborted) throw error;
        await sleep(delayMs, undefined, { signal: this.#halt });
      }
    }
  }
}
