import PQueue from 'p-queue';
import type { Oid } from '../record/objects.ts';
import {
  BOT_REF,
  branchRef,
  listRefs,
  type PushResult,
  push,
  type RefUpdate,
  RemoteError,
  type Repository,
  STANDBY_REF,
} from '../record/remote.ts';
import { type Candidate, type Victory, writeClaim } from './election.ts';
import type { Ledger } from './ledger.ts';

/** Another bot leads now, so this one may not write. */
export class Deposed extends Error {}

type Trip = 'look' | 'renewal' | 'write';

/** Failures in a row before the remote counts as down. One write may try three times. */
const TOLERATED: Record<Trip, number> = { look: 1, renewal: 1, write: 2 };
/** Bookkeeping waits for a lull, so that a hand-off does not have to wait for it. */
const LULL_MS = 400;
const LONGEST_UNSAVED_MS = 3000;

/** The leader's hold on `refs/turnbot/bot`. Every push moves that ref, so the late write of a former leader is refused. */
export class Lease {
  readonly ledger: Ledger;
  /** Aborts when the lead is lost. */
  readonly lost: AbortSignal;
  /** The latest tip that the branch had while this bot was seen to lead. */
  confirmedTip: Oid | undefined;
  readonly #repo: Repository;
  readonly #candidate: Candidate;
  readonly #loss = new AbortController();
  readonly #pushes = new PQueue({ concurrency: 1 });
  readonly #faults = new Map<Trip, { count: number; reason: string }>();
  readonly #standbyBefore: Oid | undefined;
  readonly #clockOffsetMs: number;
  /** What this bot has pushed lately, or tried to. */
  #own: Oid[];
  #current: Oid;
  #renewedAt: number;
  #triedAt: number;
  #hasStandby = false;
  #unsavedSince: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(repo: Repository, candidate: Candidate, victory: Victory) {
    this.#repo = repo;
    this.#candidate = candidate;
    this.ledger = victory.ledger;
    this.lost = this.#loss.signal;
    this.#own = [victory.oid];
    this.#current = victory.oid;
    this.#renewedAt = victory.wonAt;
    this.#triedAt = victory.wonAt;
    this.#standbyBefore = victory.standby;
    this.#clockOffsetMs = victory.ledger.clockMs - candidate.clock.nowMs();
    this.#arm();
  }

  /** The team's waking clock, which each leader takes up where the last one left it. */
  clockMs(): number {
    return this.#candidate.clock.nowMs() + this.#clockOffsetMs;
  }

  /** Why the remote counts as down. */
  get outage(): string | undefined {
    return [...this.#faults].find(([trip, { count }]) => count > TOLERATED[trip])?.[1].reason;
  }

  get isFailing(): boolean {
    return this.#faults.size > 0;
  }

  get cannotWrite(): boolean {
    return this.#faults.has('write');
  }

  /** False once a standby might have taken over. */
  get isFresh(): boolean {
    return Math.abs(Date.now() - this.#renewedAt) < 0.9 * this.#candidate.leaseMs;
  }

  /** To be awaited before acting. After a freeze it asks the remote first, and throws if the lead is lost. */
  async assure(): Promise<void> {
    const hasAskedLately = Date.now() - this.#triedAt < this.#candidate.leaseMs / 2;
    if (!this.isFresh && !hasAskedLately) await this.push([]);
    this.lost.throwIfAborted();
  }

  /** The ledger has changed. */
  touch(isUrgent = false): void {
    this.#unsavedSince ??= Date.now();
    if (isUrgent) this.#unsavedSince = 0;
    this.#arm();
  }

  /** The one query of a repo check. */
  async look(): Promise<Map<string, Oid>> {
    const refs = await listRefs(this.#repo).catch((error: unknown) => {
      if (error instanceof RemoteError) this.#fail('look', error);
      throw error;
    });
    this.#faults.delete('look');
    if (!this.#own.includes(refs.get(BOT_REF) ?? '')) this.#lose();
    if (refs.get(STANDBY_REF) !== this.#standbyBefore) this.#hasStandby = true;
    this.confirmedTip = refs.get(branchRef(this.#repo));
    return refs;
  }

  push(updates: RefUpdate[]): Promise<PushResult> {
    return this.#pushes.add(() => this.#push(updates, false));
  }

  async release(): Promise<void> {
    if (this.lost.aborted) return;
    await this.#pushes.add(() => this.#push([], true)).finally(() => this.#stop());
  }

  async #push(updates: RefUpdate[], isReleased: boolean): Promise<PushResult> {
    this.lost.throwIfAborted();
    const trip = updates.length > 0 ? 'write' : 'renewal';
    const startedAt = Date.now();
    this.ledger.clockMs = this.clockMs();
    const claim = writeClaim(this.#repo, this.#candidate, this.ledger, isReleased);
    this.#own = [...this.#own.filter((oid) => oid !== this.#current).slice(-100), this.#current, claim];
    this.#unsavedSince = undefined;
    const result = await push(this.#repo, [...updates, { ref: BOT_REF, from: this.#current, to: claim }]);
    this.#triedAt = Date.now();
    this.#arm();
    if (result.isPushed) {
      this.#current = claim;
      this.#renewedAt = startedAt;
      this.#faults.delete(trip);
      this.#faults.delete('renewal');
      this.confirmedTip = updates.find(({ ref }) => ref === branchRef(this.#repo))?.to ?? this.confirmedTip;
      return result;
    }
    if (result.staleRefs.includes(BOT_REF)) {
      // Either the lead is lost, or an earlier push landed although its answer did not come.
      this.#current = (await this.look()).get(BOT_REF) ?? this.#current;
      return this.#push(updates, isReleased);
    }
    if (result.staleRefs.length === 0) this.#fail(trip, result.error);
    return result;
  }

  #fail(trip: Trip, { message }: RemoteError): void {
    this.#faults.set(trip, { count: (this.#faults.get(trip)?.count ?? 0) + 1, reason: message });
    if (this.#hasStandby && !this.isFresh) this.#lose();
  }

  #arm(): void {
    clearTimeout(this.#timer);
    if (this.lost.aborted) return;
    const now = Date.now();
    const renewAt = Math.min(this.#triedAt, now) + this.#candidate.leaseMs / 3;
    const isSaving = this.#unsavedSince !== undefined && this.#faults.size === 0;
    const saveAt = isSaving ? Math.min(now + LULL_MS, (this.#unsavedSince ?? now) + LONGEST_UNSAVED_MS) : renewAt;
    this.#timer = setTimeout(() => void this.#renew(), Math.min(renewAt, saveAt) - now);
  }

  async #renew(): Promise<void> {
    // A push that is under way carries the ledger, and sets the timer again.
    if (this.#pushes.pending > 0) return;
    await this.push([]).catch((error: unknown) => {
      this.#triedAt = Date.now();
      this.#arm();
      if (!this.lost.aborted)
        this.#faults.set('renewal', { count: 2, reason: error instanceof Error ? error.message : String(error) });
    });
  }

  #stop(): void {
    clearTimeout(this.#timer);
    this.#loss.abort(new Deposed('Another bot leads this team now.'));
  }

  #lose(): never {
    this.#stop();
    throw this.lost.reason;
  }
}
