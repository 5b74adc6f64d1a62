import type { WebClient } from '@slack/web-api';
import type { Message } from '../port.ts';
import { unless } from './api.ts';
import { messagePage, type SlackMessage } from './payloads.ts';
import type { Reader } from './reader.ts';

/**
 * No call lists new replies to old messages, or edits, so this many messages before the cursor are looked at again.
 * It is the most that one call returns, and Slack allows about 50 calls a minute.
 */
const LOOK_BACK = 999;

/** Sixteen digits are more than a float holds exactly. */
function microseconds(ts: string): bigint {
  const [seconds = '0', fraction = ''] = ts.split('.');
  return BigInt(seconds + fraction.padEnd(6, '0').slice(0, 6));
}

function compare(a: string, b: string): number {
  return Number(microseconds(a) - microseconds(b));
}

function latest(messages: SlackMessage[], floor: string): string {
  const times = messages.flatMap(({ ts, latest_reply, edited }) => [ts, latest_reply ?? ts, edited?.ts ?? ts]);
  return times.reduce((a, b) => (compare(a, b) >= 0 ? a : b), floor);
}

/** A channel's messages, newest first and without thread replies. A page may be short before the end. */
export async function* channelPages(client: WebClient, channel: string, limit: number): AsyncGenerator<SlackMessage[]> {
  for await (const page of client.paginate('conversations.history', { channel, limit, include_all_metadata: true })) {
    yield messagePage.parse(page).messages;
  }
}

async function readChannel(client: WebClient, channel: string, after: string | undefined): Promise<SlackMessage[]> {
  const messages: SlackMessage[] = [];
  let older = 0;
  for await (const page of channelPages(client, channel, LOOK_BACK)) {
    messages.push(...page);
    older += page.filter(({ ts }) => after === undefined || compare(ts, after) <= 0).length;
    if (older >= LOOK_BACK) break;
  }
  return messages;
}

async function readReplies(client: WebClient, channel: string, ts: string): Promise<SlackMessage[]> {
  const replies: SlackMessage[] = [];
  for await (const page of client.paginate('conversations.replies', { channel, ts })) {
    replies.push(...messagePage.parse(page).messages.filter((message) => message.ts !== ts));
  }
  return replies;
}

export async function readHistory(
  { client, reader }: { client: WebClient; reader: Reader },
  channel: string,
  after: string | undefined,
): Promise<{ messages: Message[]; cursor: string }> {
  const top = await readChannel(client, channel, after);
  const horizon = latest(top, after ?? '0');
  if (after === undefined) return { messages: [], cursor: horizon };

  const isNew = (ts: string | undefined): ts is string => ts !== undefined && compare(ts, after) > 0;
  // By time, because a broadcast reply is both in the channel and in its thread.
  const found = new Map(top.map((message) => [message.ts, message]));
  for (const parent of top.filter((message) => isNew(message.latest_reply))) {
    const replies = await unless(['thread_not_found'], readReplies(client, channel, parent.ts));
    for (const reply of replies ?? []) {
      // A later reply would move the cursor past channel messages that this pass has not seen.
      if (compare(reply.ts, horizon) <= 0) found.set(reply.ts, reply);
    }
  }

  const messages: Message[] = [];
  for (const raw of found.values()) {
    const parent = found.get(raw.thread_ts ?? '');
    const editedAt = raw.edited?.ts;
    let message: Message | undefined;
    if (isNew(raw.ts)) message = await reader.message(channel, raw, parent);
    else if (isNew(editedAt)) message = await reader.edit(channel, raw, editedAt, parent);
    if (message) messages.push(message);
  }
  messages.sort((a, b) => compare(a.cursor, b.cursor));
  return { messages, cursor: latest([...found.values()], after) };
}
