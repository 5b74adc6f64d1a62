import { ChannelType, Routes, SnowflakeUtil } from 'discord.js';
import { z } from 'zod';
import type { Chat, Message } from '../port.ts';
import { type Api, readAnswer, unlessRefused } from './api.ts';
import type { Identity } from './guild.ts';
import type { ReadMessage } from './messages.ts';
import { channelSchema, editedAt, isFromApp, messageSchema, type RawChannel, type RawMessage } from './payloads.ts';

const PAGE = 100;
/** No call lists edits, so this many messages before the cursor are looked at again, in a channel and in each thread. */
const LOOK_BACK = 100;

const threadList = z
  .object({ threads: z.array(channelSchema).default([]), has_more: z.boolean().default(false) })
  .default({ threads: [], has_more: false });

/**
 * Written `<id>`, or `<id>.<time>` when a person's edit came after that message. Ids grow with time across a whole
 * server, so one cursor serves a channel and all its threads.
 */
interface Cursor {
  id: bigint;
  editedAt: number;
}

interface Found {
  raw: RawMessage;
  place: RawChannel;
}

/** A channel's or a thread's messages, newest first. */
export async function* channelPages(api: Api, channel: string): AsyncGenerator<RawMessage[]> {
  const query = new URLSearchParams({ limit: String(PAGE) });
  for (;;) {
    const page = readAnswer(z.array(messageSchema), await api.get(Routes.channelMessages(channel), { query }));
    yield page;
    const oldest = page[PAGE - 1];
    if (!oldest) return;
    query.set('before', oldest.id);
  }
}

export function createHistory(api: Api, identity: () => Identity, readMessage: ReadMessage): Chat['history'] {
  async function readPlace(place: RawChannel, since: Cursor | undefined): Promise<Found[]> {
    const found: Found[] = [];
    let older = 0;
    for await (const page of channelPages(api, place.id)) {
      found.push(...page.map((raw) => ({ raw, place })));
      older += page.filter((raw) => !since || BigInt(raw.id) <= since.id).length;
      if (older >= LOOK_BACK) break;
    }
    return found;
  }

  /** Active threads are listed first: one that is archived meanwhile then shows up in the second list. */
  async function threadsOpenSince(channel: string, since: Cursor): Promise<RawChannel[]> {
    const active = await unlessRefused(api.get(Routes.guildActiveThreads(identity().guildId)));
    const threads = readAnswer(threadList, active).threads.filter((thread) => thread.parent_id === channel);
    const query = new URLSearchParams({ limit: String(PAGE) });
    for (;;) {
      const answer = await unlessRefused(api.get(Routes.channelThreads(channel, 'public'), { query }));
      const archived = readAnswer(threadList, answer);
      threads.push(...archived.threads.filter((thread) => wasOpenSince(thread, since)));
      const oldest = archived.threads.at(-1);
      if (!archived.has_more || !oldest || !wasOpenSince(oldest, since)) break;
      query.set('before', archivedAt(oldest));
    }
    return [...new Map(threads.map((thread) => [thread.id, thread])).values()];
  }

  async function messageSince(since: Cursor, { raw, place }: Found): Promise<Message | undefined> {
    if (BigInt(raw.id) > since.id) return readMessage(raw, place);
    const edit = editedAt(raw);
    if (edit === undefined || edit < timeOf(since) || edit <= since.editedAt) return undefined;
    const message = await readMessage(raw, place);
    return message && { ...message, edit: String(edit) };
  }

  return async (channel, after) => {
    const since = after === undefined ? undefined : readCursor(after);
    const found = await readPlace({ id: channel, type: ChannelType.GuildText }, since);
    const start = since ?? advance(readCursor(channel), found);
    for (const thread of await threadsOpenSince(channel, start)) {
      found.push(...((await unlessRefused(readPlace(thread, since))) ?? []));
    }
    const cursor = writeCursor(advance(start, found));
    if (!since) return { messages: [], cursor };

    const messages: Message[] = [];
    for (const one of found.sort((a, b) => Number(BigInt(a.raw.id) - BigInt(b.raw.id)))) {
      const message = await messageSince(since, one);
      if (message) messages.push(message);
    }
    return { messages, cursor };
  };
}

function archivedAt(thread: RawChannel): string {
  return thread.thread_metadata?.archive_timestamp ?? '';
}

function wasOpenSince(thread: RawChannel, since: Cursor): boolean {
  return BigInt(thread.last_message_id ?? 0) > since.id || Date.parse(archivedAt(thread)) >= timeOf(since);
}

function readCursor(text: string): Cursor {
  const [id = '0', time = '0'] = text.split('.');
  return { id: BigInt(id), editedAt: Number(time) };
}

function writeCursor(cursor: Cursor): string {
  return cursor.editedAt < timeOf(cursor) ? String(cursor.id) : `${cursor.id}.${cursor.editedAt}`;
}

function timeOf({ id }: Cursor): number {
  return SnowflakeUtil.timestampFrom(id);
}

/** The bot's own edits are left out, or each change of the board would have to be saved. */
function advance(from: Cursor, found: Found[]): Cursor {
  const cursor = { ...from };
  for (const { raw } of found) {
    if (BigInt(raw.id) > cursor.id) cursor.id = BigInt(raw.id);
    if (!isFromApp(raw)) cursor.editedAt = Math.max(cursor.editedAt, editedAt(raw) ?? 0);
  }
  return cursor;
}
