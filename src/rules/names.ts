import { closest, distance } from 'fastest-levenshtein';

export const OWNER = 'owner';
export const RESERVED_NAMES = ['none', OWNER, 'team', 'turnbot'];

export function foldCase(name: string): string {
  return name.normalize('NFC').toLowerCase();
}

const STROKED: Record<string, string> = { ł: 'l', ø: 'o', đ: 'd', ß: 'ss', ı: 'i' };

function foldMarks(name: string): string {
  return foldCase(name)
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .replace(/[łøđßı]/g, (letter) => STROKED[letter] ?? letter);
}

/** How the record names agents: in NFC, ignoring case. */
export function exactName(names: string[], written: string): string | undefined {
  const wanted = foldCase(written);
  return names.find((name) => foldCase(name) === wanted);
}

/** How people name agents: also `@critic`, `#book-critic`, `critic:` and without diacritics, if only one fits. */
export function typedName(names: string[], typed: string, team: string): string | undefined {
  const bare = typed.replace(/^["'“‘„@#]+|["'”’:,.]+$/g, '');
  const candidates = [bare, foldCase(bare).replace(`${foldCase(team)}-`, '')];
  for (const candidate of candidates) {
    const exact = exactName(names, candidate);
    if (exact) return exact;
    const alike = names.filter((name) => foldMarks(name) === foldMarks(candidate));
    if (alike.length === 1) return alike[0];
  }
  return undefined;
}

/** The name that a slip of the finger would explain. */
export function nearestName(names: string[], typed: string): string | undefined {
  if (names.length === 0) return undefined;
  const wanted = foldMarks(typed.slice(0, 80));
  const folded = names.map(foldMarks);
  const nearest = closest(wanted, folded);
  const isNear = distance(wanted, nearest) <= Math.max(2, nearest.length / 3);
  return isNear ? names[folded.indexOf(nearest)] : undefined;
}
