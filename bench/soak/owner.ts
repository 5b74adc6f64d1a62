import { setTimeout as sleep } from 'node:timers/promises';
import type { ChatDriver, SeenPost } from '../../test/support/chat-driver.ts';
import { FORBIDDEN, POLICY } from './agents/mishaps.mjs';
import { agentAt } from './agents/work.mjs';
import type { ChatLog } from './logs.ts';
import { Random } from './random.ts';
import { AGENTS, TEAM } from './team.ts';

/** How long the owner looks at a command before turning to something else. A later answer still counts. */
const PATIENCE_MS = 1500;
/** The buttons that let the team go on. None of them drops an order, or takes work that a gate stopped. */
const HELPFUL = ['Wake', 'Retry', 'Restart'];
const PRESS_AGAIN_MS = 5000;
/** Threads are begun under one of this many latest posts. */
const RECENT_POSTS = 10;
/** One reply in this many holds what the remote refuses. */
const REPLIES_PER_REFUSED = 12;
const PLACES = [undefined, ...AGENTS];

/** The person with the phone, who uses both platforms. Every order and reply carries a word of its own. */
export class Owner {
  readonly #chats: ChatDriver[];
  readonly #orders: Random;
  readonly #replies: Random;
  readonly #alerts: Random;
  readonly #said: Pick<ChatLog, 'commands' | 'replies' | 'refusedReplies'> = {
    commands: [],
    replies: [],
    refusedReplies: [],
  };
  readonly #pressedAt = new Map<string, number>();
  /** By channel, the ids of its last posts. */
  readonly #recent = new Map<string, string[]>();
  /** The channels where an alert may stand. Reading every channel each second would slow the chats. */
  readonly #alerted = new Set<string>();
  presses = 0;

  constructor(chats: ChatDriver[], seed: number) {
    this.#chats = chats;
    this.#orders = new Random(seed, 'orders');
    this.#replies = new Random(seed, 'replies');
    this.#alerts = new Random(seed, 'alerts');
  }

  get hasChannels(): boolean {
    return this.#chats.every((chat) => PLACES.every((agent) => chat.channel(TEAM, agent)));
  }

  see(channel: string, post: SeenPost): void {
    this.#recent.set(channel, [...(this.#recent.get(channel) ?? []), post.id].slice(-RECENT_POSTS));
    if (helpfulButtonOf(post)) this.#alerted.add(channel);
  }

  /** A command that gets no answer may or may not have been recorded, and the log says only that it got none. */
  async order(): Promise<void> {
    const random = this.#orders;
    const chat = random.pick(this.#chats);
    const legs = Array.from({ length: random.chance(0.5) ? 1 : random.between(2, 6) }, () =>
      agentAt(random.fraction()),
    );
    const word = `task-${this.#said.commands.length + 1}`;
    const line = `${legs.length === 1 ? 'assign' : 'relay'} ${legs.join(',')} ${word}`;
    const command: ChatLog['commands'][number] = { platform: chat.platform, line };
    this.#said.commands.push(command);
    const answered = chat.command(channelOf(chat), line).then(
      ({ text }) => {
        command.answer = text;
      },
      () => sleep(PATIENCE_MS / 5),
    );
    await Promise.race([answered, sleep(PATIENCE_MS)]);
  }

  /** Whether or not a bot is listening. */
  reply(): void {
    const random = this.#replies;
    this.#write(random.pick(this.#chats), random.chance(0.1) ? undefined : agentAt(random.fraction()));
  }

  /** Several messages in a row to one agent, on each platform. */
  async talk(): Promise<void> {
    const agent = agentAt(this.#replies.fraction());
    for (let messages = 0; messages < 4; messages++) {
      await sleep(250);
      for (const chat of this.#chats) this.#write(chat, agent);
    }
  }

  #write(chat: ChatDriver, agent: string | undefined): void {
    const random = this.#replies;
    const channel = channelOf(chat, agent);
    const recent = this.#recent.get(channel) ?? [];
    const thread = random.chance(0.3) && recent.length > 0 ? random.pick(recent) : undefined;
    const { replies, refusedReplies } = this.#said;
    const number = replies.length + refusedReplies.length + 1;
    const text = `reply-${number}`;
    const reply = { platform: chat.platform, agent, text, thread, at: new Date().toISOString() };
    const isRefused = number % REPLIES_PER_REFUSED === 0;
    chat.say(channel, isRefused ? `${text} ${FORBIDDEN}` : text, { thread });
    if (isRefused) refusedReplies.push({ ...reply, reason: `${POLICY} ${text}.` });
    else replies.push(reply);
  }

  /** Presses a button on each alert that still has one. A press that is lost is made again later. */
  answerAlerts(): void {
    const chat = this.#alerts.pick(this.#chats);
    for (const agent of PLACES) {
      const channel = channelOf(chat, agent);
      if (!this.#alerted.delete(channel)) continue;
      for (const post of chat.posts(channel)) {
        const label = helpfulButtonOf(post);
        if (!label) continue;
        this.#alerted.add(channel);
        if (Date.now() - (this.#pressedAt.get(post.id) ?? 0) < PRESS_AGAIN_MS) continue;
        this.#pressedAt.set(post.id, Date.now());
        this.presses += 1;
        void Promise.allSettled([chat.press(channel, post, label)]);
      }
    }
  }

  chatLog(): ChatLog {
    const posts = this.#chats.flatMap((chat) =>
      PLACES.flatMap((agent) =>
        chat.posts(channelOf(chat, agent)).map(({ id, text }) => ({ platform: chat.platform, agent, id, text })),
      ),
    );
    return { platforms: this.#chats.map(({ platform }) => platform), ...this.#said, posts };
  }
}

/** The pinned board is no alert. */
function helpfulButtonOf({ isPinned, buttons }: SeenPost): string | undefined {
  return isPinned ? undefined : buttons.find((button) => HELPFUL.includes(button));
}

function channelOf(chat: ChatDriver, agent?: string): string {
  const channel = chat.channel(TEAM, agent);
  if (!channel) throw new Error(`${chat.platform} has no channel for ${agent ?? 'the team'}`);
  return channel;
}
