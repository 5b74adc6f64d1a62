import type { Card, Form } from '../views/card.ts';

export type Log = (problem: string, error?: unknown) => void;

export interface Person {
  id: string;
  name: string;
}

export interface MessageRef {
  channel: string;
  /** Opaque. The same message has the same id when it is posted, heard live and found in history. */
  id: string;
}

export interface IncomingFile {
  name: string;
  sizeBytes: number;
  download(): Promise<Uint8Array>;
}

/** What a person said, as plain Markdown. */
export interface Words {
  text: string;
  files: IncomingFile[];
}

/** A person's message. Adapters drop those of bots, webhooks and apps, and pin, join and other notices. */
export interface Message extends MessageRef, Words {
  author: Person;
  /** Set when this is an edit, and different for each edit. `text` is then the new text. */
  edit?: string;
  /** The message that this one answers, in a thread or as a reply. `channel` is the thread's parent channel. */
  parent?: { id: string; text: string };
  /** Where `history` continues after this message. Cursors of one channel grow as decimal numbers. */
  cursor: string;
}

export type Input =
  /** Everything after the slash command, as typed, with links to people and channels as `@name` and `#name`. */
  | { kind: 'text'; text: string }
  | { kind: 'options'; verb: string; options: Record<string, string | number | boolean> }
  | { kind: 'button'; action: string }
  | { kind: 'form'; id: string; answers: Record<string, string> }
  | { kind: 'shortcut'; verb: string; message: Words };

export interface Invocation {
  /** The same when the platform delivers the invocation twice. */
  id: string;
  user: Person;
  /** Where it began, also for a form. In a thread, the thread's parent channel. */
  channel: string;
  input: Input;
}

export type Response =
  | { kind: 'form'; form: Form }
  /** The adapter acknowledges first, then calls `answer`, which never rejects, and shows its cards to that user. */
  | { kind: 'answer'; answer(): Promise<Card[]> };

export interface Listener {
  message(message: Message): void;
  invoke(invocation: Invocation): Response;
  /** Agent names for autocomplete. */
  complete(user: string, channel: string, typed: string): string[];
  /** Called with true on every connect and reconnect, and with false when events may be missed. */
  connection(isUp: boolean): void;
}

export interface OptionSpec {
  name: string;
  description: string;
  kind: 'text' | 'integer' | 'flag' | 'agent';
  required: boolean;
}

export interface VerbSpec {
  /** One word, or a group and a word: `assign`, `agent add`. */
  name: string;
  description: string;
  options: OptionSpec[];
  /** The label of a message shortcut that calls this verb. At most 24 characters. */
  shortcut?: string;
  /** It cannot be typed. */
  isShortcutOnly?: boolean;
}

export interface ChannelWish {
  team: string;
  /** Absent for the team's own channel. */
  agent?: string;
  /** The channel used so far. It is kept under any name, unarchived if need be, and replaced only if it is gone. */
  known?: string;
  topic: string;
  /** May hold ids of other platforms, which are passed over. */
  owners: string[];
}

export interface Post {
  channel: string;
  /** Names this post for good: no other post has the same key. */
  key: string;
  /** Fits `maxChars`. */
  card: Card;
  /** The agent under whose name it appears. Absent for the bot's own posts, the only ones that are ever edited. */
  sender?: { name: string; emoji: string };
  /** The only people whom it notifies. May hold ids of other platforms, which are passed over. */
  mentions?: string[];
}

/** Messages by the keys of their posts. */
export type Found = Map<string, MessageRef>;

/** Rejects if this bot may no longer post. */
export type Assure = () => Promise<void>;

export type Reaction = 'recorded' | 'read';

/** One chat platform. Each call is one attempt that throws a `ChatError`: the outbox owns retries. */
export interface Chat {
  /** Its name in the record and the ledger. */
  readonly platform: string;
  /** The longest `plainText(card)` that one post can always carry, however much escaping it needs. */
  readonly maxChars: number;
  /** Resolves once events flow. A wrong token or setting rejects with a message that says what to do. */
  connect(listener: Listener): Promise<void>;
  /** `connect` may be called again afterwards. */
  close(): Promise<void>;
  /** Finds or creates a private channel, lets the owners in, and returns its id. */
  ensureChannel(wish: ChannelWish): Promise<string>;
  /** The id of an existing channel that the bot can use, from its id, name or link. */
  findChannel(name: string): Promise<string | undefined>;
  /** Over a network the request goes through `assuredFetch`, so that a former leader's post stays unsent. */
  post(post: Post, assure?: Assure): Promise<MessageRef>;
  /** Looks in recent history for posts that may have gone out. */
  findPosts(channel: string, posts: Post[]): Promise<Found>;
  /** An edit notifies nobody. */
  edit(message: MessageRef, card: Card): Promise<void>;
  pin(message: MessageRef): Promise<void>;
  react(message: MessageRef, reaction: Reaction): Promise<void>;
  /** People's messages after the cursor, threads included, oldest first. With no cursor: none, and the present cursor. */
  history(channel: string, after: string | undefined): Promise<{ messages: Message[]; cursor: string }>;
}

export type ChatFault =
  /** Nothing happened; try again after the delay. */
  | { kind: 'rate-limited'; retryAfterMs: number }
  /** A 5xx, a time-out or a lost answer: it may have happened. */
  | { kind: 'uncertain' }
  /** The channel was deleted or archived, or the bot is no longer in it. */
  | { kind: 'channel-gone' }
  | { kind: 'message-gone' }
  /** The same call would be refused again. */
  | { kind: 'refused' };

export class ChatError extends Error {
  readonly fault: ChatFault;

  constructor(fault: ChatFault, message: string, options?: ErrorOptions) {
    super(message, options);
    this.fault = fault;
  }
}

/** One line of `turnbot doctor`. */
export type Diagnosis = { check: string } & (
  | { ok: true; detail: string }
  | { ok: false; problem: string; fix: string }
);
