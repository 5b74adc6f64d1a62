import type { ChangedText } from './finding.ts';

/** Stands in for each character that is not prose, so that offsets and line numbers stay true. */
export const MASK = '\uFFFC';

export interface Page {
  /** The file in NFC with LF line ends. */
  text: string;
  /** `text` with code, front matter, link targets and HTML tags masked. */
  prose: string;
}

/** Something a gate found on a page. Two spots with the same key say the same thing. */
export interface Spot {
  key: string;
  start: number;
  end: number;
}

export type Added<T> = T & { path: string; line: number };

const FRONT_MATTER = /^---[ \t]*\n(?=[\w#"'])[\s\S]*?\n(?:---|\.\.\.)[ \t]*(?=\n|$)/;
const FENCE = /^[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?!.*`)|~{3,})(.*)/;
const HOLDS_INDENTED_PROSE = /^ {0,3}(?:[-*+]\s|\d+[.)]\s|\[\^[^\]]+\]:)/;
const INLINE_MARKUP = new RegExp(
  [
    /(?<![`\\])(`+)(?!`)(?:[^\n]|\n(?![ \t]*\n)){1,2000}?(?<!`)\1(?!`)/,
    /<!--(?:(?!<!--)[\s\S])*?-->/,
    /<(?:pre|code|script|style)\b(?:(?!<(?:pre|code|script|style)\b)[\s\S])*?<\/(?:pre|code|script|style)>/,
    /<\/?[a-z][a-z\d-]*(?:\s(?:"[^"<]*"|'[^'<]*'|[^<>"']){0,2000})?\/?>/,
    /(?<=\])\((?:[^()\n]|\([^()\n]*\)){0,2000}\)/,
    /(?<=\])\[[^[\]\n]*\]|\[\^[^[\]\n]*\]/,
    /^ {0,3}\[[^^\]\n][^\]\n]*\]:[ \t]*\S+(?:\s+["'(].*["')])?[ \t]*$/,
    /\{(?:[#.:%{]|[\w-]+=)[^{}\n]*\}/,
    /\b(?:https?:\/\/|www\.)[^\s<>"”»]+/,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
  'gim',
);
const CONTEXT_CHARS = 60;

function mask(text: string): string {
  return text.replace(/[^\n]+/g, (line) => MASK.repeat(line.length));
}

function maskCodeBlocks(text: string, isMarkdown: boolean): string {
  let fence: string | undefined;
  let mayStartCode = true;
  let isInList = false;
  const lines = text.split('\n').map((line) => {
    const [, marks, rest] = FENCE.exec(line) ?? [];
    if (fence !== undefined) {
      if (marks?.startsWith(fence) && !rest?.trim()) fence = undefined;
      return mask(line);
    }
    if (line.trim() === '') {
      mayStartCode = true;
      return line;
    }
    if (isMarkdown && mayStartCode && !isInList && /^(?: {4}|\t)/.test(line)) return mask(line);
    isInList = HOLDS_INDENTED_PROSE.test(line) || (isInList && (!mayStartCode || /^\s/.test(line)));
    mayStartCode = line.startsWith('#');
    fence = marks;
    return fence === undefined ? line : mask(line);
  });
  return lines.join('\n');
}

function readPage(path: string, raw: string): Page {
  const text = raw
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .normalize('NFC');
  const blocks = maskCodeBlocks(text.replace(FRONT_MATTER, mask), /\.(?:md|markdown)$/i.test(path));
  return { text, prose: blocks.replace(INLINE_MARKUP, mask) };
}

/** Gives the line of an offset, counted from 1. */
export function lineFinder(text: string): (offset: number) => number {
  const starts = [0];
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return (offset) => firstAbove(starts, offset);
}

/** The index of the first value above `limit` in an ascending list, or the list's length. */
export function firstAbove(sorted: ArrayLike<number>, limit: number): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) > limit) high = middle;
    else low = middle + 1;
  }
  return low;
}

interface Located<T> {
  spot: Added<T>;
  /** Ways to recognise the spot in another version, surest first. */
  likenesses: string[];
}

function locate<T extends Spot>(path: string, raw: string, find: (page: Page) => T[]): Located<T>[] {
  const page = readPage(path, raw);
  const lineAt = lineFinder(page.text);
  return find(page).map((spot) => {
    const left = page.text.slice(Math.max(0, spot.start - CONTEXT_CHARS), spot.start).match(/[\p{L}\p{N}]+/gu) ?? [];
    const right = page.text.slice(spot.end, spot.end + CONTEXT_CHARS).match(/[\p{L}\p{N}]+/gu) ?? [];
    const contexts = [
      `${path}\0${left.slice(-3)}\0${right.slice(0, 3)}`,
      right.slice(0, 3),
      left.slice(-3),
      right[0],
      left.at(-1),
      path,
      '',
    ];
    return {
      spot: { ...spot, path, line: lineAt(spot.start) },
      likenesses: contexts.map((context) => `${spot.key}\0${context}`),
    };
  });
}

/**
 * The spots that the work added. Each old spot excuses one new spot with the same key, wherever it went,
 * so rewrapping, editing around it and moving it to another file add nothing, while a further copy does.
 * The words around a spot only decide which of several copies is the new one.
 */
export function addedSpots<T extends Spot>(files: ChangedText[], find: (page: Page) => T[]): Added<T>[] {
  let fresh = files.flatMap((file) => locate(file.path, file.after, find));
  if (fresh.length === 0) return [];
  let old = files.flatMap((file) => locate(file.path, file.before, find));
  const rounds = old[0]?.likenesses.length ?? 0;
  for (let round = 0; round < rounds; round++) {
    const unpaired = new Map<string | undefined, Located<T>[]>();
    for (const each of old) {
      const alike = unpaired.get(each.likenesses[round]) ?? [];
      alike.push(each);
      unpaired.set(each.likenesses[round], alike);
    }
    fresh = fresh.filter((each) => unpaired.get(each.likenesses[round])?.pop() === undefined);
    old = [...unpaired.values()].flat();
  }
  return fresh.map((each) => each.spot);
}
