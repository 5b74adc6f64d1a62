import { createHash } from 'node:crypto';
import { addedSpots, type Page, type Spot } from '../added-text.ts';
import type { ChangedText, Finding } from '../finding.ts';
import { Corpus } from './corpus.ts';
import { NOT_A_QUOTE, quotedSpans } from './spans.ts';
import { plainText, toWords, type Words } from './words.ts';

interface Part extends Words {
  text: string;
}

interface Quotation extends Spot {
  text: string;
  /** What stands between its omissions. */
  parts: Part[];
}

/** Shorter ones are mostly terms, titles and irony. */
const MIN_WORDS = 4;
const SHOWN_WORDS = 40;
const SHOWN_CHARS = 400;
const SUBJECT_CHARS = 120;

/** An ellipsis, a paragraph break, or the writer's own words in brackets, with the word that they alter. */
const OMISSION = /…|\.(?: ?\.){2,}|\n[ \t>]*\n|(?<!\p{L})\p{L}*\[[^[\]]{0,80}\]\p{L}*/u;
const LINK = /\[([^[\]]*)\](?:\((?:[^()\n]|\([^()\n]*\))*\)|\[(?!\^)[^[\]\n]*\])/g;

function findQuotations(page: Page): Quotation[] {
  return quotedSpans(page).flatMap(({ start, end }) => {
    const written = page.text.slice(start, end).replace(/<!--(?:(?!<!--)[\s\S])*?-->/g, '');
    const text = plainText(written.replace(LINK, '$1'));
    const parts = text
      .split(OMISSION)
      .map((part) => ({ text: part, ...toWords(part) }))
      .filter((part) => part.hashes.length > 0);
    if (parts.reduce((sum, part) => sum + part.hashes.length, 0) < MIN_WORDS) return [];
    return [{ key: parts.map((part) => part.hashes.join()).join(), start, end, text, parts }];
  });
}

function shown(text: string): string {
  const line = text
    .slice(0, 2 * SHOWN_CHARS)
    .replace(/\s*\n[\s>]*|\s+/g, ' ')
    .replace(/^[\s"“„«»]+|[\s"“”«»*_[(]+$/g, '');
  return line.length > SHOWN_CHARS ? `${line.slice(0, SHOWN_CHARS).trimEnd()}…` : line;
}

function subjectOf(quotation: Quotation): string {
  const words = (quotation.text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join(' ');
  if (words.length <= SUBJECT_CHARS) return words;
  return `${words.slice(0, SUBJECT_CHARS)}… ${createHash('sha256').update(words).digest('hex').slice(0, 12)}`;
}

function explain(quotation: Quotation, corpus: Corpus): string {
  const { parts } = quotation;
  const part = parts.length === 1 ? parts[0] : parts.find((each) => !corpus.has([each.hashes]));
  if (!part) {
    return `"${shown(quotation.text)}" joins passages that no source has in this order. Quote them separately.`;
  }
  const nearest = corpus.nearest(part.hashes);
  const length = part.hashes.length;
  // Of a long quotation, both sides are shown around the first difference.
  const from = Math.max(0, Math.min((nearest?.differsAt ?? 0) - SHOWN_WORDS / 2, length - SHOWN_WORDS));
  const to = Math.min(length, from + SHOWN_WORDS);
  const passage = nearest && corpus.passage(nearest.at + from, nearest.at + to + 1);
  if (!passage) {
    return `"${shown(quotation.text)}" is not in the sources, and nothing there is close. Quote a source word for word.`;
  }
  const quoted = length > SHOWN_WORDS ? part.text.slice(part.offsets[from], part.offsets[to]) : quotation.text;
  const place = `${passage.path}:${passage.line}`;
  return `"${shown(quoted)}" is not in the sources. The nearest passage is in ${place}: "${shown(passage.text)}"`;
}

/** False when `checkQuotes` would find nothing whatever the sources say, so that they need not be read. */
export function hasQuotations(files: ChangedText[]): boolean {
  return addedSpots(files, findQuotations).length > 0;
}

/** Finds added quotations that no source has word for word. */
export function checkQuotes(sources: { path: string; text: string }[], files: ChangedText[]): Finding[] {
  const quotations = addedSpots(files, findQuotations);
  if (quotations.length === 0) return [];
  const corpus = new Corpus(sources);
  return quotations
    .filter((quotation) => !corpus.has(quotation.parts.map((part) => part.hashes)))
    .map((quotation) => ({
      gate: 'quotes',
      path: quotation.path,
      line: quotation.line,
      subject: subjectOf(quotation),
      message: `${explain(quotation, corpus)} If it quotes nobody, put ${NOT_A_QUOTE} right after it, on the same line.`,
    }));
}
