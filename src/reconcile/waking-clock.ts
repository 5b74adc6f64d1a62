const TICK_MS = 250;
/** A longer gap between two ticks was sleep, or a freeze. */
const LONGEST_GAP_MS = 2 * TICK_MS;

/** Counts only the time in which this process was running. */
export class WakingClock {
  readonly #timer = setInterval(() => this.nowMs(), TICK_MS).unref();
  #last = performance.now();
  #totalMs = 0;

  nowMs(): number {
    const now = performance.now();
    this.#totalMs += Math.min(now - this.#last, LONGEST_GAP_MS);
    this.#last = now;
    return Math.round(this.#totalMs);
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
