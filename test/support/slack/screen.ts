import type { SeenPost } from '../chat-driver.ts';
import { textOf } from './limits.ts';
import { type Block, type Stored, USERS, type Wire, type Workspace } from './workspace.ts';

/** What Slack's apps do to typed text before they send it. */
export function typed(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function mention(id: string | undefined): string {
  return `@${USERS.find((user) => user.id === id)?.name ?? id}`;
}

function readMrkdwn(mrkdwn: string): string {
  return mrkdwn
    .replace(/```\n?([\s\S]+?)\n?```|`([^`\n]+)`|(?<!\w)([*_~])(\S(?:[^\n]*?\S)??)\3(?!\w)/g, '$1$2$4')
    .replace(/<@(\w+)>/g, (_whole, id: string) => mention(id))
    .replace(/<(?:[^<>|]+\|)?([^<>]+)>/g, '$1')
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

function readBlock(block: Block): string {
  if (block.type === 'user') return mention(block.user_id);
  if (block.elements) return block.elements.map(readBlock).join('');
  return typeof block.text === 'object' && block.text.type === 'mrkdwn' ? readMrkdwn(block.text.text) : textOf(block);
}

function mentionsIn(mrkdwn: string, linksNames: boolean): string[] {
  const pattern = linksNames ? /<[@!]([\w^]+)|(?<!\w)@(here|channel|everyone)\b/g : /<[@!]([\w^]+)/g;
  return [...mrkdwn.matchAll(pattern)].map((match) => match[1] ?? match[2] ?? '');
}

function blockMentions(block: Block): string[] {
  if (block.type === 'markdown') return mentionsIn(textOf(block), true);
  if (typeof block.text === 'object' && block.text.type === 'mrkdwn') {
    return mentionsIn(block.text.text, !block.text.verbatim);
  }
  const named = block.user_id ?? block.range;
  return named ? [named] : (block.elements ?? []).flatMap(blockMentions);
}

export function notifiedBy({ text, blocks = [] }: Pick<Wire, 'text' | 'blocks'>, linksNames = false): string[] {
  const names = [...mentionsIn(text, linksNames), ...blocks.flatMap(blockMentions)];
  return [...new Set(names.map((name) => (name === 'channel' ? 'everyone' : name)))];
}

function buttonsOf(wire: Wire): Block[] {
  return (wire.blocks ?? []).flatMap((block) => (block.type === 'actions' ? (block.elements ?? []) : []));
}

/** Each post's buttons as they were when it was seen. A phone that has missed an edit still offers them. */
export const buttonsAsSeen = new WeakMap<string[], Block[]>();

export function see(workspace: Workspace, { wire, post, isPinned = false }: Stored): SeenPost {
  const buttons = buttonsOf(wire).map(textOf);
  buttonsAsSeen.set(buttons, buttonsOf(wire));
  const blocks = (wire.blocks ?? []).filter((block) => block.type !== 'actions');
  return {
    id: wire.ts,
    sender: wire.username ?? 'turnbot',
    text: wire.blocks?.length ? blocks.map(readBlock).join('\n') : readMrkdwn(wire.text),
    notified: post?.notified ?? [],
    buttons,
    files: (post?.fileIds ?? []).flatMap((id) => workspace.files.get(id) ?? []),
    isPinned,
    edits: post?.edits ?? 0,
  };
}
