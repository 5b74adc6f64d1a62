import type { Oid } from '../record/objects.ts';

/** Whether another bot keeps moving a ref, judged by this bot's looks alone. */
export class Pulse {
  /** As of the last look. */
  isAlive = false;
  readonly #patienceMs: number;
  #oid: Oid | undefined;
  #movedMs = Number.NEGATIVE_INFINITY;

  constructor(oid: Oid | undefined, patienceMs: number) {
    this.#oid = oid;
    this.#patienceMs = patienceMs;
  }

  note(oid: Oid | undefined, nowMs: number): void {
    if (oid !== this.#oid) this.#movedMs = nowMs;
    this.#oid = oid;
    this.isAlive = nowMs - this.#movedMs < this.#patienceMs;
  }
}
