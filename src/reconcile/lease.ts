import { setMaxListeners } from 'node:events';
import PQueue from 'p-queue';
import { refsOf, type TeamRefs } from '../record/bot-ref.ts';
import type { Oid } from '../record/objects.ts';
import {
  branchRef,
  listRefs,
  PATIENCE_MS,
  type PushResult,
  push,
  type RefUpdate,
  type Repository,
} from '../record/remote.ts';
import { tryPushing } from '../record/trial-push.ts';
import { retryDelayMs } from '../rules/back-off.ts';
import { BEATS_PER_LEASE, type Candidate, type Victory, writeClaim } from './election.ts';
import { Faults } from './faults.ts';
import type { Ledger } from './ledger.ts';
import { Pulse } from './pulse.ts';

/** One push of the lease, alone or with a write. */
interface Attempt {
  claim: Oid;
  task: 'renewal' | 'write';
  startedAt: number;
}

/** Bookkeeping waits for a lull, so that a hand-off does not have to wait for it. */
const LULL_MS = 400;
const LONGEST_UNSAVED_MS = 3000;
/** The leader counts the lease as a little shorter than a standby does. */
const SAFE_SHARE = 0.9;
/** A take-over does not wait for the lease to lapse, so a post needs a sight of the lead that is no older than this. */
const SIGHT_MS = 1000;
const ATTEMPTS_KEPT = 100;
const TIMER_LEEWAY_MS = 20;

/** The leader's hold on its team's `bot` ref. Every push moves that ref, so the late write of a former leader is refused. */
export class Lease {
  readonly ledger: Ledger;
  readonly refs: TeamRefs;
  /** Whether the branch has taken a write, or a trial of one, since this lead began. */
  hasWritten = false;
  readonly faults: Faults;
  readonly durationMs: number;
  /** Aborts when the lead is lost or given up. */
  readonly lost: AbortSignal;
  /** On `clockMs`: when a leader that this one displaced can no longer be posting. */
  readonly aloneFromMs: number;
  readonly standby: Pulse;
  readonly standbyInChat: Pulse;
  readonly #repo: Repository;
  readonly #candidate: Candidate;
  readonly #loss = new AbortController();
  readonly #pushes = new PQueue({ concurrency: 1 });
  readonly #clockOffsetMs: number;
  /** Oldest first. One whose answer was lost may have landed all the same. */
  #attempts: Attempt[] = [];
  #landed: Attempt;
  #triedAt: number;
  #sightedAt = 0;
  #sighting: Promise<unknown> | undefined;
  /** Where the branch was while this bot was seen to lead. */
  readonly #tips: { seen?: Oid; pushed?: Oid } = {};
  #unsavedSince: number | undefined;
  #renewalTimer: NodeJS.Timeout | undefined;
  #lapseTimer: NodeJS.Timeout | undefined;

  constructor(repo: Repository, candidate: Candidate, victory: Victory) {
    this.ledger = victory.ledger;
    this.refs = refsOf(repo);
    this.faults = new Faults(candidate.clock);
    this.durationMs = candidate.leaseMs;
    this.lost = this.#loss.signal;
    setMaxListeners(0, this.lost);
    this.#repo = repo;
    this.#candidate = candidate;
    this.#landed = { claim: victory.oid, task: 'renewal', startedAt: victory.wonAt };
    this.#triedAt = victory.wonAt;
    this.standby = new Pulse(victory.refs.get(this.refs.standby), 2 * candidate.leaseMs);
    this.standbyInChat = new Pulse(victory.refs.get(this.refs.standbyInChat), 2 * candidate.leaseMs);
    this.#clockOffsetMs = victory.ledger.clockMs - candidate.clock.nowMs();
    this.aloneFromMs = this.clockMs() + (victory.hasDisplaced ? 1.5 * SIGHT_MS : 0);
    this.#arm();
  }

  /** The team's waking clock, which each leader takes up where the last one left it. */
  clockMs(): number {
    return this.#candidate.clock.nowMs() + this.#clockOffsetMs;
  }

