import type { Line, Span } from '../../views/card.ts';
import { withoutKeyTag } from './key-tag.ts';

const LINK = String.raw`https?://[^\s<]*[^\s<.,:;"')\]]`;
const MENTION = '<(?=[@#])|@(?=everyone|here)';

/** Only what Discord would act on, so that `a_b.md`, `1-10` and `#critic` stay as they are. */
const MARKUP = [
  String.raw`[\\*\x60]`,
  String.raw`(?<![\p{L}\p{N}])_|_(?![A-Za-z0-9])`,
  String.raw`~(?=~)|(?<=~)~|\|(?=\|)|(?<=\|)\|`,
  String.raw`(?<=\])\(`,
  String.raw`<(?=/[^>]*:\d|\w*:)`,
  String.raw`(?<=^|\s):(?=[a-z]\w*:)`,
  String.raw`(?<=^ *)(?:#(?=#{0,2}\s)|-(?=#?\s)|>)`,
  String.raw`(?<=^ *\d+)\.(?= )`,
  MENTION,
];

// Discord reads no markup inside a bare link or code, and would show a backslash there.
const LINK_OR_MARKUP = new RegExp(`(${LINK})|${MARKUP.join('|')}`, 'gmu');
const VERBATIM_OR_MENTION = new RegExp(String.raw`(\\.|(\x60+)[^]*?\2|${LINK})|${MENTION}`, 'gu');
const ESCAPE = new RegExp(String.raw`((\x60+)[^]*?\2|${LINK})|\\([^\p{L}\p{N}\s])`, 'gu');

export function escapeText(text: string): string {
  return text.replace(LINK_OR_MARKUP, (match, link?: string) => link ?? `\\${match}`);
}

/** Keeps the formatting, but shows a mention as the characters that it is made of. */
export function escapeMentions(markdown: string): string {
  return markdown.replace(VERBATIM_OR_MENTION, (match, verbatim?: string) => verbatim ?? `\\${match}`);
}

/** One of the bot's own posts, without what was added for Discord's sake. */
export function unescapePost(content: string): string {
  return withoutKeyTag(content).replace(ESCAPE, (_match, verbatim, _fence, escaped) => verbatim ?? escaped);
}

export function renderLine(line: Line): string {
  // Neighbouring strings are escaped as one, since markup can begin in one and end in the next.
  let rendered = '';
  let text = '';
  for (const span of line) {
    if (typeof span === 'string') {
      text += span;
    } else if (span.text.trim() === '') {
      text += span.text;
    } else {
      rendered += escapeText(text) + renderStyled(span);
      text = '';
    }
  }
  return rendered + escapeText(text);
}

function renderStyled(span: Exclude<Span, string>): string {
  switch (span.kind) {
    case 'strong':
      return `**${escapeText(span.text)}**`;
    case 'code':
      if (span.text.includes('``')) return escapeText(span.text);
      return span.text.includes('`') ? `\`\` ${span.text} \`\`` : `\`${span.text}\``;
    case 'link':
      return renderLink(span.text, span.url);
  }
}

function renderLink(text: string, url: string): string {
  if (!/^https?:\/\//.test(url)) return escapeText(text);
  const target = `<${url.replace(/[\s<>]/g, encodeURIComponent)}>`;
  if (text === url) return target;
  // Discord masks no link whose text holds a bracket or another link.
  if (/[[\]\n]|https?:/.test(text)) return `${escapeText(text)} ${target}`;
  return `[${escapeText(text)}](${target})`;
}
