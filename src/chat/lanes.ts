import { type Card, note, plainText } from '../views/card.ts';
import { type Assure, type Chat, ChatError, type Found, type Log, type MessageRef, type Post } from './port.ts';
import { delayMs, FEW_ATTEMPTS, faultOf, isPassing, type Pauses } from './retries.ts';
import { cutToFit, splitCard } from './split.ts';

export interface OutboxOptions {
  chat: Chat;
  /** Returns the id under which a channel that is gone goes on. */
  restoreChannel(channel: string): Promise<string>;
  /** Awaited before each attempt to post, and again at the socket. If it rejects, nothing is sent. */
  beforePost?: Assure;
  log: Log;
}

/** One message of a letter. */
interface Part {
  post: Post;
  /** It may have gone out, before a restart or in an attempt that got no answer. */
  isUncertain: boolean;
  found?: MessageRef;
  isBare: boolean;
  failures: number;
}

interface Letter {
  key: string;
  /** The parts that have yet to go out. */
  parts: Part[];
  isUrgent: boolean;
  /** Those who wait for it. A post that is handed in again while it waits goes out once. */
  resolvers: ((message: MessageRef | undefined) => void)[];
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
function partsOf(post: Post, maxChars: number, isUncertain: boolean): Part[] {
  return splitCard(post.card, maxChars).map((card, index) => ({
    post: index === 0 ? { ...post, card } : { ...post, card, key: `${post.key}~${index + 1}`, mentions: [] },
    isUncertain,
    isBare: false,
    failures: 0,
  }));
}

function finishPart(lane: Lane, letter: Letter, message: MessageRef | undefined): void {
  letter.parts.shift();
  if (letter.parts.length > 0) return;
  lane.letters.splice(lane.letters.indexOf(letter), 1);
  for (const resolve of letter.resolvers) resolve(message);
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
      const lane = this.#lanes.get(post.channel);
      const twin = lane?.letters.find(({ key }) => key === post.key);
      if (twin) return void twin.resolvers.push(resolve);
      const parts = partsOf(post, this.#options.chat.maxChars, mayExist);
      const letter = { key: post.key, parts, isUrgent, resolvers: [resolve] };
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
        finishPart(lane, letter, await this.#send(lane, letter, part));
      } catch (error) {
        await this.#recover(lane, letter, part, error);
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

  async #send(lane: Lane, letter: Letter, part: Part): Promise<MessageRef> {
    if (part.isUncertain) {
      // Finding a routine post can mean uploading its files, which must not hold up an alert.
      const peers = lane.letters.filter(({ isUrgent }) => isUrgent === letter.isUrgent);
      await this.#settleDoubts(lane.channel, peers);
    }
    if (part.found) return part.found;
    if (this.#pauses.isClosed) throw new Error('The outbox is closed.');
    const { chat, beforePost } = this.#options;
    await beforePost?.();
    return chat.post({ ...part.post, channel: lane.channel }, beforePost);
  }

  /** One search serves all that waits, so a long backlog costs no more than a short one, and cannot bury itself. */
  async #settleDoubts(channel: string, letters: Letter[]): Promise<void> {
    const doubtful = letters.flatMap(({ parts }) => parts).filter(({ isUncertain }) => isUncertain);
    const posts = doubtful.map(({ post }) => post);
    const found = await this.#find(channel, posts);
    for (const part of doubtful) {
      part.found = found.get(part.post.key);
      part.isUncertain = false;
    }
  }

  /** Where history cannot be read, a post that may be doubled is better than one that may be lost. */
  async #find(channel: string, posts: Post[]): Promise<Found> {
    try {
      return await this.#options.chat.findPosts(channel, posts);
    } catch (error) {
      if (!(error instanceof ChatError) || error.fault.kind !== 'refused') throw error;
      this.#options.log('Could not check whether a post had already gone out', error);
      return new Map();
    }
  }

  async #recover(lane: Lane, letter: Letter, part: Part, error: unknown): Promise<void> {
    const fault = faultOf(error, ++part.failures);
    // A post with files takes several calls, and the text may be out although the last call failed.
    part.isUncertain ||= fault.kind === 'uncertain' || Boolean(part.post.card.files?.length);
    if (lane.isGone || isPassing(fault) || fault.kind === 'channel-gone') {
      if (part.failures === FEW_ATTEMPTS) this.#options.log(`Posts to ${lane.channel} are waiting`, error);
      lane.isGone ||= fault.kind === 'channel-gone';
      const mayHurry = fault.kind !== 'rate-limited' && !letter.isUrgent;
      if (mayHurry && lane.letters.some(({ isUrgent }) => isUrgent)) return;
      await this.#pauses.wait(delayMs(fault, part.failures), (wake) => {
        lane.hurry = mayHurry ? wake : undefined;
      });
    } else if (part.isBare) {
      this.#options.log(`A post to ${lane.channel} was refused`, error);
      finishPart(lane, letter, undefined);
    } else {
      part.post = { ...part.post, card: bare(part.post.card, this.#options.chat.maxChars) };
      part.isBare = true;
    }
  }
}
