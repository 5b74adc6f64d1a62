import { type Client, Events, GatewayDispatchEvents } from 'discord.js';
import type { Log } from '../port.ts';
import type { Credentials } from './api.ts';
import type { Logins } from './logins.ts';
import { createSession, type Session } from './session.ts';

export interface GatewayEvents {
  /** Runs after each login of a new client, before any of its events is passed on. */
  ready(client: Client): Promise<void>;
  connection(isUp: boolean): void;
  message(data: unknown, isEdit: boolean): void;
  interaction(data: unknown): void;
}

/** The SDK's own recovery retries twice a second for ever, so it gets this long before the client is replaced. */
const RECOVERY_MS = 20_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 120_000;

/** Keeps events flowing. The SDK resumes after a drop or a missed heartbeat; where it gives up, a new client takes over. */
export class Gateway {
  readonly #credentials: Credentials;
  readonly #logins: Logins;
  readonly #events: GatewayEvents;
  readonly #log: Log;
  #session: Session | undefined;
  #reopening: NodeJS.Timeout | undefined;
  #failures = 0;
  #isUp = false;

  constructor(credentials: Credentials, logins: Logins, events: GatewayEvents, log: Log) {
    this.#credentials = credentials;
    this.#logins = logins;
    this.#events = events;
    this.#log = log;
  }

  async open(): Promise<void> {
    try {
      await this.#start(this.#newSession());
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    this.#cancelReopening();
    await session?.end();
  }

  #newSession(): Session {
    this.#session = createSession(this.#credentials, this.#logins);
    return this.#session;
  }

  async #start(session: Session): Promise<void> {
    const { client } = session;
    client.on(Events.Error, (error) => this.#log('The Discord client failed.', error));
    await session.logIn();

    let isSocketUp = true;
    let isPrepared = false;
    const early: (() => void)[] = [];
    const pass = (event: () => void): void => {
      if (isPrepared) event();
      else early.push(event);
    };
    const report = (isUp: boolean, reopenAfterMs = RECOVERY_MS): void => {
      isSocketUp = isUp;
      pass(() => (isUp ? this.#up() : this.#down(reopenAfterMs)));
    };
    client.on(Events.ShardReady, () => report(true));
    client.on(Events.ShardResume, () => report(true));
    client.on(Events.ShardReconnecting, () => report(false));
    // After a fatal close such as 4004 the SDK stops for good, while `isReady()` stays true.
    client.on(Events.ShardDisconnect, ({ code }) => {
      this.#log(`Discord closed the connection with code ${code}.`);
      this.#cancelReopening();
      report(false, FIRST_RETRY_MS);
    });
    client.ws.on(GatewayDispatchEvents.MessageCreate, (data) => pass(() => this.#events.message(data, false)));
    client.ws.on(GatewayDispatchEvents.MessageUpdate, (data) => pass(() => this.#events.message(data, true)));
    client.ws.on(GatewayDispatchEvents.InteractionCreate, (data) => pass(() => this.#events.interaction(data)));

    await this.#events.ready(client);
    if (this.#session !== session) return;
    isPrepared = true;
    if (isSocketUp) this.#up();
    for (const event of early.splice(0)) event();
  }

  #up(): void {
    this.#cancelReopening();
    this.#failures = 0;
    this.#isUp = true;
    this.#events.connection(true);
  }

  #down(reopenAfterMs: number): void {
    this.#reopening ??= setTimeout(() => void this.#reopen(), reopenAfterMs);
    if (!this.#isUp) return;
    this.#isUp = false;
    this.#events.connection(false);
  }

  async #reopen(): Promise<void> {
    this.#reopening = undefined;
    const old = this.#session;
    const session = this.#newSession();
    try {
      await old?.end();
      await this.#start(session);
    } catch (error) {
      await session.end();
      if (this.#session !== session) return;
      this.#log('Could not reconnect to Discord. Trying again.', error);
      this.#failures++;
      this.#down(Math.min(FIRST_RETRY_MS * 2 ** this.#failures, LONGEST_RETRY_MS));
    }
  }

  #cancelReopening(): void {
    clearTimeout(this.#reopening);
    this.#reopening = undefined;
  }
}
