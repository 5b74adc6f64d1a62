import { RESTJSONErrorCodes, Routes } from 'discord.js';
import { z } from 'zod';
import type { Assure } from '../port.ts';
import { clip } from '../split.ts';
import { type Api, Refusal, readAnswer, unlessRefused } from './api.ts';
import { withId } from './payloads.ts';
import type { Rendered } from './render.ts';

const WEBHOOK_NAME = 'turnbot';

const webhookSchema = z.object({ id: z.string(), name: z.string().nullish(), token: z.string().optional() });
type Webhook = z.infer<typeof webhookSchema>;

/** Resolves with the post's id, or with nothing where the bot may not have a webhook. */
type PostUnderName = (channel: string, name: string, post: Rendered, assure?: Assure) => Promise<string | undefined>;

/** Only a webhook can post under another name than the bot's. Each channel gets one. */
export function createWebhooks(api: Api): PostUnderName {
  const webhooks = new Map<string, Webhook>();

  /** Buttons work only on a webhook that this application owns, and Discord shows a bot the token of no other app's. */
  async function open(channel: string): Promise<Webhook> {
    const route = Routes.channelWebhooks(channel);
    const listed = readAnswer(z.array(webhookSchema), await api.get(route));
    const own = listed.find((webhook) => webhook.name === WEBHOOK_NAME && webhook.token);
    return own ?? readAnswer(webhookSchema, await api.post(route, { body: { name: WEBHOOK_NAME } }));
  }

  return async function postUnderName(channel, name, post, assure): Promise<string | undefined> {
    const known = webhooks.get(channel);
    const webhook = known ?? (await unlessRefused(open(channel)));
    if (!webhook) return undefined;
    webhooks.set(channel, webhook);
    const request = {
      auth: false,
      query: new URLSearchParams({ wait: 'true', with_components: 'true' }),
      body: { ...post.body, username: allowedName(name) },
      files: post.files,
    };
    try {
      return readAnswer(withId, await api.post(Routes.webhook(webhook.id, webhook.token), request, assure)).id;
    } catch (error) {
      if (!known || !isWebhookGone(error)) throw error;
      webhooks.delete(channel);
      return postUnderName(channel, name, post, assure);
    }
  };
}

function isWebhookGone(error: unknown): boolean {
  return error instanceof Refusal && (error.code === RESTJSONErrorCodes.UnknownWebhook || error.status === 401);
}

/** Discord reserves some names. A middle dot gets them through, still readable. */
function allowedName(name: string): string {
  const dotted = name.replace(/discord|clyde|^(?:everyone|here)$/gi, (word) => `${word[0]}·${word.slice(1)}`);
  return clip(dotted, 80);
}
