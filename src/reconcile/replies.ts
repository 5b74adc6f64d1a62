import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { IncomingFile, Message } from '../chat/port.ts';
import { execute, type Prepared } from '../execute.ts';
import { FILES_FOLDER } from '../record/layout.ts';
import { type Edits, fileOf } from '../record/trees.ts';
import { LIMITS } from '../rules/limits.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import { cardOf } from '../verbs/invoke.ts';
import { checkOwnersWords, fileNameOf, tooLargeText } from '../verbs/owners-words.ts';
import { type Attachment, type Card, note } from '../views/card.ts';
import type { Alerting } from './alerting.ts';
import type { TeamChat } from './team-chat.ts';

interface RepliesOptions {
  chat: TeamChat;
  alerting: Alerting;
  prefix: string;
  /** Resolves once an owner's words may be recorded. */
  untilRecordable(): Promise<void>;
}

const QUOTE_CHARS = 2000;
const HOUR_MS = 3_600_000;
export const NOT_AN_OWNER = 'Only an owner can steer this team, so nothing was done.';

/** Cursors are decimal numbers, too long for floating point. */
function isLater(cursor: string, than: string): boolean {
  const padded = (text: string): string => text.replace(/^\d*/, (whole) => whole.padStart(30, '0'));
  return padded(cursor) > padded(than);
}

export async function downloadAll(files: IncomingFile[]): Promise<{ saved: Attachment[]; problems: string[] }> {
  const saved: Attachment[] = [];
  const problems: string[] = [];
  for (const { name, sizeBytes, download } of files) {
    const bytes =
      sizeBytes > LIMITS.attachmentBytes
        ? undefined
        : await download()
            .catch(download)
            .catch((error: Error) => error);
    if (bytes instanceof Error) problems.push(`I could not fetch ${name} (${bytes.message}). Please send it again.`);
    else if (!bytes || bytes.length > LIMITS.attachmentBytes) problems.push(tooLargeText(name));
    else
      saved.push({
        name: fileNameOf(
          name,
          saved.map((file) => file.name),
        ),
        bytes,
      });
  }
  return { saved, problems };
}

/** Turns owners' messages into entries, each exactly once, whether it is heard live or found in history. */
export class Replies {
  readonly #options: RepliesOptions;
  readonly #queue = new PQueue({ concurrency: 1 });
  /** A live message moves its channel's cursor only when nothing before it can have been missed. */
  readonly #caughtUp = new Set<string>();
  readonly #reading = new Set<string>();
  readonly #strangersTold = new Map<string, number>();
  #connections = 0;

  constructor(options: RepliesOptions) {
    this.#options = options;
  }

  idle(): Promise<void> {
    return this.#queue.onIdle();
  }

