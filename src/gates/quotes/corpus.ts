import { firstAbove, lineFinder } from '../added-text.ts';
import { plainText, toWords } from './words.ts';

interface Source {
  path: string;
  text: string;
  offsets: Int32Array;
  lineAt?: (offset: number) => number;
}

/** The positions of all runs of one length, grouped by their hash and ascending within a group. */
interface RunIndex {
  shift: number;
  groupStarts: Int32Array;
  positions: Int32Array;
}

const LONGEST_RUN = 3;
/** Bounds the search for a nearest passage, which only words a finding and never decides one. */
const MAX_CANDIDATES = 250;

function hashRun(words: Int32Array, at: number, length: number): number {
  let hash = 0;
  for (let step = 0; step < length; step++) {
    hash = Math.imul((hash ^ (hash >>> 15)) + (words[at + step] ?? 0), 0x9e3779b1);
  }
  return hash;
}

function indexRuns(words: Int32Array, length: number): RunIndex {
  const shift = Math.min(24, Math.clz32(words.length) + 2);
  const groupStarts = new Int32Array(2 ** (32 - shift) + 1);
  const groups = words.map((_, at) => hashRun(words, at, length) >>> shift);
  for (let at = 0; at < groups.length; at++) {
    const group = groups[at] ?? 0;
    groupStarts[group] = (groupStarts[group] ?? 0) + 1;
  }
  for (let group = 1; group < groupStarts.length; group++) {
    groupStarts[group] = (groupStarts[group] ?? 0) + (groupStarts[group - 1] ?? 0);
  }
  const positions = new Int32Array(words.length);
  for (let at = groups.length - 1; at >= 0; at--) {
    const group = groups[at] ?? 0;
    const slot = (groupStarts[group] ?? 0) - 1;
    groupStarts[group] = slot;
    positions[slot] = at;
  }
  return { shift, groupStarts, positions };
}

/** All sources as one row of words, with a 0 after each. A position is an index into that row. */
export class Corpus {
  readonly #sources: Source[] = [];
  readonly #sourceStarts: number[] = [];
  readonly #words: Int32Array;
  readonly #indexes = new Map<number, RunIndex>();

  constructor(sources: { path: string; text: string }[]) {
    let total = 0;
    const rows = sources.map((source) => {
      const text = plainText(source.text);
      const { hashes, offsets } = toWords(text);
      this.#sources.push({ path: source.path, text, offsets });
      this.#sourceStarts.push(total);
      total += hashes.length + 1;
      return hashes;
    });
    this.#words = new Int32Array(total);
    for (const [number, row] of rows.entries()) this.#words.set(row, this.#sourceStarts[number]);
  }

  /** Whether one source has all the parts, in this order. */
  has(parts: Int32Array[]): boolean {
    let from = 0;
    for (;;) {
      let first: number | undefined;
      let end = from;
      for (const part of parts) {
        const at = this.#find(part, end);
        if (at === undefined) return false;
        first ??= at;
        end = at + part.length;
      }
      from = this.#sourceStarts[this.#sourceAt(end - 1)] ?? 0;
      if ((first ?? from) >= from) return true;
    }
  }

  /** Where the passage most like `part` begins, and the first word of `part` that differs from it. */
  nearest(part: Int32Array): { at: number; differsAt: number } | undefined {
    let best = { at: 0, score: 0 };
    // One wrong word among four or more leaves a pair intact.
    const shortest = part.length > LONGEST_RUN ? 2 : 1;
    for (let length = Math.min(LONGEST_RUN, part.length); length >= shortest && best.score <= part.length; length--) {
      let left = MAX_CANDIDATES;
      for (const { skip, positions } of this.#runsOf(part, length)) {
        for (const position of positions.subarray(0, left)) {
          if (this.#words[position] !== part[skip]) continue;
          const score = this.#likeness(part, position - skip);
          if (score > best.score) best = { at: position - skip, score };
        }
        left -= positions.length;
        if (left <= 0 || best.score >= 2 * (part.length - 1)) break;
      }
    }
    if (best.score * 3 < part.length * 2) return undefined;
    // The best fit may be that of the words after an added or missing one.
    const at = [best.at, best.at - 1, best.at + 1].find((start) => this.#words[start] === part[0]) ?? best.at;
    return { at, differsAt: part.findIndex((word, step) => this.#words[at + step] !== word) };
  }

  /** The source's own wording of the words from `from` up to `to`, within the source that has most of them. */
  passage(from: number, to: number): { path: string; line: number; text: string } | undefined {
    const number = this.#sourceAt((from + to) >> 1);
    const source = this.#sources[number];
    if (!source) return undefined;
    const first = this.#sourceStarts[number] ?? 0;
    const start = source.offsets[Math.max(0, from - first)] ?? 0;
    source.lineAt ??= lineFinder(source.text);
    return {
      path: source.path,
      line: source.lineAt(start),
      text: source.text.slice(start, source.offsets[to - first]),
    };
  }

  #sourceAt(position: number): number {
    return Math.max(0, firstAbove(this.#sourceStarts, position) - 1);
  }

  /** For each run of `length` words in `part`, where it may stand; the rarest run first. */
  #runsOf(part: Int32Array, length: number): { skip: number; positions: Int32Array }[] {
    const index = this.#indexes.get(length) ?? indexRuns(this.#words, length);
    this.#indexes.set(length, index);
    const runs = [];
    for (let skip = 0; skip + length <= part.length; skip++) {
      const group = hashRun(part, skip, length) >>> index.shift;
      runs.push({ skip, positions: index.positions.subarray(index.groupStarts[group], index.groupStarts[group + 1]) });
    }
    return runs.sort((a, b) => a.positions.length - b.positions.length);
  }

  #find(part: Int32Array, from: number): number | undefined {
    const [rarest] = this.#runsOf(part, Math.min(LONGEST_RUN, part.length));
    if (!rarest) return undefined;
    const { skip, positions } = rarest;
    for (let slot = firstAbove(positions, from + skip - 1); slot < positions.length; slot++) {
      const at = (positions[slot] ?? 0) - skip;
      let same = 0;
      while (same < part.length && this.#words[at + same] === part[same]) same++;
      if (same === part.length) return at;
    }
    return undefined;
  }

  /** Two points for a word in its place, one for a word that an added or missing word has shifted. */
  #likeness(part: Int32Array, at: number): number {
    const words = this.#words;
    let score = 0;
    for (let step = 0; step < part.length; step++) {
      const word = part[step];
      const here = at + step;
      if (words[here] === word) score += 2;
      else if (words[here - 1] === word || words[here + 1] === word || words[here + 2] === word) score += 1;
    }
    return score;
  }
}