  /** False once a standby might have taken over. It goes by the wall clock, the only one that runs during sleep. */
  get isFresh(): boolean {
    return Math.abs(Date.now() - this.#landed.startedAt) < SAFE_SHARE * this.durationMs;
  }

  /** Whether this bot may act on `tip`. A commit that came from elsewhere may be another leader's. */
  confirms(tip: Oid): boolean {
    return this.isFresh && this.faults.count('look') === 0 && (tip === this.#tips.seen || tip === this.#tips.pushed);
  }

  /** To be awaited before acting. After a freeze it asks the remote first, and throws if the lead is lost. */
  async assure(): Promise<void> {
    this.#giveWayIfLapsed();
    if (!this.isFresh && !this.#isCutOff) await this.#renew();
    this.lost.throwIfAborted();
  }

  /** To be awaited before each post, since a chat cannot refuse a former leader as the remote does. */
  async assureNow(): Promise<void> {
    await this.assure();
    const sightedAt = Math.max(this.#sightedAt, this.#landed.startedAt);
    if (this.#isCutOff || Math.abs(Date.now() - sightedAt) < SIGHT_MS) return;
    this.#sighting ??= this.look().finally(() => {
      this.#sighting = undefined;
    });
    await Promise.allSettled([this.#sighting]);
    // The answer may be from before a freeze.
    await this.assure();
  }

  /** The ledger has changed. */
  touch(isUrgent = false): void {
    this.#unsavedSince = isUrgent ? 0 : (this.#unsavedSince ?? Date.now());
    this.#arm();
  }

  /** The one query of a repo check. */
  async look(): Promise<Map<string, Oid>> {
    const startedAt = Date.now();
    const ownBefore = this.#landed.claim;
    // The branch was renamed, and the lease must be won anew under that name.
    if (refsOf(this.#repo).bot !== this.refs.bot) this.#stop();
    const { bot, standby, standbyInChat, seen } = this.refs;
    const patterns = [branchRef(this.#repo), bot, standby, standbyInChat, `${seen}*`];
    const refs = await listRefs(this.#repo, patterns, this.#patienceMs).catch((error: unknown) => {
      this.faults.note('look', error);
      throw error;
    });
    this.faults.clear('look');
    const claim = refs.get(bot);
    const attempt = this.#attempts.find((one) => one.claim === claim);
    if (attempt) this.#noteLanded(attempt);
    else if (claim !== ownBefore) this.#stop();
    this.lost.throwIfAborted();
    this.#sightedAt = startedAt;
    this.standby.note(refs.get(standby), this.clockMs());
    this.standbyInChat.note(refs.get(standbyInChat), this.clockMs());
    this.#tips.seen = refs.get(branchRef(this.#repo));
    return refs;
  }

  /** A forge that refuses even a trial commit to the record has an outage, like one that is away. Only otherwise is a write refused. */
  push(updates: RefUpdate[]): Promise<PushResult> {
    return this.#pushes.add(async () => {
      const result = await this.#push(updates, false);
      const tip = updates.find(({ ref }) => ref === branchRef(this.#repo))?.from;
      if (result.isPushed || result.refusal === undefined || !tip) return result;
      const isAllowed = await this.#tryWriting(tip);
      // The forge may have been refusing everything until a moment ago, so the write gets one more try.
      return isAllowed ? this.#push(updates, false) : { ...result, refusal: undefined };
    });
  }

  /** Notes in `faults` whether the branch would take a write. */
  async tryWriting(tip: Oid): Promise<void> {
    await this.#pushes.add(() => this.#tryWriting(tip));
  }

  async release(): Promise<void> {
    if (this.lost.aborted) return;
    await this.#pushes.add(() => this.#push([], true)).finally(() => this.#stop());
  }

  /** Then nothing waits for the remote: an alert about it must go out. */
  get #isCutOff(): boolean {
    return this.faults.count('look') + this.faults.count('renewal') > 0;
  }

  /** An answer that takes longer than the lease is of no use. */
  get #patienceMs(): number {
    return Math.min(PATIENCE_MS, this.durationMs);
  }

  async #tryWriting(tip: Oid): Promise<boolean> {
    const trial = await tryPushing(this.#repo, tip, this.refs.bot);
    if ('error' in trial) this.faults.note('write', trial.error);
    if (trial.kind !== 'allowed') return false;
    this.faults.clear('write');
    this.hasWritten = true;
    return true;
  }

  async #push(updates: RefUpdate[], isReleased: boolean): Promise<PushResult> {
    this.lost.throwIfAborted();
    const task = updates.length > 0 ? 'write' : 'renewal';
    const unsavedSince = this.#unsavedSince;
    this.#unsavedSince = undefined;
    const result = await this.#send(task, updates, isReleased)
      .catch((error: unknown) => {
        this.faults.note(task, error);
        throw error;
      })
      .finally(() => {
        this.#triedAt = Date.now();
        this.#arm();
      });
    if (result.isPushed) return result;

    const isRefusedWrite = task === 'write' && result.refusal !== undefined;
    if (result.staleRefs.length === 0 && !isRefusedWrite) this.faults.note(task, result.error);
    if (unsavedSince !== undefined) this.touch();
    if (!result.staleRefs.includes(this.refs.bot)) return result;
    // Either the lead is lost, or an earlier push landed although its answer did not come.
    await this.look();
    return this.#push(updates, isReleased);
  }

  async #send(task: Attempt['task'], updates: RefUpdate[], isReleased: boolean): Promise<PushResult> {
    this.ledger.clockMs = this.clockMs();
    const claim = writeClaim(this.#repo, this.#candidate, this.ledger, isReleased);
    const attempt = { claim, task, startedAt: Date.now() };
    this.#attempts = [...this.#attempts.slice(-ATTEMPTS_KEPT), attempt];
    const all = [...updates, { ref: this.refs.bot, from: this.#landed.claim, to: claim }];
    const result = await push(this.#repo, all, task === 'write' ? PATIENCE_MS : this.#patienceMs);
    if (!result.isPushed) return result;
    this.#noteLanded(attempt);
    this.#tips.pushed = updates.find(({ ref }) => ref === branchRef(this.#repo))?.to ?? this.#tips.pushed;
    return result;
  }

  /** A slow look may report an attempt that a later one has replaced since. */
  #noteLanded(attempt: Attempt): void {
    if (this.#attempts.indexOf(attempt) <= this.#attempts.indexOf(this.#landed)) return;
    this.#landed = attempt;
    this.hasWritten ||= attempt.task === 'write';
    this.faults.clear(attempt.task);
    this.faults.clear('renewal');
    clearTimeout(this.#lapseTimer);
    this.#lapseTimer = undefined;
  }

  #arm(): void {
    clearTimeout(this.#renewalTimer);
    if (this.lost.aborted) return;
    const now = Date.now();
    const triedAt = Math.min(this.#triedAt, now);
    const failures = this.faults.count('renewal');
    let dueAt = triedAt + this.durationMs / BEATS_PER_LEASE;
    if (failures > 0) {
      dueAt = Math.min(dueAt, triedAt + retryDelayMs(failures));
    } else if (this.#unsavedSince !== undefined) {
      dueAt = Math.min(dueAt, now + LULL_MS, this.#unsavedSince + LONGEST_UNSAVED_MS);
    }
    this.#renewalTimer = setTimeout(() => void this.#renew(), Math.max(0, dueAt - now));
    // A push that hangs must not keep this bot at work past the lease.
    const lapseInMs = Math.max(0, this.#landed.startedAt + SAFE_SHARE * this.durationMs - now);
    this.#lapseTimer ??= setTimeout(() => this.#giveWayIfLapsed(), lapseInMs + TIMER_LEEWAY_MS).unref();
  }

  /** A push that is under way renews the lease too. A failure has been noted in `faults`. */
  async #renew(): Promise<void> {
    this.#giveWayIfLapsed();
    await Promise.allSettled([this.#pushes.pending > 0 ? this.#pushes.onIdle() : this.push([])]);
  }

  #giveWayIfLapsed(): void {
    if (this.standby.isAlive && !this.isFresh) this.#stop();
  }

  #stop(): void {
    clearTimeout(this.#renewalTimer);
    clearTimeout(this.#lapseTimer);
    this.#loss.abort(new Error('This bot no longer leads the team. Try again in a moment.'));
  }
}
