import { MINUTE_MS } from '../rules/units.ts';
import type { Alerting } from './alerting.ts';
import { Announcer } from './announcer.ts';
import { Board } from './board.ts';
import type { RunStatus } from './bus.ts';
import { Entries } from './entries.ts';
import type { Privacy } from './privacy.ts';
import { Progress } from './progress.ts';
import { Replies } from './replies.ts';
import type { TeamChat } from './team-chat.ts';

interface VoiceOptions {
  alerting: Alerting;
  privacy: Privacy;
  assetsDir: string;
  webPage: string | undefined;
}

/** History is read this often even on a connection that looks well, since one can go deaf. */
const REREAD_MS = 30 * MINUTE_MS;

/**
 * All that a team says and hears on one platform.
 *
 * Slack gives each event to just one of an app's connections. While another bot may be connected, only history is whole.
 */
export class Voice {
  readonly chat: TeamChat;
  readonly replies: Replies;
  readonly #announcer: Announcer;
  readonly #board: Board;
  readonly #progress: Progress;
  /** Set while channels are being made. */
  syncing: Promise<void> | undefined;
  #readAt = Date.now();
  /** The wait for the next reading of history, while the bot that led before may still be connected. */
  #rivalDelayMs: number | undefined;
  #wasShared = false;

  constructor(chat: TeamChat, { alerting, privacy, assetsDir, webPage }: VoiceOptions) {
    this.chat = chat;
    this.replies = new Replies(chat, new Entries({ chat, alerting, privacy }), () => this.#isShared);
    this.#announcer = new Announcer(chat, assetsDir, webPage);
    this.#board = new Board(chat);
    this.#progress = new Progress(chat);
  }

  /** Resolves once every channel exists, or could not be made. */
  openChannels(): Promise<void> {
    this.syncing ??= this.chat.channels.sync().finally(() => {
      this.syncing = undefined;
      this.replies.catchUp();
    });
    return this.syncing;
  }

  /** Never waits for the platform. Returns how soon it wants to be called again. */
  async speak(runs: RunStatus[], isBlind: boolean): Promise<number> {
    if (isBlind) return Number.POSITIVE_INFINITY;
    this.chat.inBackground('Could not record the channels', this.openChannels());
    // History settles what the former leader posted only once it has stopped.
    const { lease } = this.chat;
    const waitMs = lease.aloneFromMs - lease.clockMs();
    if (waitMs > 0) return waitMs;
    await this.#announcer.announce();
    this.#board.update(runs);
    return this.#progress.update(runs);
  }

  /** The bot that led before has not said that it has left. */
  expectRival(): void {
    if (!this.chat.connection.splitsEvents) return;
    this.#rivalDelayMs = this.chat.lease.durationMs / 10;
    this.#wasShared = true;
  }

  /** Called at each repo check. */
  tidy(): void {
    const { channels, lease } = this.chat;
    channels.retryMissing();
    if (lease.standby.isAlive) this.#rivalDelayMs = undefined;
    const hasRivalLeft = this.#wasShared && !this.#isShared;
    this.#wasShared = this.#isShared;
    const delayMs = this.#rivalDelayMs ?? (this.#isShared ? lease.durationMs : REREAD_MS);
    if (!hasRivalLeft && Math.abs(Date.now() - this.#readAt) < delayMs) return;

    this.#readAt = Date.now();
    if (this.#rivalDelayMs !== undefined) this.#rivalDelayMs = 2 * delayMs < REREAD_MS ? 2 * delayMs : undefined;
    this.replies.readAgain();
  }

  get #isShared(): boolean {
    const { connection, lease } = this.chat;
    const hasRival = this.#rivalDelayMs !== undefined || connection.isShared || lease.standbyInChat.isAlive;
    return connection.splitsEvents && hasRival;
  }
}
