import type { Alerting } from './alerting.ts';
import { Announcer } from './announcer.ts';
import { Board } from './board.ts';
import type { RunStatus } from './bus.ts';
import { Progress } from './progress.ts';
import { Replies } from './replies.ts';
import type { TeamChat } from './team-chat.ts';

interface VoiceOptions {
  alerting: Alerting;
  prefix: string;
  assetsDir: string;
  webPage: string | undefined;
  untilRecordable(): Promise<void>;
}

/** History is read this often even on a connection that looks well, since one can go deaf. */
const REREAD_MS = 30 * 60_000;

/** All that a team says and hears on one platform. */
export class Voice {
  readonly chat: TeamChat;
  readonly replies: Replies;
  readonly #announcer: Announcer;
  readonly #board: Board;
  readonly #progress: Progress;
  #syncing: Promise<void> | undefined;
  #rereadAt = Date.now() + REREAD_MS;

  constructor(chat: TeamChat, options: VoiceOptions) {
    this.chat = chat;
    this.replies = new Replies({ ...options, chat });
    this.#announcer = new Announcer(chat, options.assetsDir, options.webPage);
    this.#board = new Board(chat);
    this.#progress = new Progress(chat);
  }

  /** Resolves once every channel exists, or could not be made. */
  openChannels(): Promise<void> {
    this.#syncing ??= this.chat.sync().finally(() => {
      this.#syncing = undefined;
      this.replies.catchUp();
    });
    return this.#syncing;
  }

  /** Never waits for the platform. Returns how soon it wants to be called again. */
  async speak(runs: RunStatus[], isBlind: boolean): Promise<number> {
    this.chat.inBackground('Could not record the channels', this.openChannels());
    if (isBlind) return Number.POSITIVE_INFINITY;
    await this.#announcer.announce();
    this.#board.update();
    return this.#progress.update(runs);
  }

  /** Called at each repo check. */
  tidy(): void {
    this.chat.retryMissing();
    if (Date.now() < this.#rereadAt) return;
    this.#rereadAt = Date.now() + REREAD_MS;
    this.replies.fallBehind();
  }
}
