import { firstAbove, MASK, type Page } from '../added-text.ts';

export interface Span {
  start: number;
  end: number;
}

export const NOT_A_QUOTE = '<!-- not a quote -->';
const MARKER = /<!--\s*not[ -]a[ -]quot(?:e|ation)\s*-->/gi;

/** The marks that may close each opening mark. Writers mix straight and curly ones. */
const CLOSERS: Record<string, string> = { '"': '"”', '“': '”"', '„': '”“"', '«': '»', '»': '«' };
const MARK_OR_BREAK = /["“”„«»]|\n(?:[ \t>]*\n)+/g;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;
const MAX_PARAGRAPHS = 10;

const BLOCK_QUOTE = /^[ \t]*(?:(?:[-*+]|\d+[.)]) +)?>.*(?:\n(?:[ \t]*>.*|(?![ \t]*(?:[-*+#\uFFFC]|\d+[.)] |$)).+))*/gm;
const ATTRIBUTION_LINE = /\n[ \t>*_]*(?:—|–|―|--?|~)[^\n]{1,120}$/;
const ATTRIBUTION_TAIL =
  /(?<=[.!?…"”»][*_]*\s)\s*(?:(?:—|–|--)\s*[*_]*\p{Lu}[^.!?]{1,80}|\([^()]{1,120}\)\.?)\s*$|\([^()]{0,80}\d[^()]{0,20}\)\.?\s*$/u;

function opens(prose: string, at: number): boolean {
  const mark = prose.charAt(at);
  if (!(mark in CLOSERS)) return false;
  if (mark === '„') return true;
  // 12" is a size, and only the French put a space inside their marks.
  const isAfterWord = /[\p{L}\p{N}.,!?]/u.test(prose.charAt(at - 1));
  return !isAfterWord && (mark === '«' || /\S/.test(prose.charAt(at + 1)));
}

function closes(prose: string, at: number, opener: number): boolean {
  if (!CLOSERS[prose.charAt(opener)]?.includes(prose.charAt(at))) return false;
  const looksOpening = /[\s([]/.test(prose.charAt(at - 1)) && WORD_CHARACTER.test(prose.charAt(at + 1));
  return !looksOpening;
}

/** The outermost pairs of quotation marks. A mark that is never closed quotes nothing and hides nothing. */
function markedSpans(prose: string): Span[] {
  const spans: Span[] = [];
  let open: number[] = [];
  let breaks = 0;
  let paragraphStart = 0;
  for (const { 0: found, index: at } of prose.matchAll(MARK_OR_BREAK)) {
    const opener = open.at(-1);
    if (found.startsWith('\n')) {
      breaks += 1;
      paragraphStart = at + found.length;
      if (breaks > MAX_PARAGRAPHS) open = [];
      continue;
    }
    const isReopened = opener !== undefined && breaks === 1 && at === paragraphStart && prose[opener] === found;
    if (opener !== undefined && closes(prose, at, opener)) {
      open.pop();
      while ((spans.at(-1)?.start ?? -1) > opener) spans.pop();
      spans.push({ start: opener, end: at + 1 });
    } else if (!isReopened && opens(prose, at)) {
      if (breaks > 0) open = [];
      open.push(at);
    }
    breaks = 0;
  }
  return spans;
}

/** The paragraphs of a block quote without its attribution, or its marked quotations if it is mostly those. */
function blockSpans(block: string): Span[] {
  if (/^[^>]*>\s*\[!\w+\]/.test(block)) return [];
  const isDialogue = /^[^>]*>\s*[—–-]/.test(block);
  const body = isDialogue ? block : block.replace(ATTRIBUTION_LINE, '');
  const marked = markedSpans(body);
  if (marked.reduce((sum, span) => sum + span.end - span.start, 0) * 2 > body.length) return marked;
  const start = body.indexOf('>');
  return [...body.slice(start).matchAll(/[^\s>].*(?:\n[ \t>]*[^\s>].*)*/g)].map(({ 0: paragraph, index }) => ({
    start: start + index,
    end: start + index + (isDialogue ? paragraph : paragraph.replace(ATTRIBUTION_TAIL, '')).length,
  }));
}

/** What each marker covers: on a line of its own above a paragraph, that paragraph, otherwise the point where it stands. */
function exemptions(text: string): Span[] {
  const nextParagraph = /[ \t]*\n\s*.+(?:\n[ \t]*\S.*)*/y;
  return [...text.matchAll(MARKER)].map(({ 0: marker, index }) => {
    const lead = text.slice(Math.max(0, index - 20), index);
    const end = index + marker.length;
    nextParagraph.lastIndex = end;
    const endsParagraph = /\S[ \t]*\n[ \t]*$/.test(lead) && /^[ \t]*\n[ \t]*\n/.test(text.slice(end, end + 20));
    const isAbove = /(?:^|\n)[ \t]*$/.test(lead) && !endsParagraph && nextParagraph.test(text);
    if (isAbove) return { start: index, end: nextParagraph.lastIndex };
    return { start: index - (/[\s.,;:!?)*_]*$/.exec(lead)?.[0].length ?? 0) - 1, end };
  });
}

/** Where a page quotes, in order. */
export function quotedSpans({ text, prose }: Page): Span[] {
  const inBlocks: Span[] = [];
  const outsideBlocks = prose.replace(BLOCK_QUOTE, (block: string, at: number) => {
    const isExempt = text.slice(at, at + block.length).search(MARKER) !== -1;
    for (const span of isExempt ? [] : blockSpans(block)) inBlocks.push({ start: at + span.start, end: at + span.end });
    return MASK.repeat(block.length);
  });
  const exempt = exemptions(text);
  const exemptEnds = exempt.map((span) => span.end);
  return [...inBlocks, ...markedSpans(outsideBlocks)]
    .filter((span) => prose.slice(span.start, span.end).replaceAll(MASK, '').search(WORD_CHARACTER) !== -1)
    .filter((span) => (exempt[firstAbove(exemptEnds, span.start)]?.start ?? Infinity) >= span.end)
    .sort((a, b) => a.start - b.start);
}
