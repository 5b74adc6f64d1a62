import { createHash } from 'node:crypto';
import { MessageFlags, RESTJSONErrorCodes, Routes } from 'discord.js';
import { z } from 'zod';
import type { Card } from '../../views/card.ts';
import type { Chat, MessageRef, Post, Reaction } from '../port.ts';
import { type Api, type Log, Refusal, readAnswer, unlessRefused } from './api.ts';
import { clip, escapeText, keyTag } from './markup.ts';
import { discordIds, locate, messageSchema, withId } from './payloads.ts';
import { type Rendered, renderCard } from './render.ts';

const WEBHOOK_NAME = 'turnbot';
const SEARCHED_PAGES = 3;
const PAGE = 100;
const REACTIONS: Record<Reaction, string> = { recorded: '✅', read: '👀' };

const webhookSchema = z.object({ id: z.string(), name: z.string().nullish(), token: z.string().optional() });
type Webhook = z.infer<typeof webhookSchema>;

export function createPosts(api: Api, log: Log): Pick<Chat, 'post' | 'findPost' | 'edit' | 'pin' | 'react'> {
  const webhooks = new Map<string, Webhook>();
  const channelsWithoutWebhook = new Set<string>();

  async function post(post: Post): Promise<MessageRef> {
    const answer = post.sender ? await postAsAgent(post, post.sender) : await postAsBot(post);
    return { channel: post.channel, id: readAnswer(withId, answer).id };
  }

  function postAsBot(post: Post, badge?: string): Promise<unknown> {
    const { body, files } = renderPost(post, badge);
    const nonce = createHash('sha256').update(post.key).digest('hex').slice(0, 25);
    return api.post(Routes.channelMessages(post.channel), { body: { ...body, nonce, enforce_nonce: true }, files });
  }

  async function postAsAgent(post: Post, sender: NonNullable<Post['sender']>): Promise<unknown> {
    const known = webhooks.get(post.channel);
    const webhook = known ?? (await unlessRefused(openWebhook(post.channel)));
    if (!webhook) {
      const answer = await postAsBot(post, `${sender.emoji} **${escapeText(sender.name)}**`);
      if (!channelsWithoutWebhook.has(post.channel)) {
        log(
          `No webhook in Discord channel ${post.channel}, so agents post as the bot. Allow it Manage Webhooks there.`,
        );
      }
      channelsWithoutWebhook.add(post.channel);
      return answer;
    }
    webhooks.set(post.channel, webhook);
    const { body, files } = renderPost(post, sender.emoji);
    try {
      return await api.post(Routes.webhook(webhook.id, webhook.token), {
        auth: false,
        query: new URLSearchParams({ wait: 'true' }),
        body: { ...body, username: allowedName(sender.name) },
        files,
      });
    } catch (error) {
      const isWebhookGone =
        error instanceof Refusal && (error.code === RESTJSONErrorCodes.UnknownWebhook || error.status === 401);
      if (!known || !isWebhookGone) throw error;
      webhooks.delete(post.channel);
      return postAsAgent(post, sender);
    }
  }

  /** Buttons work only on a webhook that this application owns, and Discord shows a bot the token of no other app's. */
  async function openWebhook(channel: string): Promise<Webhook> {
    const route = Routes.channelWebhooks(channel);
    const listed = readAnswer(z.array(webhookSchema), await api.get(route));
    const own = listed.find((webhook) => webhook.name === WEBHOOK_NAME && webhook.token);
    return own ?? readAnswer(webhookSchema, await api.post(route, { body: { name: WEBHOOK_NAME } }));
  }

  async function findPost({ channel, key }: Post): Promise<MessageRef | undefined> {
    const tag = keyTag(key);
    const query = new URLSearchParams({ limit: String(PAGE) });
    for (let page = 0; page < SEARCHED_PAGES; page++) {
      const messages = readAnswer(z.array(messageSchema), await api.get(Routes.channelMessages(channel), { query }));
      const found = messages.find(
        (message) => (message.webhook_id || message.author?.bot) && message.content.endsWith(tag),
      );
      if (found) return { channel, id: found.id };
      const oldest = messages[PAGE - 1];
      if (!oldest) break;
      query.set('before', oldest.id);
    }
    return undefined;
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

  return { post, findPost, edit, pin, react };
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

/** Discord reserves some names. A middle dot gets them through, still readable. */
function allowedName(name: string): string {
  const dotted = name.replace(/discord|clyde|^(?:everyone|here)$/gi, (word) => `${word[0]}·${word.slice(1)}`);
  return clip(dotted, 80);
}
