import { stripVTControlCharacters, styleText } from 'node:util';
import type { Card, Span } from '../../views/card.ts';

/** One entry of the transcript. Text stays in the third column, so it cannot pose as a sender or a button. */
export interface Entry {
  /** `#channel`, or a word in brackets for what belongs to no channel. */
  place: string;
  rows: Row[];
}

export interface Row {
  /** The sender, or what kind of row this is. */
  label: string;
  text: string;
}

export interface Layout {
  placeWidth: number;
  labelWidth: number;
  hasColour: boolean;
  /** Absent where lines are not wrapped. */
  columns?: number;
}

const GAP = '   ';
const NARROWEST_TEXT = 30;
/** Control characters, line separators, and the marks that reorder text. */
const UNSAFE = /(?![\n\t])[\p{Cc}\p{Zl}\p{Zp}\u202A-\u202E\u2066-\u2069]/gu;

function harmless(text: string): string {
  return stripVTControlCharacters(text).replace(/\r\n?/g, '\n').replace(UNSAFE, '\uFFFD');
}

export function oneLine(text: string): string {
  return harmless(text).replace(/\s+/g, ' ').trim();
}

export function cardText(card: Card): string {
  const lines = card.lines.map((line) => line.map(spanText).join(''));
  return [...lines, card.body ?? ''].join('\n').trim();
}

function spanText(span: Span): string {
  if (typeof span === 'string') return span;
  return span.kind === 'link' && span.url !== span.text ? `${span.text} <${span.url}>` : span.text;
}

export function renderEntry({ place, rows }: Entry, layout: Layout): string {
  const paint = (style: 'cyan' | 'bold' | 'dim', text: string): string =>
    layout.hasColour ? styleText(style, text, { validateStream: false }) : text;
  const placeCell = oneLine(place).padEnd(layout.placeWidth);

  const printed = rows.map(({ label, text }, index) => {
    const labelCell = oneLine(label).padEnd(layout.labelWidth);
    const cells =
      index === 0
        ? [paint('cyan', placeCell), paint('bold', labelCell)]
        : [' '.repeat(placeCell.length), paint('dim', labelCell)];
    const indent = placeCell.length + labelCell.length + 2 * GAP.length;
    const lines = wrap(harmless(text).trim(), (layout.columns ?? 0) - indent);
    return [...cells, lines.join(`\n${' '.repeat(indent)}`)].join(GAP);
  });
  return `${printed.join('\n')}\n`;
}

/** A word that is longer than the width stays whole, so that a path or a link can be copied. */
function wrap(text: string, width: number): string[] {
  const lines = text.split('\n');
  if (width < NARROWEST_TEXT) return lines;
  const piece = new RegExp(`.{1,${width - 1}}(?: |$)|[^ ]+ ?`, 'gu');
  return lines.flatMap((line) => line.match(piece) ?? ['']).map((line) => line.trimEnd());
}
