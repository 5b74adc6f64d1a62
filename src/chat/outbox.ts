import { type Card, note, plainText } from '../views/card.ts';
import { type Chat, ChatError, type ChatFault, type MessageRef, type Post, type Reaction } from './port.ts';
import { cutToFit, splitCard } from './split.ts';

interface OutboxOptions {
  chat: Chat;
  /** Returns the id under which a channel that is gone goes on. */
  restoreChannel(channel: string): Promise<string>;
  /** Awaited before each attempt to post. If it rejects, nothing is sent. */
  beforePost?(): Promise<void>;
  log(problem: string, error?: unknown): void;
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

type Edited = 'edited' | 'gone';

interface Revision {
  card: Card;
  waiting: ((result: Edited) => void)[];
}

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 60_000;
const FEW_ATTEMPTS = 5;
/** Slack allows about 50 edits a minute, and Discord five in five seconds. */
const EDIT_SPACING_MS = 1200;

/** The one outbound path. It owns splitting, order and retries. */
export class Outbox {
  readonly #chat: Chat;
  readonly #options: OutboxOptions;
  readonly #lanes = new Map<string, Lane>();
  readonly #revisions = new Map<string, Revision>();
  readonly #pending = new Map<Promise<unknown>, (error: Error) => void>();
  readonly #sleepers = new Set<() => void>();
  #isClosed = false;

  constructor(options: OutboxOptions) {
    this.#chat = options.chat;
    this.#options = options;
  }

  /** Resolves with the part that has the buttons, or with undefined if the platform refused it for good. */
  post(post: Post, { isUrgent = false, mayExist = false } = {}): Promise<MessageRef | undefined> {
    return this.#track((resolve) => {
      const parts = partsOf(post, this.#chat.maxChars);
      const letter = { parts, isUrgent, mayExist, isUncertain: mayExist, isBare: false, failures: 0, resolve };
      const lane = this.#lanes.get(post.channel);
      if (!lane) return this.#runLane({ channel: post.channel, isGone: false, letters: [letter] });
      lane.letters.push(letter);
      if (isUrgent) lane.hurry?.();
      return undefined;
    });
  }

  /** An edit that the platform refuses is logged and counts as made: the message is still there. */
  edit(message: MessageRef, card: Card): Promise<Edited> {
    return this.#track((resolve) => {
      const fitting = cutToFit(card, this.#chat.maxChars);
      const revision = this.#revisions.get(keyOf(message));
      if (!revision) return this.#runEdits(message, { card: fitting, waiting: [resolve] });
      revision.card = fitting;
      revision.waiting.push(resolve);
      return undefined;
    });
  }

  react(message: MessageRef, reaction: Reaction): Promise<void> {
    return this.#decorate('Could not react to a message', () => this.#chat.react(message, reaction));
  }

  pin(message: MessageRef): Promise<void> {
    return this.#decorate('Could not pin a message', () => this.#chat.pin(message));
  }

  /** For a chat call that is safe to repeat. Rejects with its last error after a few attempts. */
  retrying<T>(call: () => Promise<T>): Promise<T> {
    return this.#track(async (resolve) => resolve(await this.#repeat(call)));
  }

  /** Resolves once nothing is pending, which is never while the chat is down and the outbox open. */
  async idle(): Promise<void> {
    while (this.#pending.size > 0) await Promise.allSettled(this.#pending.keys());
  }

  /** Rejects what is pending and what comes later. */
  close(): void {
    this.#isClosed = true;
    for (const reject of this.#pending.values()) reject(new Error('The outbox is closed.'));
    for (const wake of this.#sleepers) wake();
  }

  #track<T>(start: (resolve: (value: T) => void) => Promise<void> | undefined): Promise<T> {
    let fail: (error: Error) => void = () => undefined;
    const promise = new Promise<T>((resolve, reject) => {
      fail = reject;
      if (this.#isClosed) throw new Error('The outbox is closed.');
      start(resolve)?.catch(reject);
    });
    this.#pending.set(promise, fail);
    const forget = (): boolean => this.#pending.delete(promise);
    promise.then(forget, forget);
    return promise;
  }

  #sleep(delayMs: number, wakeable?: Lane): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, this.#isClosed ? 0 : delayMs);
      this.#sleepers.add(wake);
      if (wakeable) wakeable.hurry = wake;
    });
  }

  async #repeat<T>(call: () => Promise<T>): Promise<T> {
    for (let failures = 1; ; failures++) {
      try {
        return await call();
      } catch (error) {
        if (!(error instanceof ChatError) || !isPassing(error.fault) || failures === FEW_ATTEMPTS) throw error;
        await this.#sleep(delayMs(error.fault, failures));
        if (this.#isClosed) throw error;
      }
    }
  }

  #decorate(problem: string, call: () => Promise<void>): Promise<void> {
    return this.#track(async (resolve) => {
      await this.#repeat(call).catch((error) => this.#options.log(problem, error));
      resolve();
    });
  }

  async #runLane(lane: Lane): Promise<void> {
    this.#lanes.set(lane.channel, lane);
    while (!this.#isClosed) {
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
    const post = letter.isBare ? { ...part, card: bare(part.card, this.#chat.maxChars) } : part;
    const found = letter.isUncertain ? await this.#find(post) : undefined;
    if (found) return found;
    if (this.#isClosed) throw new Error('The outbox is closed.');
    await this.#options.beforePost?.();
    return this.#chat.post(post);
  }

  /** Where history cannot be read, a post that may be doubled is better than one that may be lost. */
  async #find(post: Post): Promise<MessageRef | undefined> {
    try {
      return await this.#chat.findPost(post);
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
      await this.#sleep(delayMs(fault, letter.failures), mayHurry ? lane : undefined);
    } else if (letter.isBare) {
      this.#options.log(`A post to ${lane.channel} was refused`, error);
      finishPart(lane, letter, undefined);
    } else {
      letter.isBare = true;
    }
  }

  async #runEdits(message: MessageRef, revision: Revision): Promise<void> {
    this.#revisions.set(keyOf(message), revision);
    let failures = 0;
    while (revision.waiting.length > 0 && !this.#isClosed) {
      const served = revision.waiting.length;
      let result: Edited = 'edited';
      try {
        await this.#chat.edit(message, revision.card);
      } catch (error) {
        const fault = faultOf(error, ++failures);
        if (isPassing(fault)) {
          await this.#sleep(delayMs(fault, failures));
          continue;
        }
        if (fault.kind === 'refused') this.#options.log(`An edit in ${message.channel} was refused`, error);
        else result = 'gone';
      }
      failures = 0;
      for (const resolve of revision.waiting.splice(0, served)) resolve(result);
      await this.#sleep(this.#chat.platform === 'terminal' ? 0 : EDIT_SPACING_MS);
    }
    this.#revisions.delete(keyOf(message));
  }
}

function keyOf({ channel, id }: MessageRef): string {
  return `${channel} ${id}`;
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

/** An error of unknown kind may pass, but must not hold up its channel for ever. */
function faultOf(error: unknown, failures: number): ChatFault {
  if (error instanceof ChatError) return error.fault;
  return { kind: failures < FEW_ATTEMPTS ? 'uncertain' : 'refused' };
}

function isPassing({ kind }: ChatFault): boolean {
  return kind === 'rate-limited' || kind === 'uncertain';
}

function delayMs(fault: ChatFault, failures: number): number {
  if (fault.kind === 'rate-limited' && fault.retryAfterMs > 0) return fault.retryAfterMs;
  return Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS);
}
