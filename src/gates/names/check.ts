import { type Added, addedSpots, MASK, type Page, type Spot } from '../added-text.ts';
import type { ChangedText, Finding } from '../finding.ts';
import { type NamesList, parseNamesList } from './list.ts';
import { indexSpellings, type NearMiss, nearMisses, type Slip, type Spellings } from './near-miss.ts';

interface Suspect extends Spot {
  word: string;
  misses: NearMiss[];
  /** False where any word would have a capital: in a heading, in capitals, or at the start of a sentence. */
  isMidSentence: boolean;
  neighbours: string[];
}

/** Citation keys, handles, file names and addresses are written without diacritics on purpose. */
const CAPITALISED =
  /(?<![\p{L}\p{M}\p{N}@#\\]|[\p{L}\p{N}][._])\p{Lu}[\p{L}\p{M}]+(?![\p{L}\p{M}@]|\.[a-z]{2}|_[\p{L}\p{N}])/gu;
const LOWER_CASE = /(?<=\s)\p{Ll}+(?=[\s,;:!?]|\.\s|\.$)/gu;
const MID_SENTENCE = new RegExp(
  `(?:[\\p{L}\\p{N},;]|\\b(?:Mrs?|Ms|Dr|dr|St|prof)\\.)[ *_[(${MASK}]*\\n?[ *_[(${MASK}]*$`,
  'u',
);
const LOOK_AROUND_CHARS = 60;

const SLIP_WORDING: Record<Slip, string> = {
  diacritics: 'the diacritics differ',
  swapped: 'two letters are swapped',
  doubled: 'a letter is doubled',
  dropped: 'a letter is missing',
  replaced: 'a letter differs',
};

function findSuspects({ prose }: Page, missesOf: (word: string) => NearMiss[]): Suspect[] {
  const suspects: Suspect[] = [];
  for (const { 0: word, index: start } of prose.matchAll(CAPITALISED)) {
    const key = word.toLowerCase();
    const misses = missesOf(key);
    if (misses.length === 0) continue;
    const end = start + word.length;
    const left = prose.slice(Math.max(0, start - LOOK_AROUND_CHARS), start);
    const right = prose.slice(end, end + LOOK_AROUND_CHARS);
    const isInHeading = /(?:^|\n)#.*$/.test(left);
    const isMidSentence = MID_SENTENCE.test(left) && !isInHeading && word !== word.toUpperCase();
    const neighbours = [/(\p{Lu}\p{L}+)[\s-]$/u.exec(left)?.[1], /^[\s-](\p{Lu}\p{L}+)/u.exec(right)?.[1]];
    suspects.push({
      key,
      start,
      end,
      word,
      misses,
      isMidSentence,
      neighbours: neighbours.flatMap((each) => each ?? []),
    });
  }
  return suspects;
}

function isInFullName(suspect: Suspect, miss: NearMiss, list: NamesList, spellings: Spellings): boolean {
  const beside = suspect.neighbours.flatMap((word) => spellings.allowed.get(word.toLowerCase()) ?? []);
  return beside.some(
    (name) => name !== miss.name && list.entries.some((entry) => entry.includes(name) && entry.includes(miss.name)),
  );
}

function toFinding(suspect: Added<Suspect>, miss: NearMiss, listPath: string): Finding {
  const inflected = miss.meant.replace(/^./u, (first) => first.toUpperCase());
  const expected = miss.meant === miss.name.toLowerCase() ? `"${miss.name}"` : `"${inflected}", from "${miss.name}"`;
  return {
    gate: 'names',
    path: suspect.path,
    line: suspect.line,
    subject: suspect.key,
    message: `Found "${suspect.word}", expected ${expected} as in ${listPath}: ${SLIP_WORDING[miss.slip]}.`,
  };
}

/** Finds added words that are one slip away from a listed name. Names that resemble none are left alone. */
export function checkNames(list: { path: string; text: string }, files: ChangedText[]): Finding[] {
  const names = parseNamesList(list.text);
  const spellings = indexSpellings(names);
  const judged = new Map<string, NearMiss[]>();
  const missesOf = (word: string): NearMiss[] => {
    const misses = judged.get(word) ?? nearMisses(word, spellings);
    judged.set(word, misses);
    return misses;
  };
  const suspects = addedSpots(files, (page) => findSuspects(page, missesOf));
  if (suspects.length === 0) return [];

  // The text is its own dictionary: what it also writes in lower case is an ordinary word.
  const ordinary = new Set(files.flatMap((file) => file.after.normalize('NFC').match(LOWER_CASE) ?? []));
  return suspects.flatMap((suspect) => {
    if (!suspect.isMidSentence && ordinary.has(suspect.key)) return [];
    const miss = suspect.misses.find(
      (each) =>
        each.needs === 'anywhere' ||
        (each.needs === 'mid-sentence' && suspect.isMidSentence) ||
        isInFullName(suspect, each, names, spellings),
    );
    return miss ? [toFinding(suspect, miss, list.path)] : [];
  });
}
