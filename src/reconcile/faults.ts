import { setTimeout as sleep } from 'node:timers/promises';
import { RemoteError } from '../record/remote-error.ts';
import type { Outage } from '../rules/alert.ts';
import { LONGEST_RETRY_MS, retryDelayMs } from '../rules/back-off.ts';
import { reasonOf } from '../rules/reason.ts';
import type { WakingClock } from './waking-clock.ts';

export type Task = 'look' | 'fetch' | 'renewal' | 'write' | 'reply' | 'verdict' | 'errand' | 'reconcile';

const LONGEST_WAIT_MS = 5000;

interface Fault {
  error: unknown;
  count: number;
  sinceMs: number;
}

/** Which of one team's tasks are failing, and since when. A task stays failing until it has worked again. */
export class Faults {
  readonly #clock: WakingClock;
  readonly #failing = new Map<Task, Fault>();
  readonly #listeners: ((error: unknown) => void)[] = [];

  constructor(clock: WakingClock) {
    this.#clock = clock;
  }

  onFault(listener: (error: unknown) => void): void {
    this.#listeners.push(listener);
  }

  note(task: Task, error: unknown): void {
    const { count, sinceMs } = this.#failing.get(task) ?? { count: 0, sinceMs: this.#clock.nowMs() };
    this.#failing.set(task, { error, count: count + 1, sinceMs });
    for (const listener of this.#listeners) listener(error);
  }

  clear(task: Task): void {
    this.#failing.delete(task);
  }

  /** The fault stands until this very work has gone through, or is no longer wanted. */
  async untilItWorks<Result>(task: Task, work: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
    try {
      for (let failures = 1; ; failures++) {
        const [outcome] = await Promise.allSettled([work()]);
        if (outcome.status === 'fulfilled') return outcome.value;
        signal.throwIfAborted();
        this.note(task, outcome.reason);
        await sleep(retryDelayMs(failures, LONGEST_WAIT_MS), undefined, { signal });
      }
    } finally {
      this.clear(task);
    }
  }

  get isEmpty(): boolean {
    return this.#failing.size === 0;
  }

  /** Another object after each failure. */
  latest(task: Task): object | undefined {
    return this.#failing.get(task);
  }

  /** Failures in a row. */
  count(task: Task): number {
    return this.#failing.get(task)?.count ?? 0;
  }

  /** The oldest fault that has come again and has lasted. A moment without network is no outage. */
  outage(checkEveryMs: number): Outage | undefined {
    const patienceMs = Math.min(checkEveryMs, LONGEST_RETRY_MS);
    const nowMs = this.#clock.nowMs();
    const lasting = [...this.#failing.values()].find(
      ({ count, sinceMs }) => count > 1 && nowMs - sinceMs >= patienceMs,
    );
    if (!lasting) return undefined;
    return { cause: lasting.error instanceof RemoteError ? 'remote' : 'record', reason: reasonOf(lasting.error) };
  }
}
