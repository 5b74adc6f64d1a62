import type { SeenPost } from '../chat-driver.ts';
import type { MessageBody, Stored, World } from './world.ts';

/** Discord's inline markup, in the order in which its client tries it. */
const TOKENS = new RegExp(
  [
    String.raw`\\(?<escaped>[^0-9A-Za-z\s])`,
    '```(?:\\w*\\n)?(?<block>[^]+?)\\n?```',
    '`` ?(?<wide>[^]+?) ?``',
    '`(?<code>[^`]+)`',
    String.raw`\[(?<label>[^\]\n]+)\]\(<?https?://[^\s>]+?>?\)`,
    String.raw`<(?<quiet>https?://[^\s>]+)>`,
    String.raw`(?<url>https?://[^\s<]*[^\s<.,:;"')\]])`,
    String.raw`(?<mark>\*\*|__|~~|\|\||\*(?=\S))(?<inner>(?:\\[^]|[^\\])+?)\k<mark>`,
    String.raw`_(?<slanted>(?:\\[^]|[^\\_])+?)_\b`,
    String.raw`<@!?(?<user>\d+)>`,
    '^(?:#{1,3}|-#|>|>>>) ',
  ].join('|'),
  'gm',
);

function readable(markup: string, world: World): string {
  let text = '';
  let end = 0;
  for (const match of markup.matchAll(TOKENS)) {
    const { escaped, block, wide, code, quiet, url, label, inner, slanted, user } = match.groups ?? {};
    text += markup.slice(end, match.index);
    text += escaped ?? block ?? wide ?? code ?? quiet ?? url ?? '';
    const nested = label ?? inner ?? slanted;
    if (nested) text += readable(nested, world);
    if (user) text += `@${world.user(user).global_name ?? world.user(user).username}`;
    end = match.index + match[0].length;
  }
  return text + markup.slice(end);
}

/** A backslash does not stop a notification: only `allowed_mentions` does. */
export function notifiedBy({ content = '', allowed_mentions: allowed }: MessageBody, isWebhook: boolean): string[] {
  const parse = allowed ? (allowed.parse ?? []) : ['users', ...(isWebhook ? [] : ['everyone'])];
  const users = [...content.matchAll(/<@!?(\d+)>/g)].map(([, id = '']) => id);
  const crowds = [...content.matchAll(/@(everyone|here)/g)].map(([, name = '']) => name);
  return [
    ...new Set(users.filter((id) => parse.includes('users') || allowed?.users?.includes(id))),
    ...new Set(parse.includes('everyone') ? crowds : []),
  ];
}

/** Each post's buttons as they were when it was seen. A phone that has missed an edit still offers them. */
export const buttonsAsSeen = new WeakMap<string[], { label?: string; custom_id?: string }[]>();

/** An agent's leading emoji stands in for an avatar, and so is no part of the text. */
export function toSeen({ wire, files, notified, edits }: Stored, world: World): SeenPost {
  const visible = wire.content.replace(/[\u2061-\u2064]/g, '');
  const content = wire.webhook_id ? visible.replace(/^\p{Extended_Pictographic}\S*\s/u, '') : visible;
  const embeds = wire.flags & 4 ? [] : wire.embeds.map((embed) => embed.description ?? '');
  const parts = [content.trim(), ...embeds].filter(Boolean);
  const components = wire.components.flatMap((row) => row.components ?? []);
  const buttons = components.map((button) => button.label ?? '');
  buttonsAsSeen.set(buttons, components);
  return {
    id: wire.id,
    sender: wire.author.username,
    text: parts.map((part) => readable(part, world)).join('\n'),
    notified: wire.flags & 4096 ? [] : notified,
    buttons,
    files,
    isPinned: wire.pinned,
    edits,
  };
}
