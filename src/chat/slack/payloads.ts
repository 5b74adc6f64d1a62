import { z } from 'zod';

const text = z.string().optional();

const slackFile = z.object({
  id: text,
  name: z.string().nullish(),
  title: z.string().nullish(),
  size: z.number().optional(),
  mode: text,
  url_private: text,
  url_private_download: text,
});

const attachment = z.object({
  is_share: z.boolean().optional(),
  is_msg_unfurl: z.boolean().optional(),
  author_name: text,
  text,
  files: z.array(slackFile).optional(),
});

export const slackWords = z.object({
  text,
  files: z.array(slackFile).optional(),
  attachments: z.array(attachment).optional(),
});

const slackMessage = slackWords.extend({
  ts: z.string(),
  subtype: text,
  user: text,
  user_profile: z.object({ display_name: text, real_name: text }).optional(),
  bot_id: z.string().nullish(),
  app_id: z.string().nullish(),
  thread_ts: text,
  latest_reply: text,
  edited: z.object({ ts: z.string() }).optional(),
  metadata: z.object({ event_payload: z.object({ key: z.unknown().optional() }).optional() }).optional(),
});

export const messageEvent = slackMessage.extend({
  channel: z.string(),
  message: slackMessage.optional(),
  previous_message: slackWords.optional(),
});

export const messagePage = z.object({ messages: z.array(slackMessage).default([]) });

export type SlackFile = z.infer<typeof slackFile>;
export type SlackWords = z.infer<typeof slackWords>;
export type SlackMessage = z.infer<typeof slackMessage>;
