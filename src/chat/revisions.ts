import type { Card } from '../views/card.ts';
import type { Chat, Log, MessageRef } from './port.ts';
import { delayMs, faultOf, isPassing, type Pauses } from './retries.ts';
import { cutToFit } from './split.ts';

export type Edited = 'edited' | 'gone';

interface Revision {
  card: Card;
  waiting: ((result: Edited) => void)[];
}

/** Slack allows about 50 edits a minute, and Discord five in five seconds. */
const EDIT_SPACING_MS = 1200;

function keyOf({ channel, id }: MessageRef): string {
  return `${channel} ${id}`;
}

/** Spaces out the edits of each message. Of those that wait, only the latest is made. */
export class Revisions {
  readonly #chat: Chat;
  readonly #log: Log;
  readonly #pauses: Pauses;
  readonly #revisions = new Map<string, Revision>();

  constructor(chat: Chat, log: Log, pauses: Pauses) {
    this.#chat = chat;
    this.#log = log;
    this.#pauses = pauses;
  }

  edit(message: MessageRef, whole: Card): Promise<Edited> {
    return new Promise((resolve, reject) => {
      const card = cutToFit(whole, this.#chat.maxChars);
      const revision = this.#revisions.get(keyOf(message));
      if (!revision) {
        this.#runEdits(message, { card, waiting: [resolve] }).catch(reject);
        return;
      }
      revision.card = card;
      revision.waiting.push(resolve);
    });
  }

  async #runEdits(message: MessageRef, revision: Revision): Promise<void> {
    this.#revisions.set(keyOf(message), revision);
    let failures = 0;
    while (revision.waiting.length > 0 && !this.#pauses.isClosed) {
      const served = revision.waiting.length;
      let result: Edited = 'edited';
      try {
        await this.#chat.edit(message, revision.card);
      } catch (error) {
        const fault = faultOf(error, ++failures);
        if (isPassing(fault)) {
          await this.#pauses.wait(delayMs(fault, failures));
          continue;
        }
        if (fault.kind === 'refused') this.#log(`An edit in ${message.channel} was refused`, error);
        else result = 'gone';
      }
      failures = 0;
      for (const resolve of revision.waiting.splice(0, served)) resolve(result);
      await this.#pauses.wait(this.#chat.platform === 'terminal' ? 0 : EDIT_SPACING_MS);
    }
    this.#revisions.delete(keyOf(message));
  }
}
