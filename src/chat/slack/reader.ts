import { createHash } from 'node:crypto';
import type { WebClient } from '@slack/web-api';
import type { Log, Message, Words } from '../port.ts';
import type { Files } from './files.ts';
import { mentionedUsers, toMarkdown } from './from-mrkdwn.ts';
import { messageEvent, messagePage, type SlackMessage, type SlackWords } from './payloads.ts';
import { displayName, type People } from './people.ts';

const SPOKEN = new Set([undefined, 'file_share', 'thread_broadcast', 'me_message']);
const NOT_STORED = new Set(['external', 'tombstone', 'hidden_by_limit']);

interface Parts {
  client: WebClient;
  people: People;
  files: Files;
  log: Log;
}

/** Turns Slack's messages into the port's, the same way for live events and for history. */
export class Reader {
  /** A file that the bot shares can arrive with this as its `user`, and no other sign of a bot. */
  botUser?: string;
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  words(raw: SlackWords): Words {
    const forwarded = (raw.attachments ?? []).filter((attachment) => attachment.is_share || attachment.is_msg_unfurl);
    const quotes = forwarded.map(({ author_name, text }) => {
      const heading = author_name ? `Forwarded from ${author_name}:` : 'Forwarded:';
      return `${heading}\n${this.#markdown(text)}`.trimEnd().replace(/^/gm, '> ');
    });
    const files = [raw, ...forwarded].flatMap((part) => part.files ?? []);
    const links = files
      .filter((file) => file.mode === 'external')
      .map((file) => `[${file.title ?? file.name}](${file.url_private})`);
    return {
      text: [this.#markdown(raw.text), ...quotes, ...links].filter((part) => part !== '').join('\n\n'),
      files: files.filter((file) => !NOT_STORED.has(file.mode ?? '')).map((file) => this.#parts.files.incoming(file)),
    };
  }

  async event(payload: unknown): Promise<Message | undefined> {
    const event = messageEvent.parse(payload);
    if (event.subtype !== 'message_changed') return this.message(event.channel, event);
    const { message, previous_message: previous } = event;
    // Link previews and new replies change a message too.
    const isEdit = previous ? previous.text !== message?.text : message?.edited !== undefined;
    return message && isEdit ? this.edit(event.channel, message, event.ts) : undefined;
  }

  /** Nothing, unless a person wrote it. `parent` saves a call when the caller has the thread's first message. */
  async message(channel: string, raw: SlackMessage, parent?: SlackMessage): Promise<Message | undefined> {
    const { user, thread_ts: thread, ts } = raw;
    // An app that posts with a person's token leaves their `user` beside its `bot_id` or `app_id`.
    const isApp = Boolean(raw.bot_id || raw.app_id) || user === this.botUser || user === 'USLACKBOT';
    if (user === undefined || isApp || !SPOKEN.has(raw.subtype)) return undefined;

    const { people } = this.#parts;
    const isReply = thread !== undefined && thread !== ts;
    const question = isReply ? (parent ?? (await this.#fetchParent(channel, thread))) : undefined;
    const hint = displayName({ profile: raw.user_profile });
    await people.learn([...(hint ? [] : [user]), ...mentionedUsers(`${raw.text} ${question?.text}`)]);
    const words = this.words(raw);
    if (words.text === '' && words.files.length === 0) return undefined;
    return {
      ...words,
      channel,
      id: ts,
      cursor: ts,
      author: people.known(user, hint),
      ...(isReply && { parent: { id: thread, text: this.words(question ?? {}).text } }),
    };
  }

  async edit(channel: string, raw: SlackMessage, cursor: string, parent?: SlackMessage): Promise<Message | undefined> {
    const message = await this.message(channel, raw, parent);
    // Two edits in one second can share their time.
    const digest = createHash('sha256').update(raw.text ?? '');
    return message && { ...message, cursor, edit: `${raw.edited?.ts ?? cursor}-${digest.digest('hex').slice(0, 8)}` };
  }

  #markdown(text = ''): string {
    return toMarkdown(text, (id) => this.#parts.people.known(id).name);
  }

  /** A reply is worth passing on even without the message that it answers. */
  async #fetchParent(channel: string, ts: string): Promise<SlackMessage | undefined> {
    try {
      const page = await this.#parts.client.conversations.replies({ channel, ts, limit: 1 });
      return messagePage.parse(page).messages.find((message) => message.ts === ts);
    } catch (error) {
      this.#parts.log('Could not read the message that a Slack reply answers', error);
      return undefined;
    }
  }
}
