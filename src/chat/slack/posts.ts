import type { WebClient } from '@slack/web-api';
import { ChatError, type Found, type Log, type MessageRef, type Post } from '../port.ts';
import { isTemporary } from './api.ts';
import { iconName } from './emoji.ts';
import type { Files } from './files.ts';
import { channelPages } from './history.ts';
import { renderPost } from './render.ts';

const RECENT_MESSAGES = 200;

interface Parts {
  client: WebClient;
  files: Files;
  log: Log;
}

/** The message is out by now, so no fault may say that nothing happened. `findPosts` finishes the job. */
async function attachFiles({ files, log }: Parts, post: Post): Promise<void> {
  try {
    await files.upload(post.channel, post.card.files ?? []);
  } catch (cause) {
    if (isTemporary(cause)) throw new ChatError({ kind: 'uncertain' }, 'Could not upload a file to Slack', { cause });
    log('Slack refused the files of a post', cause);
  }
}

export async function sendPost(parts: Parts, post: Post): Promise<MessageRef> {
  const { channel, sender } = post;
  const message = {
    ...renderPost(post.card, post.mentions),
    channel,
    metadata: { event_type: 'turnbot_post', event_payload: { key: post.key } },
    unfurl_links: false,
    unfurl_media: false,
  };
  const { ts } = await parts.client.chat.postMessage(
    sender ? { ...message, username: sender.name, icon_emoji: iconName(sender.emoji) } : message,
  );
  if (ts === undefined) throw new ChatError({ kind: 'uncertain' }, 'Slack did not confirm a post');
  await attachFiles(parts, post);
  return { channel, id: ts };
}

export async function findPosts(parts: Parts, channel: string, posts: Post[]): Promise<Found> {
  const sought = new Map<unknown, Post>(posts.map((post) => [post.key, post]));
  const found: Found = new Map();
  const laterFiles = new Set<unknown>();
  let seen = 0;
  for await (const page of channelPages(parts.client, channel, RECENT_MESSAGES)) {
    for (const message of page) {
      const post = sought.get(message.metadata?.event_payload?.key);
      if (post && !found.has(post.key)) {
        const files = post.card.files?.filter((file) => !laterFiles.has(file.name));
        await attachFiles(parts, { ...post, channel, card: { ...post.card, files } });
        found.set(post.key, { channel, id: message.ts });
      }
      for (const file of message.files ?? []) laterFiles.add(file.title ?? file.name);
    }
    seen += page.length;
    if (found.size === posts.length || seen >= RECENT_MESSAGES) break;
  }
  return found;
}
