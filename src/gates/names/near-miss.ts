import { type Form, formsOf } from './inflect.ts';
import type { NamesList } from './list.ts';

export type Slip = 'diacritics' | 'swapped' | 'doubled' | 'dropped' | 'replaced';

/** Where a word must stand for its slip to be believed. */
type Evidence = 'anywhere' | 'mid-sentence' | 'in-full-name';

export interface NearMiss {
  /** The word as the list has it. */
  name: string;
  /** The form of it that was probably meant, in lower case. */
  meant: string;
  slip: Slip;
  needs: Evidence;
}

interface NamedForm extends Form {
  name: string;
}

export interface Spellings {
  /** Every allowed word in lower case, with the listed words that it is a form of. */
  allowed: Map<string, string[]>;
  /** The forms by their letters without diacritics. */
  plain: Map<string, NamedForm[]>;
  /** Every beginning of a key of `plain`, with the letters that can follow it. */
  nextLetters: Map<string, string>;
}

const STROKED: Record<string, string> = { ł: 'l', ø: 'o', đ: 'd', ħ: 'h', ı: 'i' };

/** Keeps the length, so that a position means the same with and without diacritics. */
function withoutDiacritics(word: string): string {
  return word.replace(/[\u00C0-\u1FFF]/g, (letter) => STROKED[letter] ?? letter.normalize('NFD').charAt(0));
}

function countDiacritics(word: string): number {
  return [...word].filter((letter) => withoutDiacritics(letter) !== letter).length;
}

export function indexSpellings(list: NamesList): Spellings {
  const spellings: Spellings = { allowed: new Map(), plain: new Map(), nextLetters: new Map() };
  const { allowed, plain, nextLetters } = spellings;
  for (const word of list.noteWords) allowed.set(word, []);
  for (const name of new Set(list.entries.flat())) {
    for (const form of formsOf(name.toLowerCase())) {
      const letters = withoutDiacritics(form.text);
      allowed.set(form.text, [...(allowed.get(form.text) ?? []), name]);
      plain.set(letters, [...(plain.get(letters) ?? []), { ...form, name }]);
      for (let at = letters.length - 1; at >= 0; at--) {
        const known = nextLetters.get(letters.slice(0, at)) ?? '';
        if (known.includes(letters.charAt(at))) break;
        nextLetters.set(letters.slice(0, at), known + letters.charAt(at));
      }
    }
  }
  return spellings;
}

interface Repair {
  letters: string;
  slip: Slip;
  at: number;
}

function* repairsOf(letters: string, nextLetters: Map<string, string>): Generator<Repair> {
  yield { letters, slip: 'diacritics', at: 0 };
  for (let at = 0; at <= letters.length; at++) {
    const head = letters.slice(0, at);
    const here = letters.charAt(at);
    const tail = letters.slice(at + 1);
    if (here === letters[at - 1]) yield { letters: head + tail, slip: 'doubled', at };
    const followers = nextLetters.get(head);
    if (followers === undefined) return;
    for (const letter of followers) {
      yield { letters: head + letter + here + tail, slip: 'dropped', at };
      if (letter === here || here === '') continue;
      if (letter === tail[0]) yield { letters: head + letter + here + tail.slice(1), slip: 'swapped', at };
      yield { letters: head + letter + tail, slip: 'replaced', at };
    }
  }
}

function evidenceForDropped(word: string, { at }: Repair, form: NamedForm): Evidence | undefined {
  // Roberto is not Robertom with a letter missing.
  if (at >= form.stemLength || form.name.length < 4) return undefined;
  // Peru is not Petru, which Peter may become, either.
  if (word.length < 5 && form.text !== form.name.toLowerCase()) return 'in-full-name';
  // Without its first or last letter a name is often another one: Blake, Williams, Roberta, Marian, Greene.
  const lastLetter = at === word.length && form.text[at] !== word.at(-1) ? form.text.charAt(at) : '';
  if (/[sa]/.test(lastLetter)) return 'in-full-name';
  if ((at === 0 || /[ne]/.test(lastLetter)) && word.length < 7) return 'in-full-name';
  if (lastLetter !== '' && word.length < 5) return 'in-full-name';
  if (form.name.length < 5) return 'in-full-name';
  return word.length >= 6 ? 'anywhere' : 'mid-sentence';
}

/** The shorter a name, the likelier that a word one letter away is simply another word. */
function evidenceFor(word: string, repair: Repair, form: NamedForm): Evidence | undefined {
  const isListed = form.text === form.name.toLowerCase();
  if (repair.slip === 'diacritics') {
    // Anne is not Annę without its tail.
    if (!isListed && word.slice(0, -1) === form.text.slice(0, -1)) return undefined;
    return word.length >= 4 ? 'anywhere' : 'mid-sentence';
  }
  const isSecondSlip = word.length < 6 && countDiacritics(word) !== countDiacritics(form.text);
  if (isSecondSlip || form.name.length < 4) return repair.slip === 'doubled' ? 'in-full-name' : undefined;
  if (repair.slip === 'dropped') return evidenceForDropped(word, repair, form);
  if (repair.slip === 'replaced') {
    return form.name.length >= 7 && repair.at < form.stemLength - 1 ? 'in-full-name' : undefined;
  }
  // Marry may open a sentence; Mray and Maryy may not.
  const mayBeAWord = !isListed || (repair.slip === 'doubled' && repair.at < word.length - 1);
  return form.name.length < 5 && mayBeAWord ? 'mid-sentence' : 'anywhere';
}

const LEAST_NEEDED_FIRST: Evidence[] = ['anywhere', 'mid-sentence', 'in-full-name'];

/** The listed names that a word in lower case is one slip away from, likeliest first. */
export function nearMisses(word: string, spellings: Spellings): NearMiss[] {
  if (spellings.allowed.has(word)) return [];
  const misses: NearMiss[] = [];
  for (const repair of repairsOf(withoutDiacritics(word), spellings.nextLetters)) {
    for (const form of spellings.plain.get(repair.letters) ?? []) {
      const needs = evidenceFor(word, repair, form);
      if (needs) misses.push({ name: form.name, meant: form.text, slip: repair.slip, needs });
    }
  }
  const rank = (miss: NearMiss): number =>
    LEAST_NEEDED_FIRST.indexOf(miss.needs) * 4 +
    (miss.slip === 'diacritics' ? 0 : 2) +
    (miss.meant === miss.name.toLowerCase() ? 0 : 1);
  return misses.sort((a, b) => rank(a) - rank(b));
}
