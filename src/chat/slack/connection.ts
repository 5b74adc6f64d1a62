import { App, SocketModeReceiver } from '@slack/bolt';
import { retryDelayMs } from '../../rules/back-off.ts';
import type { Log } from '../port.ts';
import { CALL_TIMEOUT_MS, chatError, clientOptions, silentLogger } from './api.ts';
import { tokenAdvice } from './token-advice.ts';

const LONGEST_DELAY_MS = 120_000;
/** A socket that lasted this long resets the delay. One that drops at once counts as a failure. */
const STABLE_MS = 30_000;

interface ConnectionOptions {
  appToken: string;
  apiUrl?: string;
  pingTimeoutMs?: number;
  log: Log;
  listen(app: App): void;
  changed(isUp: boolean): void;
}

/**
 * Keeps one socket open from `open` to `close`. The SDK's own reconnecting is off: it gives up, with an unhandled
 * rejection, on the first network error. Its pings stay on, and close a socket that has gone silent.
 */
export class Connection {
  readonly #options: ConnectionOptions;
  #receiver?: SocketModeReceiver;
  #retry?: NodeJS.Timeout;
  #failures = 0;
  #isClosed = false;

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  /** Rejects, and does not try again, if this first attempt fails. */
  async open(): Promise<void> {
    const receiver = this.#createReceiver();
    this.#receiver = receiver;
    let deadline: NodeJS.Timeout | undefined;
    try {
      await new Promise((resolve, reject) => {
        deadline = setTimeout(() => reject(new Error('no greeting on the socket')), 2 * CALL_TIMEOUT_MS);
        receiver.start().then(resolve, (error) => reject(error ?? new Error('the socket closed at once')));
      });
    } catch (error) {
      await receiver.client.disconnect();
      if (!this.#isClosed) throw error;
    } finally {
      clearTimeout(deadline);
    }
    if (this.#isClosed) return;
    const openedAt = Date.now();
    receiver.client.once('disconnected', () => this.#lost(Date.now() - openedAt));
    this.#options.changed(true);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#retry);
    await this.#receiver?.client.disconnect();
  }

  #createReceiver(): SocketModeReceiver {
    const { appToken, apiUrl, pingTimeoutMs, log, listen } = this.#options;
    const receiver = new SocketModeReceiver({
      appToken,
      logger: silentLogger,
      autoReconnectEnabled: false,
      clientPingTimeout: pingTimeoutMs,
      installerOptions: { clientOptions: clientOptions(apiUrl) },
      // Bolt's handler could go on to acknowledge over a closed socket, and nobody would catch that.
      processEventErrorHandler: async ({ error }) => {
        log('Could not take an event from Slack', error);
        return false;
      },
    });
    const app = new App({
      receiver,
      // Listeners use the adapter's client, so Bolt needs no token and makes no call of its own.
      authorize: async () => ({}),
      ignoreSelf: false,
      convoStore: false,
      logger: silentLogger,
      clientOptions: clientOptions(apiUrl),
    });
    app.error(async (error) => log('Could not handle an event from Slack', error));
    listen(app);
    return receiver;
  }

  #lost(lastedMs: number): void {
    if (this.#isClosed) return;
    if (lastedMs >= STABLE_MS) this.#failures = 0;
    this.#reopenLater(0);
    this.#options.changed(false);
  }

  #reopenLater(atLeastMs: number): void {
    this.#failures += 1;
    const delayMs = retryDelayMs(this.#failures, LONGEST_DELAY_MS);
    this.#retry = setTimeout(() => this.open().catch((error) => this.#failed(error)), Math.max(delayMs, atLeastMs));
  }

  #failed(error: unknown): void {
    if (this.#isClosed) return;
    const { fault } = chatError('reconnect', error);
    const { problem, fix } = tokenAdvice('app', error);
    this.#options.log(fault.kind === 'refused' ? `${problem} ${fix}` : 'Could not reconnect to Slack yet', error);
    this.#reopenLater(fault.kind === 'rate-limited' ? fault.retryAfterMs : 0);
  }
}
