import { MessageReferenceType, MessageType, Routes } from 'discord.js';
import type { Message } from '../port.ts';
import { type Api, readAnswer, unlessRefused } from './api.ts';
import {
  channelSchema,
  idInThread,
  isFromApp,
  type RawChannel,
  type RawMessage,
  threadParent,
  toPerson,
  wordsSchema,
} from './payloads.ts';
import { type Directory, toWords } from './words.ts';

/** Undefined for whatever is not a person's words. Live traffic and history share this one filter. */
export type ReadMessage = (raw: RawMessage, place?: RawChannel) => Promise<Message | undefined>;

const SPOKEN_TYPES = [MessageType.Default, MessageType.Reply];

export function createMessageReader(api: Api, directory: Directory): ReadMessage {
  async function placeOf(id: string): Promise<RawChannel | undefined> {
    const cached = directory.channel(id);
    if (cached) return cached;
    return readAnswer(channelSchema.optional(), await unlessRefused(api.get(Routes.channel(id))));
  }

  async function fetchText(channel: string, id: string): Promise<string | undefined> {
    const answer = await unlessRefused(api.get(Routes.channelMessage(channel, id)));
    return answer === undefined ? undefined : toWords(readAnswer(wordsSchema, answer), directory).text;
  }

  async function repliedTo(raw: RawMessage): Promise<Message['parent']> {
    const id = raw.message_reference?.message_id;
    if (!id || raw.message_reference?.type !== MessageReferenceType.Default) return undefined;
    if (raw.referenced_message) return { id, text: toWords(raw.referenced_message, directory).text };
    return { id, text: (await fetchText(raw.channel_id, id)) ?? '' };
  }

  return async (raw, knownPlace) => {
    const { author } = raw;
    if (!author || author.system || isFromApp(raw) || !SPOKEN_TYPES.includes(raw.type)) return undefined;
    const words = toWords(raw, directory);
    if (words.text === '' && words.files.length === 0) return undefined;

    const message = { ...words, author: toPerson(author), cursor: raw.id };
    const reply = await repliedTo(raw);
    const place = knownPlace ?? (await placeOf(raw.channel_id));
    const channel = threadParent(place);
    if (!channel) return { ...message, channel: raw.channel_id, id: raw.id, ...(reply && { parent: reply }) };

    // A thread has the id of the message that it was started from.
    const thread = raw.channel_id;
    const opening = (await fetchText(channel, thread)) ?? place?.name;
    const text = [opening, reply?.text].filter(Boolean).join('\n\n');
    return { ...message, channel, id: idInThread(thread, raw.id), parent: { id: thread, text } };
  };
}
