import { createHash } from 'node:crypto';
import { MessageFlags, Routes } from 'discord.js';
import type { Card } from '../../views/card.ts';
import type { Assure, Chat, Found, Log, MessageRef, Post, Reaction } from '../port.ts';
import { type Api, readAnswer } from './api.ts';
import { channelPages } from './history.ts';
import { keyTag } from './key-tag.ts';
import { escapeText } from './markup.ts';
import { discordIds, isFromApp, locate, withId } from './payloads.ts';
import { type Rendered, renderCard } from './render.ts';
import { createWebhooks } from './webhooks.ts';

const RECENT_MESSAGES = 300;
const REACTIONS: Record<Reaction, string> = { recorded: '✅', read: '👀' };

export function createPosts(api: Api, log: Log): Pick<Chat, 'post' | 'findPosts' | 'edit' | 'pin' | 'react'> {
  const postUnderName = createWebhooks(api);
  const channelsWithoutWebhook = new Set<string>();

  async function post(post: Post, assure?: Assure): Promise<MessageRef> {
    const id = post.sender ? await postAsAgent(post, post.sender, assure) : await postAsBot(post, assure);
    return { channel: post.channel, id };
  }

  async function postAsBot(post: Post, assure?: Assure, badge?: string): Promise<string> {
    const { body, files } = renderPost(post, badge);
    const nonce = createHash('sha256').update(post.key).digest('hex').slice(0, 25);
    const request = { body: { ...body, nonce, enforce_nonce: true }, files };
    return readAnswer(withId, await api.post(Routes.channelMessages(post.channel), request, assure)).id;
  }

  async function postAsAgent(
    post: Post,
    { name, emoji }: NonNullable<Post['sender']>,
    assure?: Assure,
  ): Promise<string> {
    const { channel } = post;
    const byWebhook = await postUnderName(channel, name, renderPost(post, emoji), assure);
    if (byWebhook) return byWebhook;
    const byBot = await postAsBot(post, assure, `${emoji} **${escapeText(name)}**`);
    if (!channelsWithoutWebhook.has(channel)) {
      log(`No webhook in Discord channel ${channel}, so agents post as the bot. Allow it Manage Webhooks there.`);
    }
    channelsWithoutWebhook.add(channel);
    return byBot;
  }

  async function findPosts(channel: string, posts: Post[]): Promise<Found> {
    const tags = posts.map(({ key }) => ({ key, tag: keyTag(key) }));
    const found: Found = new Map();
    let seen = 0;
    for await (const page of channelPages(api, channel)) {
      for (const { id, content } of page.filter(isFromApp)) {
        const sought = tags.find(({ tag }) => content.endsWith(tag));
        if (sought) found.set(sought.key, { channel, id });
      }
      seen += page.length;
      if (found.size === posts.length || seen >= RECENT_MESSAGES) break;
    }
    return found;
  }

  async function edit(message: MessageRef, card: Card): Promise<void> {
    const { body, files } = renderCard(card);
    await api.patch(Routes.channelMessage(...locate(message)), { body: { ...body, flags: previewFlag(body) }, files });
  }

  async function pin(message: MessageRef): Promise<void> {
    await api.put(Routes.channelMessagesPin(...locate(message)));
  }

  async function react(message: MessageRef, reaction: Reaction): Promise<void> {
    await api.put(Routes.channelMessageOwnReaction(...locate(message), REACTIONS[reaction]));
  }

  return { post, findPosts, edit, pin, react };
}

function renderPost(post: Post, badge: string | undefined): Rendered & { body: { flags: number } } {
  const mentions = discordIds(post.mentions ?? []);
  const { body, files } = renderCard(post.card, { badge, mentions, tag: keyTag(post.key) });
  // A server may be set to notify for every message, and only an alert should reach a phone.
  const silence = mentions.length > 0 ? 0 : MessageFlags.SuppressNotifications;
  return { body: { ...body, flags: silence | previewFlag(body) }, files };
}

/** The flag that stops link previews would hide the post's own embed too. */
function previewFlag(body: Rendered['body']): number {
  return body.embeds.length > 0 ? 0 : MessageFlags.SuppressEmbeds;
}
