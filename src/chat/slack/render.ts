import type { ActionsBlock, KnownBlock, PlainTextElement, RichTextBlock, RichTextElement } from '@slack/web-api';
import { type Button, type Card, type Line, lineText, type Span } from '../../views/card.ts';
import { clip } from '../split.ts';
import { slackUsers } from './people.ts';
import { cut, escapeText, toSections } from './to-mrkdwn.ts';

export const MAX_CHARS = 3500;

/** Above this Slack splits a post that has no blocks, and refuses an edit. Its manual has said both characters and bytes. */
const SHORT_TEXT_BYTES = 4000;
/** A UTF-16 unit takes up to three bytes. */
const ALWAYS_SHORT_CHARS = Math.floor(SHORT_TEXT_BYTES / 3);
const LONG_TEXT_CHARS = 40_000;
const MARKUP = /[*_~`]|:[\w+-]+:|^>/m;

export interface Rendered {
  text: string;
  blocks?: KnownBlock[];
}

export function label(text: string, maxChars: number): PlainTextElement {
  return { type: 'plain_text', text: clip(text, maxChars), emoji: false };
}

/** Any other target, such as `!channel`, would make the link a mention. */
function isWebAddress(url: string): boolean {
  return /^https?:\/\/[^\s|]+$/.test(url);
}

function spanMrkdwn(span: Span): string {
  if (typeof span === 'string') return escapeText(span);
  const text = escapeText(span.text);
  if (text === '') return '';
  if (span.kind === 'link') return isWebAddress(span.url) ? `<${escapeText(span.url)}|${text}>` : text;
  return span.kind === 'strong' ? `*${text}*` : `\`${text}\``;
}

/** mrkdwn has no escape for its own signs, and formats only whole words on one line. */
function fitsMrkdwn(line: Line): boolean {
  if (MARKUP.test(lineText(line))) return false;
  return line.every((span, index) => {
    if (typeof span === 'string') return true;
    const neighbours = lineText(line.slice(0, index)).slice(-1) + lineText(line.slice(index + 1)).slice(0, 1);
    return !/[\p{L}\p{N}]/u.test(neighbours) && !/^\s|\n|\s$/.test(span.text);
  });
}

function spanElement(span: Span): RichTextElement {
  if (typeof span === 'string') return { type: 'text', text: span };
  if (span.kind !== 'link') {
    return { type: 'text', text: span.text, style: span.kind === 'strong' ? { bold: true } : { code: true } };
  }
  return isWebAddress(span.url) ? { type: 'link', text: span.text, url: span.url } : spanElement(span.text);
}

function linesBlock(lines: Line[], users: string[]): RichTextBlock[] {
  const mentions = users.flatMap((id): RichTextElement[] => [{ type: 'user', user_id: id }, spanElement(' ')]);
  const spans = lines.flatMap((line, index) => (index === 0 ? line : ['\n', ...line]));
  const elements = [...mentions, ...spans.filter((span) => lineText([span]) !== '').map(spanElement)];
  return elements.length === 0 ? [] : [{ type: 'rich_text', elements: [{ type: 'rich_text_section', elements }] }];
}

function buttonsBlock(buttons: Button[]): ActionsBlock[] {
  const elements = buttons.map(({ label: text, action, style }) => {
    return { type: 'button' as const, text: label(text, 75), action_id: action, style };
  });
  return elements.length === 0 ? [] : [{ type: 'actions', elements }];
}

function sectionBlock(text: string): KnownBlock {
  // Without `verbatim`, Slack turns a bare @here into a mention.
  return { type: 'section', text: { type: 'mrkdwn', text, verbatim: true }, expand: true };
}

function isShort(text: string): boolean {
  return Buffer.byteLength(text) <= SHORT_TEXT_BYTES;
}

function shorten(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${cut(text, maxChars - 1)[0]}…`;
}

/** `text` carries the whole message even beside blocks, because it is what a phone's notification shows. */
export function renderPost(card: Card, mentions: string[] = []): Rendered {
  const users = slackUsers(mentions);
  const sections = toSections(card.body ?? '');
  const buttons = card.buttons ?? [];
  const lines = card.lines.map((line) => line.map(spanMrkdwn).join(''));
  const lead = users.map((id) => `<@${id}> `).join('');
  const whole = lead + [...lines, ...sections].join('\n');
  // Slack refuses a message without text.
  const text = whole.trim() === '' ? escapeText(card.files?.[0]?.name ?? '…') : shorten(whole, LONG_TEXT_CHARS);
  const isPlain = sections.length === 0 && buttons.length === 0 && card.lines.every(fitsMrkdwn);
  if (isPlain && isShort(text)) return { text };
  return { text, blocks: [...linesBlock(card.lines, users), ...sections.map(sectionBlock), ...buttonsBlock(buttons)] };
}

/** An edit reaches no phone, so its `text` may be shortened; the blocks then hold all of it. */
export function renderEdit(card: Card): Required<Rendered> {
  const { text, blocks = [] } = renderPost(card);
  return { text: isShort(text) ? text : shorten(text, ALWAYS_SHORT_CHARS), blocks };
}
