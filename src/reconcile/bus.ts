import type { Redis } from 'ioredis';
import * as z from 'zod';
import type { Log } from '../chat/port.ts';
import { spendingSchema } from '../rules/state.ts';

const runSchema = z.object({
  team: z.string(),
  agent: z.string(),
  order: z.number().optional(),
  /** Different for each run. */
  id: z.string(),
  signs: z.number(),
  steps: z.number(),
  doing: z.string().optional(),
  spent: z.array(spendingSchema).default([]),
  isOverdue: z.boolean().optional(),
  /** Set from the first failure of one of its writes until that has gone through. */
  stuck: z.object({ reason: z.string(), hasLasted: z.boolean() }).optional(),
});

const messageSchema = z.discriminatedUnion('kind', [
  /** A worker's heartbeat. It says everything each time, so a lost one costs nothing. */
  z.object({
    kind: z.literal('presence'),
    worker: z.string(),
    /** Set for a worker inside a bot, which serves that bot alone. */
    bot: z.string().optional(),
    runners: z.array(z.string()),
    capacity: z.number(),
    /** After this long without a heartbeat, it counts as dead. */
    patienceMs: z.number(),
    runs: z.array(runSchema),
    isLeaving: z.boolean().optional(),
  }),
  z.object({ kind: z.literal('roll-call') }),
  z.object({ kind: z.literal('pushed'), team: z.string(), tip: z.string() }),
  z.object({ kind: z.literal('remind'), team: z.string(), agent: z.string() }),
]);

export type BusMessage = z.infer<typeof messageSchema>;
export type Presence = Extract<BusMessage, { kind: 'presence' }>;
export type RunStatus = z.infer<typeof runSchema>;

export const HEARTBEAT_MS = 1000;
export const PRESUMED_DEAD_MS = 10_000;

/** Wake-ups between bots and workers. Any of them may be lost. */
export class Bus {
  readonly redis: Redis;
  /** Begins every name in Redis. It comes from the signing key, so only hosts that share the key meet. */
  readonly space: string;
  readonly #subscriber: Redis;
  readonly #listeners: ((message: BusMessage) => void)[] = [];
  readonly #connectListeners: (() => void)[] = [];
  readonly #log: Log;

  constructor(redis: Redis, space: string, log: Log) {
    this.redis = redis;
    this.space = space;
    this.#log = log;
    this.#subscriber = redis.duplicate({ autoResubscribe: false });
    // An outage is logged once, by the first connection.
    this.#subscriber.on('error', () => undefined);
    this.#subscriber.on('ready', () => {
      this.#subscriber.subscribe(space).then(
        () => this.#connected(),
        (error) => log('Could not listen on Redis', error),
      );
    });
    redis.on('ready', () => this.#connected());
    this.#subscriber.on('message', (_channel, json) => {
      // Only hosts with the key publish here, but they may run another version.
      const { data: message } = messageSchema.safeParse(JSON.parse(json));
      if (!message) return;
      for (const listener of this.#listeners) listener(message);
    });
  }

  get isUp(): boolean {
    return this.redis.status === 'ready' && this.#subscriber.status === 'ready';
  }

  listen(listener: (message: BusMessage) => void): void {
    this.#listeners.push(listener);
  }

  /** Redis may have come back empty, so this is when everything is asserted again. */
  onConnect(listener: () => void): void {
    this.#connectListeners.push(listener);
    if (this.isUp) listener();
  }

  publish(message: BusMessage): void {
    if (!this.isUp) return;
    const publishing = this.redis.publish(this.space, JSON.stringify(message));
    publishing.catch((error) => this.#log('Could not publish on Redis', error));
  }

  close(): void {
    this.#subscriber.disconnect();
    this.redis.disconnect();
  }

  #connected(): void {
    if (!this.isUp) return;
    for (const listener of this.#connectListeners) listener();
  }
}
