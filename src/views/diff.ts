import { diffLines, diffWordsWithSpace, structuredPatch } from 'diff';

export interface TextChange {
  path: string;
  /** Absent for a file that is not text. */
  texts?: { before: string; after: string };
}

const PATIENCE = { timeout: 300 };
const CONTEXT_CHARS = 50;

export function isProse(path: string): boolean {
  return /\.(md|markdown|txt|rst|adoc|tex|typ|org)$/i.test(path);
}

function ellipsised(kept: string, isFirst: boolean, isLast: boolean): string {
  if (kept.length <= 2 * CONTEXT_CHARS) return kept;
  const head = isFirst ? '' : kept.slice(0, CONTEXT_CHARS).replace(/\S*$/, '');
  const tail = isLast ? '' : kept.slice(-CONTEXT_CHARS).replace(/^\S*/, '');
  return `${head}…${isFirst || isLast ? '' : '\n…'}${tail}`;
}

function byWord(before: string, after: string): string {
  const parts = diffWordsWithSpace(before, after, PATIENCE) ?? diffLines(before, after, PATIENCE);
  if (!parts) return `{+${after}+}`;
  const marked = parts.map(({ added, removed, value }, index) => {
    if (added) return `{+${value}+}`;
    return removed ? `[-${value}-]` : ellipsised(value, index === 0, index === parts.length - 1);
  });
  return marked.join('');
}

function byLine(before: string, after: string): string {
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, ...PATIENCE });
  const lines = patch?.hunks.map((hunk) => hunk.lines.filter((line) => !line.startsWith('\\')).join('\n'));
  return lines?.join('\n…\n') ?? after.replace(/^/gm, '+');
}

/** Prose by word, as `[-old-]{+new+}`, and the rest by line. */
export function diffText(changes: TextChange[], isByWord: (path: string) => boolean = isProse): string {
  const files = changes.map(({ path, texts }) => {
    if (!texts) return `${path} (not text)`;
    return `${path}\n${(isByWord(path) ? byWord : byLine)(texts.before, texts.after).trimEnd()}`;
  });
  return files.join('\n\n');
}

export interface Amount {
  added: number;
  removed: number;
}

/** Counts words in prose and lines elsewhere. Pieces are compared as a bag, so that moving text counts as nothing. */
export function amountOf({ path, texts }: TextChange): Amount {
  const piecesOf = (text = ''): string[] => text.match(isProse(path) ? /\S+/g : /^.+$/gm) ?? [];
  const balance = new Map<string, number>();
  for (const piece of piecesOf(texts?.after)) balance.set(piece, (balance.get(piece) ?? 0) + 1);
  for (const piece of piecesOf(texts?.before)) balance.set(piece, (balance.get(piece) ?? 0) - 1);
  const amount = { added: 0, removed: 0 };
  for (const count of balance.values()) amount[count > 0 ? 'added' : 'removed'] += Math.abs(count);
  return amount;
}
