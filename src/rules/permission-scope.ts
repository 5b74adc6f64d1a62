// What "Always" covers. A scope is stored in place of the action, in words that no action begins with,
// so a verdict that is stored under an action covers that action and no more.
import type { State } from './state.ts';

export type Verdict = NonNullable<State['agents'][number]['verdicts']>[number];

interface Scope {
  kind: 'read' | 'edit' | 'host';
  /** A folder with all below it, or a host. */
  place: string;
}

/** Ends an action that only its host can tell must stay exact, such as one on a link to nowhere. */
export const EXACT_MARK = ' (exactly this)';

const STORED_AS = { read: 'Read anything in: ', edit: 'Edit anything in: ', host: 'Reach host: ' };
const PLAIN_OR_QUOTED = /[\w@%+=:,./-]+|'[^']*'(?:\\''[^']*')*/g;
const HOST = /^[a-z\d_][a-z\d_.-]*(:\d+)?$/;
const ROOT_OR_HOME = /^\/(root|(home|Users)(\/[^/]+)?)?$/;

function isPlainPath(path: string): boolean {
  const parts = path.toLowerCase().split('/');
  return path.startsWith('/') && !/\p{C}/u.test(path) && !parts.includes('..') && !parts.includes('.git');
}

function pathsIn(list: string): string[] {
  const words: string[] = list.match(PLAIN_OR_QUOTED) ?? [];
  if (words.join(' ') !== list) return [];
  const paths = words.map((word) => (word.startsWith("'") ? word.slice(1, -1).replaceAll(`'\\''`, "'") : word));
  return paths.every(isPlainPath) ? paths : [];
}

function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/')) || '/';
}

function hostScopes(host: string): Scope[] {
  return HOST.test(host) ? [{ kind: 'host', place: host }] : [];
}

function folderScopes(kind: 'read' | 'edit', folders: string[]): Scope[] {
  if (folders.some((folder) => ROOT_OR_HOME.test(folder))) return [];
  return [...new Set(folders)].map((place) => ({ kind, place }));
}

/** None for an action that stays exact. The paths in an action are already resolved through links. */
export function scopesOf(action: string): Scope[] {
  const [, verb, target = ''] = /^(Fetch|Connect to|Read|Search|Edit): (.+)$/.exec(action) ?? [];
  switch (verb) {
    case 'Fetch':
      // Programs disagree on the host of a URL that has a user name, a backslash or a space before its path.
      return hostScopes(/^https?:\/\/([^/?#]*)/i.exec(target)?.[1]?.toLowerCase() ?? '');
    case 'Connect to':
      return hostScopes(target.toLowerCase());
    case 'Search':
      return folderScopes('read', pathsIn(target));
    case 'Read':
      return folderScopes('read', pathsIn(target).map(folderOf));
    case 'Edit':
      return folderScopes('edit', pathsIn(target).map(folderOf));
    default:
      return [];
  }
}

function stored({ kind, place }: Scope): string {
  return `${STORED_AS[kind]}${place}`;
}

/** The actions under which an "Always" for this one is stored. */
export function storedAsAlways(action: string): string[] {
  const scopes = scopesOf(action);
  return scopes.length > 0 ? scopes.map(stored) : [action];
}

/** Completes the sentence "Always covers …". */
export function coverOf(action: string): string {
  const scopes = scopesOf(action);
  const places = scopes.map(({ place }) => place).join(', ');
  switch (scopes[0]?.kind) {
    case 'host':
      return `fetching any address on ${places}, and connecting to it`;
    case 'read':
      return `reading anything in ${places} and below`;
    case 'edit':
      return `editing anything in ${places} and below`;
    default:
      return 'exactly this request and no other';
  }
}

/** The answer that the owners have given to this action: one for the action itself, else an "Always" that covers it. */
export function verdictOn(verdicts: Verdict[] = [], action: string): Verdict | undefined {
  const exact = verdicts.find((given) => given.action === action || isMarked(action, given.action));
  if (exact) return exact;
  const granted = verdicts.filter(({ verdict }) => verdict === 'always').map((given) => given.action);
  const isGranted = (scope: Scope): boolean =>
    granted.some((grant) => stored(scope) === grant || (isFolderGrant(grant) && stored(scope).startsWith(`${grant}/`)));
  const scopes = scopesOf(action);
  return scopes.length > 0 && scopes.every(isGranted) ? { action, verdict: 'always' } : undefined;
}

function isFolderGrant(grant: string): boolean {
  return grant.startsWith(STORED_AS.read) || grant.startsWith(STORED_AS.edit);
}

/** A record may hold a verdict on the same files without the mark. A shell command never has one. */
function isMarked(action: string, unmarked: string): boolean {
  return /^(Read|Search|Edit): /.test(action) && action === `${unmarked}${EXACT_MARK}`;
}
