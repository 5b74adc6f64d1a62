import { setFlagsFromString } from 'node:v8';
import type { Log } from '../chat/port.ts';

const SHUTDOWN_MS = 15_000;

/** What a long-running command must undo when it ends, in reverse order. */
export class Lifetime {
  readonly ended: Promise<void>;
  readonly #steps: (() => unknown)[] = [];
  #end = (): void => undefined;

  constructor(log: Log) {
    process.on('unhandledRejection', (error) => log('A background task failed', error));
    // V8 would let the heap grow to four times what is alive, and starting git takes longer the larger the process is.
    setFlagsFromString('--heap-growing-percent=30');
    this.ended = new Promise((resolve) => {
      this.#end = resolve;
    });
    // With the handler gone, a second signal ends the process at once.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => this.end());
  }

  atEnd(step: () => unknown): void {
    this.#steps.unshift(step);
  }

  end(): void {
    this.#end();
  }

  /** Runs `start`, waits for the end, and undoes it all, also if `start` fails. A remote that hangs cannot hold it up. */
  async run(start: () => Promise<void>): Promise<void> {
    try {
      await Promise.race([start().then(() => this.ended), this.ended]);
    } finally {
      await Promise.race([this.#undo(), new Promise((resolve) => setTimeout(resolve, SHUTDOWN_MS))]);
    }
  }

  async #undo(): Promise<void> {
    for (let step = this.#steps.shift(); step; step = this.#steps.shift()) {
      await Promise.allSettled([Promise.resolve().then(step)]);
    }
  }
}
