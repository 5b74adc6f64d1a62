import { ChannelType } from 'discord.js';
import { z } from 'zod';
import type { MessageRef, Person } from '../port.ts';

export const withId = z.object({ id: z.string() });

export const userSchema = z.object({
  id: z.string(),
  username: z.string().optional(),
  global_name: z.string().nullish(),
  bot: z.boolean().optional(),
  system: z.boolean().optional(),
});

export const channelSchema = z.object({
  id: z.string(),
  type: z.number().default(ChannelType.GuildText),
  name: z.string().nullish(),
  guild_id: z.string().optional(),
  parent_id: z.string().nullish(),
  last_message_id: z.string().nullish(),
  permission_overwrites: z
    .array(z.object({ id: z.string(), allow: z.coerce.bigint().default(0n), deny: z.coerce.bigint().default(0n) }))
    .optional(),
  thread_metadata: z.object({ archive_timestamp: z.string().optional() }).optional(),
});

const contentSchema = z.object({
  content: z.string().default(''),
  mentions: z.array(userSchema).default([]),
  attachments: z.array(z.object({ filename: z.string(), size: z.number().default(0), url: z.string() })).default([]),
  embeds: z.array(z.object({ description: z.string().optional() })).default([]),
  sticker_items: z.array(z.object({ name: z.string() })).default([]),
  author: userSchema.optional(),
  webhook_id: z.string().nullish(),
});

export const wordsSchema = contentSchema.extend({
  message_snapshots: z.array(z.object({ message: contentSchema })).default([]),
});

export const messageSchema = wordsSchema.extend({
  id: z.string(),
  type: z.number().default(0),
  channel_id: z.string(),
  guild_id: z.string().optional(),
  edited_timestamp: z.string().nullish(),
  message_reference: z.object({ type: z.number().default(0), message_id: z.string().optional() }).nullish(),
  referenced_message: wordsSchema.nullish(),
});

export type RawUser = z.infer<typeof userSchema>;
export type RawChannel = z.infer<typeof channelSchema>;
export type RawContent = z.infer<typeof contentSchema>;
export type RawWords = z.infer<typeof wordsSchema>;
export type RawMessage = z.infer<typeof messageSchema>;

const THREAD_TYPES = [ChannelType.PublicThread, ChannelType.PrivateThread, ChannelType.AnnouncementThread];

/** The channel that a thread belongs to. Undefined for anything else, whose `parent_id` is a category. */
export function threadParent(channel: RawChannel | undefined): string | undefined {
  if (!channel || !THREAD_TYPES.includes(channel.type)) return undefined;
  return channel.parent_id ?? undefined;
}

export function isFromApp({ webhook_id, author }: RawContent): boolean {
  return Boolean(webhook_id || author?.bot);
}

/** In milliseconds, so that an edit has one name however many digits its time is written with. */
export function editedAt({ edited_timestamp }: RawMessage): number | undefined {
  return edited_timestamp ? Date.parse(edited_timestamp) : undefined;
}

export function toPerson(user: RawUser): Person {
  return { id: user.id, name: user.global_name ?? user.username ?? user.id };
}

export function discordIds(ids: string[]): string[] {
  return [...new Set(ids)].filter((id) => /^\d+$/.test(id));
}

/** A thread is a channel of its own to Discord, so the id of a message in one also names the thread. */
export function idInThread(thread: string, message: string): string {
  return `${thread}-${message}`;
}

/** The channel and message ids by which Discord knows a message. */
export function locate(message: MessageRef): [channel: string, message: string] {
  const [thread, id] = message.id.split('-');
  return thread && id ? [thread, id] : [message.channel, message.id];
}
