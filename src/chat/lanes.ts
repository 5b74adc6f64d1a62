import { type Card, note, plainText } from '../views/card.ts';
import { type Assure, type Chat, ChatError, type Log, type MessageRef, type Post } from './port.ts';
import { delayMs, FEW_ATTEMPTS, faultOf, isPassing, type Pauses } from './retries.ts';
import { cutToFit, splitCard } from './split.ts';

export interface OutboxOptions {
  chat: Chat;
  /** Returns the id under which a channel that is gone goes on. */
  restoreChannel(channel: string): Promise<string>;
  /** Awaited before each attempt to post. If it rejects, nothing is sent. */
  beforePost?: Assure;
  log: Log;
}

interface Letter {
  /** The parts that have yet to go out. */
  parts: Post[];
  isUrgent: boolean;
  /** Every part may have gone out before a restart. */
  mayExist: boolean;
  /** The next part may have gone out. */
  isUncertain: boolean;
  isBare: boolean;
  failures: number;
  resolve(message: MessageRef | undefined): void;
}

/** A channel's waiting posts. It exists only while there are some. */
interface Lane {
  channel: string;
  isGone: boolean;
  letters: Letter[];
  /** Ends the wait after a failure, unless the platform asked for that wait. */
  hurry?: () => void;
}

/** Only the first part notifies, since it is the one that names the cause. */
function partsOf(post: Post, maxChars: number): Post[] {
  return splitCard(post.card, maxChars).map((card, index) =>
    index === 0 ? { ...post, card } : { ...post, card, key: `${post.key}~${index + 1}`, mentions: [] },
  );
}

function finishPart(lane: Lane, letter: Letter, message: MessageRef | undefined): void {
  letter.parts.shift();
  letter.isUncertain = letter.mayExist;
  letter.isBare = false;
  letter.failures = 0;
  if (letter.parts.length > 0) return;
  lane.letters.splice(lane.letters.indexOf(letter), 1);
  letter.resolve(message);
}

function bare(card: Card, maxChars: number): Card {
  const missing = (card.files ?? []).map(({ name }) => `(${name} could not be attached.)`);
  return cutToFit(note(...plainText(card).split('\n'), ...missing), maxChars);
}

/** Each channel's posts go out one at a time, in order, and urgent ones first. */
export class Lanes {
  readonly #options: OutboxOptions;
  readonly #pauses: Pauses;
  readonly #lanes = new Map<string, Lane>();

  constructor(options: OutboxOptions, pauses: Pauses) {
    this.#options = options;
    this.#pauses = pauses;
  }

  post(post: Post, { isUrgent = false, mayExist = false }): Promise<MessageRef | undefined> {
    return new Promise((resolve, reject) => {
      const parts = partsOf(post, this.#options.chat.maxChars);
      const letter = { parts, isUrgent, mayExist, isUncertain: mayExist, isBare: false, failures: 0, resolve };
      const lane = this.#lanes.get(post.channel);
      if (!lane) {
        this.#runLane({ channel: post.channel, isGone: false, letters: [letter] }).catch(reject);
        return;
      }
      lane.letters.push(letter);
      if (isUrgent) lane.hurry?.();
    });
  }

  async #runLane(lane: Lane): Promise<void> {
    this.#lanes.set(lane.channel, lane);
    while (!this.#pauses.isClosed) {
      const letter = lane.letters.find(({ isUrgent }) => isUrgent) ?? lane.letters[0];
      const part = letter?.parts[0];
      if (!letter || !part) break;
      try {
        if (lane.isGone) await this.#restore(lane);
        finishPart(lane, letter, await this.#send(letter, { ...part, channel: lane.channel }));
      } catch (error) {
        await this.#recover(lane, letter, error);
      }
    }
    for (const [channel, other] of this.#lanes) if (other === lane) this.#lanes.delete(channel);
  }

  async #restore(lane: Lane): Promise<void> {
    lane.channel = await this.#options.restoreChannel(lane.channel);
    lane.isGone = false;
    // Posts that already name the new channel queue behind the older ones.
    if (!this.#lanes.has(lane.channel)) this.#lanes.set(lane.channel, lane);
  }

  async #send(letter: Letter, part: Post): Promise<MessageRef> {
    const post = letter.isBare ? { ...part, card: bare(part.card, this.#options.chat.maxChars) } : part;
    const found = letter.isUncertain ? await this.#find(post) : undefined;
    if (found) return found;
    if (this.#pauses.isClosed) throw new Error('The outbox is closed.');
    await this.#options.beforePost?.();
    return this.#options.chat.post(post, this.#options.beforePost);
  }

  /** Where history cannot be read, a post that may be doubled is better than one that may be lost. */
  async #find(post: Post): Promise<MessageRef | undefined> {
    try {
      return await this.#options.chat.findPost(post);
    } catch (error) {
      if (!(error instanceof ChatError) || error.fault.kind !== 'refused') throw error;
      this.#options.log('Could not check whether a post had already gone out', error);
      return undefined;
    }
  }

  async #recover(lane: Lane, letter: Letter, error: unknown): Promise<void> {
    const fault = faultOf(error, ++letter.failures);
    // A post with files takes several calls, and the text may be out although the last call failed.
    letter.isUncertain ||= fault.kind === 'uncertain' || Boolean(letter.parts[0]?.card.files?.length);
    if (lane.isGone || isPassing(fault) || fault.kind === 'channel-gone') {
      if (letter.failures === FEW_ATTEMPTS) this.#options.log(`Posts to ${lane.channel} are waiting`, error);
      lane.isGone ||= fault.kind === 'channel-gone';
      const mayHurry = fault.kind !== 'rate-limited' && !letter.isUrgent;
      if (mayHurry && lane.letters.some(({ isUrgent }) => isUrgent)) return;
      await this.#pauses.wait(delayMs(fault, letter.failures), (wake) => {
        lane.hurry = mayHurry ? wake : undefined;
      });
    } else if (letter.isBare) {
      this.#options.log(`A post to ${lane.channel} was refused`, error);
      finishPart(lane, letter, undefined);
    } else {
      letter.isBare = true;
    }
  }
}