  hear(message: Message): void {
    const { chat } = this.#options;
    const mayMoveCursor = this.#caughtUp.has(message.channel);
    const handling = this.#queue.add(async () => {
      await this.#handlePatiently(message);
      if (mayMoveCursor) this.#moveCursor(message.channel, message.cursor);
    });
    chat.inBackground('Could not record a reply', handling);
  }

  /** Events may have been missed. */
  fallBehind(): void {
    this.#connections += 1;
    this.#caughtUp.clear();
  }

  catchUp(): void {
    const { chat } = this.#options;
    for (const channel of chat.connection.isUp ? chat.channels : []) {
      if (this.#caughtUp.has(channel) || this.#reading.has(channel)) continue;
      this.#reading.add(channel);
      chat.inBackground(
        "Could not read a channel's history",
        this.#read(channel).finally(() => this.#reading.delete(channel)),
      );
    }
  }

  async #read(channel: string): Promise<void> {
    const { chat } = this.#options;
    const { connection, ledger, outbox } = chat;
    const since = this.#connections;
    const { messages, cursor } = await connection.background.add(() =>
      outbox.retrying(() => connection.chat.history(channel, ledger.cursors[channel])),
    );
    const handling = messages.map((message) =>
      this.#queue.add(async () => {
        await this.#handlePatiently(message);
        this.#moveCursor(channel, message.cursor);
      }),
    );
    await Promise.all([...handling, this.#queue.add(async () => this.#moveCursor(channel, cursor))]);
    if (since === this.#connections) this.#caughtUp.add(channel);
  }

  #moveCursor(channel: string, cursor: string): void {
    const { ledger, lease } = this.#options.chat;
    const known = ledger.cursors[channel];
    if (known !== undefined && !isLater(cursor, known)) return;
    ledger.cursors[channel] = cursor;
    lease.touch(known === undefined);
  }

  /** No owner's word is dropped: it waits for as long as the remote or the disk is away. */
  async #handlePatiently(message: Message): Promise<void> {
    const { lease, log } = this.#options.chat;
    for (let delayMs = 250; ; delayMs = Math.min(2 * delayMs, 5000)) {
      try {
        return await this.#handle(message);
      } catch (error) {
        lease.lost.throwIfAborted();
        if (delayMs === 250) log('A reply waits to be recorded', error);
        await sleep(delayMs, undefined, { signal: lease.lost });
      }
    }
  }

  async #handle(message: Message): Promise<void> {
    const { chat, prefix, untilRecordable } = this.#options;
    const place = chat.placeOf(message.channel);
    if (!place) return;
    const id = [chat.platform, message.channel, message.id, message.edit].join(':');
    const tell = (about: string, card: Card, mentions = [message.author.id]): void =>
      chat.inBackground(
        'Could not answer a reply',
        chat.post({ to: place.agent, key: `${about}:${id}`, card, mentions, mayExist: true }),
      );

    if (!chat.owners.includes(message.author.id)) {
      const stranger = `${message.author.id}:${message.channel}`;
      if (Date.now() - (this.#strangersTold.get(stranger) ?? 0) < HOUR_MS) return;
      this.#strangersTold.set(stranger, Date.now());
      return tell('stranger', note(`${message.author.name}: ${NOT_AN_OWNER}`), []);
    }
    await untilRecordable();
    const { saved, problems } = await downloadAll(message.files);
    if (problems.length > 0) tell('files', note(...problems));
    if (message.text.trim() === '' && saved.length === 0) return;
    const refusal =
      (await checkOwnersWords(chat.team, message.text, saved)) ?? (await this.#record(id, message, place.agent, saved));
    if (refusal && refusal.why !== 'duplicate') tell('refused', cardOf(refusal, prefix));
  }

  async #record(
    id: string,
    message: Message,
    channelAgent: string | undefined,
    saved: Attachment[],
  ): Promise<Refusal | undefined> {
    const { chat, alerting, prefix } = this.#options;
    const { team, platform } = chat;
    const { parent, author } = message;
    const alert = parent && alerting.find(({ posts }) => posts.some((post) => post.message?.id === parent.id));
    const question = Number(/^question:(\d+)$/.exec(alert?.key ?? '')?.[1]) || undefined;
    // A message that was refused for its credential must not get in as a quotation.
    const isQuoted =
      parent !== undefined && !question && parent.text.trim() !== '' && !(await checkOwnersWords(team, parent.text));

    const outcome = await execute(team, {
      id,
      by: { kind: 'owner', ...author },
      async action({ state }): Promise<Prepared | Refusal> {
        const agent = alert?.raised.agent ?? channelAgent ?? state.settings.coordinator;
        if (!agent)
          return refuseWith(
            `This team has no coordinator. Write in an agent's channel, or: ${prefix} config coordinator <agent>`,
          );
        const files: Edits = new Map(
          saved.map(({ name, bytes }) => [
            `${FILES_FOLDER}/${state.next.mail}/${name}`,
            fileOf(team.repo.objects, bytes),
          ]),
        );
        const parts = [
          message.edit === undefined ? message.text : `Correction to an earlier message: ${message.text}`,
          [...files.keys()].map((path) => `Attached: ${path}`).join('\n'),
          isQuoted ? `In reply to:\n${parent.text.slice(0, QUOTE_CHARS).replace(/^/gm, '> ')}` : '',
        ];
        const source = { platform, channel: message.channel, id: message.id };
        return { action: { kind: 'entry', agent, text: parts.filter(Boolean).join('\n\n'), source, question }, files };
      },
    });
    return outcome.kind === 'refused' ? outcome : undefined;
  }
}
