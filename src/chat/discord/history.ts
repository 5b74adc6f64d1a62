import { ChannelType, Routes, SnowflakeUtil } from 'discord.js';
import { z } from 'zod';
import type { Chat, Message } from '../port.ts';
import { type Api, readAnswer, unlessRefused } from './api.ts';
import type { Identity } from './guild.ts';
import type { ReadMessage } from './messages.ts';
import { channelSchema, messageSchema, type RawChannel, type RawMessage } from './payloads.ts';

const PAGE = 100;
const threadList = z
  .object({ threads: z.array(channelSchema).default([]), has_more: z.boolean().default(false) })
  .default({ threads: [], has_more: false });

/** Ids grow with time across a whole server, so one cursor serves a channel and all its threads. */
export function createHistory(api: Api, identity: () => Identity, readMessage: ReadMessage): Chat['history'] {
  async function page(channel: string, query: Record<string, string>): Promise<RawMessage[]> {
    const answer = await api.get(Routes.channelMessages(channel), { query: new URLSearchParams(query) });
    return readAnswer(z.array(messageSchema), answer);
  }

  async function messagesAfter(channel: string, after: string): Promise<RawMessage[]> {
    const messages = await page(channel, { after, limit: String(PAGE) });
    if (messages.length < PAGE) return messages;
    return [
      ...messages,
      ...(await messagesAfter(
        channel,
        newest(
          after,
          messages.map((message) => message.id),
        ),
      )),
    ];
  }

  /** Active threads are listed first: one that is archived meanwhile then shows up in the second list. */
  async function threadsSince(channel: string, after: string): Promise<RawChannel[]> {
    const active = await unlessRefused(api.get(Routes.guildActiveThreads(identity().guildId)));
    const threads = readAnswer(threadList, active).threads.filter((thread) => thread.parent_id === channel);
    const query = new URLSearchParams({ limit: String(PAGE) });
    for (;;) {
      const answer = await unlessRefused(api.get(Routes.channelThreads(channel, 'public'), { query }));
      const archived = readAnswer(threadList, answer);
      threads.push(...archived.threads);
      const oldest = archived.threads.at(-1)?.thread_metadata?.archive_timestamp;
      if (!archived.has_more || !oldest || Date.parse(oldest) < SnowflakeUtil.timestampFrom(after)) break;
      query.set('before', oldest);
    }
    const unique = new Map(threads.map((thread) => [thread.id, thread]));
    return [...unique.values()].filter(
      (thread) => !thread.last_message_id || compare(thread.last_message_id, after) > 0,
    );
  }

  async function presentCursor(channel: string): Promise<string> {
    const last = (await page(channel, { limit: '1' }))[0]?.id ?? channel;
    const threads = await threadsSince(channel, last);
    return newest(
      last,
      threads.map((thread) => thread.last_message_id ?? thread.id),
    );
  }

  return async (channel, after) => {
    if (after === undefined) return { messages: [], cursor: await presentCursor(channel) };
    const own: RawChannel = { id: channel, type: ChannelType.GuildText };
    const found = (await messagesAfter(channel, after)).map((raw) => ({ raw, place: own }));
    for (const place of await threadsSince(channel, after)) {
      for (const raw of (await unlessRefused(messagesAfter(place.id, after))) ?? []) found.push({ raw, place });
    }
    found.sort((one, other) => compare(one.raw.id, other.raw.id));

    const messages: Message[] = [];
    for (const { raw, place } of found) {
      const message = await readMessage(raw, place);
      if (message) messages.push(message);
    }
    return { messages, cursor: found.at(-1)?.raw.id ?? after };
  };
}

function compare(one: string, other: string): number {
  return Number(BigInt(one) - BigInt(other));
}

function newest(first: string, others: string[]): string {
  return others.reduce((one, other) => (compare(one, other) > 0 ? one : other), first);
}
