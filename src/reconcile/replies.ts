import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { ChatError, type Message } from '../chat/port.ts';
import { retryDelayMs } from '../rules/back-off.ts';
import type { Entries } from './entries.ts';
import type { TeamChat } from './team-chat.ts';

/** Cursors are decimal numbers, too long for floating point. */
function isLater(cursor: string, than: string): boolean {
  const padded = (text: string): string => text.replace(/^\d*/, (whole) => whole.padStart(30, '0'));
  return padded(cursor) > padded(than);
}

/** Sees to it that every message in a team's channels is handled, whether it is heard live or found in history. */
export class Replies {
  readonly #chat: TeamChat;
  readonly #entries: Entries;
  readonly #isShared: () => boolean;
  readonly #queue = new PQueue({ concurrency: 1 });
  /** A live message moves its channel's cursor only when nothing before it can have been missed. */
  readonly #caughtUp = new Set<string>();
  readonly #reading = new Set<string>();
  #gaps = 0;

  /** While `isShared`, some messages may go to another bot. */
  constructor(chat: TeamChat, entries: Entries, isShared: () => boolean) {
    this.#chat = chat;
    this.#entries = entries;
    this.#isShared = isShared;
  }

  idle(): Promise<void> {
    return this.#queue.onIdle();
  }

  hear(message: Message): void {
    if (this.#isShared()) this.#caughtUp.delete(message.channel);
    const handling = this.#handle(message, this.#caughtUp.has(message.channel));
    this.#chat.inBackground('Could not record a reply', handling);
  }

  /** Events may have been missed. */
  readAgain(): void {
    this.#gaps += 1;
    this.#caughtUp.clear();
    this.catchUp();
  }

  catchUp(): void {
    for (const channel of this.#chat.channels.ids) {
      if (this.#reading.has(channel) || !this.#isBehind(channel)) continue;
      this.#reading.add(channel);
      const reading = this.#readUntilCaughtUp(channel).finally(() => this.#reading.delete(channel));
      this.#chat.inBackground("Could not read a channel's history", reading);
    }
  }

  #isBehind(channel: string): boolean {
    const { connection, channels } = this.#chat;
    return connection.isUp && !this.#caughtUp.has(channel) && channels.ids.includes(channel);
  }

  async #readUntilCaughtUp(channel: string): Promise<void> {
    const { channels, lease, log } = this.#chat;
    for (let failures = 0; this.#isBehind(channel); ) {
      try {
        await this.#read(channel);
      } catch (error) {
        lease.lost.throwIfAborted();
        if (error instanceof ChatError && error.fault.kind === 'channel-gone') await channels.restore(channel);
        else log("Could not read a channel's history yet", error);
        await sleep(retryDelayMs(++failures), undefined, { signal: lease.lost });
      }
    }
  }

  async #read(channel: string): Promise<void> {
    const { connection, ledger, outbox } = this.#chat;
    const gapsBefore = this.#gaps;
    const { messages, cursor } = await connection.background.add(() =>
      outbox.retrying(() => connection.chat.history(channel, ledger.cursors[channel])),
    );
    const handling = messages.map((message) => this.#handle(message, true));
    await Promise.all([...handling, this.#queue.add(async () => this.#moveCursor(channel, cursor))]);
    if (gapsBefore === this.#gaps) this.#caughtUp.add(channel);
  }

  #handle(message: Message, movesCursor: boolean): Promise<void> {
    return this.#queue.add(async () => {
      await this.#takePatiently(message);
      if (movesCursor) this.#moveCursor(message.channel, message.cursor);
    });
  }

  #moveCursor(channel: string, cursor: string): void {
    const { ledger, lease } = this.#chat;
    const known = ledger.cursors[channel];
    if (lease.lost.aborted || (known !== undefined && !isLater(cursor, known))) return;
    ledger.cursors[channel] = cursor;
    lease.touch(known === undefined);
  }

  /** No owner's word is dropped: it waits for as long as the remote or the disk is away. */
  #takePatiently(message: Message): Promise<void> {
    const { faults, lost } = this.#chat.lease;
    return faults.untilItWorks('reply', () => this.#entries.take(message), lost);
  }
}
