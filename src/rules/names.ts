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

/** As a channel's name has it: no marks, and hyphens for whatever is not a letter or a digit. */
function slugOf(name: string): string {
  return (foldMarks(name).match(/[\p{L}\p{N}]+/gu) ?? []).join('-');
}

/** What follows the team's name, with and without the fingerprint that a respelt Slack channel carries. */
function agentInChannel(channel: string, team: string): string[] {
  if (!channel.startsWith(`${team}-`)) return [];
  const rest = channel.slice(team.length + 1);
  return [rest, rest.replace(/-[0-9a-f]{4}$/, '')];
}

/** How people name agents: also `@critic`, `#book-critic`, `critic:` and without diacritics, if only one fits. */
export function typedName(names: string[], typed: string, team: string): string | undefined {
  if (names.includes(typed)) return typed;
  const bare = /[\p{L}\p{N}](?:.*[\p{L}\p{M}\p{N}])?/su.exec(typed)?.[0] ?? '';
  const exact = exactName(names, typed) ?? exactName(names, bare);
  if (exact) return exact;
  for (const slug of [slugOf(bare), ...agentInChannel(slugOf(bare), slugOf(team))]) {
    const alike = names.filter((name) => slugOf(name) === slug);
    if (alike.length === 1) return alike[0];
    const asWritten = alike.find((name) => foldCase(bare).endsWith(`-${name}`));
    if (asWritten) return asWritten;
  }
  return undefined;
}

/** The name that a slip of the finger would explain. */
export function nearestName(names: string[], typed: string): string | undefined {
  if (names.length === 0) return undefined;
  const wanted = foldMarks(typed.slice(0, 80));
  const folded = names.map(foldMarks);
  // `fact checker` arrives as `fact`.
  const begun = folded.filter((name) => name.startsWith(`${wanted}-`));
  if (begun.length === 1) return names[folded.indexOf(begun.join(''))];
  const nearest = closest(wanted, folded);
  const isNear = distance(wanted, nearest) <= Math.max(2, nearest.length / 3);
  return isNear ? names[folded.indexOf(nearest)] : undefined;
}
