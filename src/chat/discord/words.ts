import { ChatError, type IncomingFile, type Words } from '../port.ts';
import { unescapePost } from './markup.ts';
import { isFromApp, type RawChannel, type RawContent, type RawUser, type RawWords, toPerson } from './payloads.ts';

/** What the gateway has told the bot about the server. */
export interface Directory {
  channel(id: string): RawChannel | undefined;
  roleName(id: string): string | undefined;
}

const DOWNLOAD_TIMEOUT_MS = 60_000;

export function toWords(message: RawWords, directory: Directory): Words {
  const forwarded = message.message_snapshots.map((snapshot) => snapshot.message);
  const quotes = forwarded.map((content) => textOf(content, directory, true).replace(/^(?=.)/gm, '> '));
  return {
    text: [textOf(message, directory, isFromApp(message)), ...quotes].filter(Boolean).join('\n\n'),
    files: [message, ...forwarded].flatMap((content) => content.attachments).map(toFile),
  };
}

/** Replaces Discord's `<…>` codes by what a person sees in their place. */
export function resolveCodes(text: string, users: RawUser[], directory: Directory): string {
  return text
    .replace(/<@!?(\d+)>/g, (_code, id: string) => `@${toPerson(users.find((user) => user.id === id) ?? { id }).name}`)
    .replace(/<@&(\d+)>/g, (_code, id: string) => `@${directory.roleName(id) ?? id}`)
    .replace(/<#(\d+)>/g, (_code, id: string) => `#${directory.channel(id)?.name ?? id}`)
    .replace(/<a?(:\w+:)\d+>/g, '$1')
    .replace(/<(\/[^:<>]+):\d+>/g, '$1')
    .replace(/<t:(\d{1,11})(?::\w)?>/g, (_code, seconds: string) => new Date(Number(seconds) * 1000).toISOString());
}

/** An app's embeds hold its words; a person's are only previews of links. */
function textOf(content: RawContent, directory: Directory, mayBeFromApp: boolean): string {
  const parts = mayBeFromApp
    ? [content.content, ...content.embeds.map((embed) => embed.description ?? '')].map(unescapePost)
    : [content.content];
  const stickers = content.sticker_items.map((sticker) => `(sticker: ${sticker.name})`);
  return resolveCodes([...parts, ...stickers].filter(Boolean).join('\n'), content.mentions, directory);
}

function toFile({ filename, size, url }: RawContent['attachments'][number]): IncomingFile {
  async function download(): Promise<Uint8Array> {
    // The link is signed, so no token goes with it.
    const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS) });
    if (response.ok) return new Uint8Array(await response.arrayBuffer());
    const kind = response.status >= 500 ? 'uncertain' : 'refused';
    throw new ChatError({ kind }, `Discord answered ${response.status} for ${filename}`);
  }
  return { name: filename, sizeBytes: size, download };
}
