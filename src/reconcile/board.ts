import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { cutToFit } from '../chat/split.ts';
import type { LiveRun } from '../rules/usage.ts';
import { plainText } from '../views/card.ts';
import { statusCard } from '../views/status.ts';
import { moment, zoneOf } from '../views/time.ts';
import type { TeamChat } from './team-chat.ts';

/** Slack allows about 50 edits a minute for the whole app. */
const SPACING_MS = 2500;

/** The pinned status in the team's channel. It is edited only when it would read otherwise. */
export class Board {
  readonly #chat: TeamChat;
  #runs: LiveRun[] = [];
  #isBusy = false;
  #isBehind = false;

  constructor(chat: TeamChat) {
    this.#chat = chat;
  }

  /** Only which agents run is shown. Their usage would have it edited all the time. */
  update(runs: LiveRun[]): void {
    this.#runs = runs;
    this.#isBehind = true;
    if (!this.#isBusy) this.#chat.inBackground('Could not update the board', this.#catchUp());
  }

  async #catchUp(): Promise<void> {
    this.#isBusy = true;
    try {
      while (this.#isBehind) {
        this.#isBehind = false;
        if (await this.#show()) await sleep(SPACING_MS, undefined, { signal: this.#chat.lease.lost });
      }
    } finally {
      this.#isBusy = false;
    }
  }

  async #show(): Promise<boolean> {
    const chat = this.#chat;
    const { state } = chat.team;
    const { board } = chat.ledger;
    const card = statusCard(state, this.#runs, Date.now(), (time) => `since ${moment(time, zoneOf(state.settings))}`);
    const shown = createHash('sha256').update(plainText(card)).digest('base64url').slice(0, 12);
    const message = board.message && chat.channels.placeOf(board.message.channel) ? board.message : undefined;
    if (message && board.shown === shown) return false;

    if (!message || (await chat.edit(message, card)) === 'gone') {
      const posted = await chat.post({
        key: `board:${board.serial}`,
        card: cutToFit(card, chat.connection.chat.maxChars),
        mayExist: true,
      });
      board.message = posted;
      board.serial += 1;
      if (posted) await chat.outbox.pin(posted);
    }
    board.shown = shown;
    chat.lease.touch();
    return true;
  }
}
