import type { Card } from '../views/card.ts';
import { Lanes, type OutboxOptions } from './lanes.ts';
import { ChatError, type MessageRef, type Post, type Reaction } from './port.ts';
import { delayMs, FEW_ATTEMPTS, isPassing, Pauses } from './retries.ts';
import { type Edited, Revisions } from './revisions.ts';

/** The one outbound path. It owns splitting, order and retries. */
export class Outbox {
  readonly #options: OutboxOptions;
  readonly #pauses = new Pauses();
  readonly #lanes: Lanes;
  readonly #revisions: Revisions;
  readonly #pending = new Map<Promise<unknown>, (error: Error) => void>();

  constructor(options: OutboxOptions) {
    this.#options = options;
    this.#lanes = new Lanes(options, this.#pauses);
    this.#revisions = new Revisions(options.chat, options.log, this.#pauses);
  }

  /** Resolves with the part that has the buttons, or with undefined if the platform refused it for good. */
  post(post: Post, manner: { isUrgent?: boolean; mayExist?: boolean } = {}): Promise<MessageRef | undefined> {
    return this.#track(() => this.#lanes.post(post, manner));
  }

  /** An edit that the platform refuses is logged and counts as made: the message is still there. */
  edit(message: MessageRef, card: Card): Promise<Edited> {
    return this.#track(() => this.#revisions.edit(message, card));
  }

  react(message: MessageRef, reaction: Reaction): Promise<void> {
    return this.#decorate('Could not react to a message', () => this.#options.chat.react(message, reaction));
  }

  pin(message: MessageRef): Promise<void> {
    return this.#decorate('Could not pin a message', () => this.#options.chat.pin(message));
  }

  /** For a chat call that is safe to repeat. Rejects with its last error after a few attempts. */
  retrying<T>(call: () => Promise<T>): Promise<T> {
    return this.#track(() => this.#repeat(call));
  }

  /** Resolves once nothing is pending, which is never while the chat is down and the outbox open. */
  async idle(): Promise<void> {
    while (this.#pending.size > 0) await Promise.allSettled(this.#pending.keys());
  }

  /** Rejects what is pending and what comes later. */
  close(): void {
    for (const reject of this.#pending.values()) reject(new Error('The outbox is closed.'));
    this.#pauses.close();
  }

  #track<T>(start: () => Promise<T>): Promise<T> {
    let fail: (error: Error) => void = () => undefined;
    const promise = new Promise<T>((resolve, reject) => {
      fail = reject;
      if (this.#pauses.isClosed) throw new Error('The outbox is closed.');
      start().then(resolve, reject);
    });
    this.#pending.set(promise, fail);
    const forget = (): boolean => this.#pending.delete(promise);
    promise.then(forget, forget);
    return promise;
  }

  async #repeat<T>(call: () => Promise<T>): Promise<T> {
    for (let failures = 1; ; failures++) {
      try {
        return await call();
      } catch (error) {
        if (!(error instanceof ChatError) || !isPassing(error.fault) || failures === FEW_ATTEMPTS) throw error;
        await this.#pauses.wait(delayMs(error.fault, failures));
        if (this.#pauses.isClosed) throw error;
      }
    }
  }

  #decorate(problem: string, call: () => Promise<void>): Promise<void> {
    return this.#track(() => this.#repeat(call).catch((error) => this.#options.log(problem, error)));
  }
}
