import { foldCase } from '../rules/names.ts';
import type { Mail } from '../rules/state.ts';

export const FORMAT = 2;
export const RECORD = '.turnbot';
export const TURN_FILE = `${RECORD}/TURN`;
export const STATE_FILE = `${RECORD}/state.json`;
export const TEAM_FILE = `${RECORD}/team.yaml`;
export const PROTOCOL_FILE = `${RECORD}/README.md`;
export const AGENTS_FOLDER = `${RECORD}/agents`;
export const GATES_FOLDER = `${RECORD}/gates`;
export const ORDERS_FOLDER = `${RECORD}/orders`;
export const MAIL_FOLDER = `${RECORD}/mail`;
export const FILES_FOLDER = `${RECORD}/files`;
export const NOTE_FILES = { fact: `${RECORD}/facts.md`, decision: `${RECORD}/decisions.md` };
export const SETTINGS_PATHS = [TEAM_FILE, AGENTS_FOLDER, GATES_FOLDER];

export function orderPath(id: number): string {
  return `${ORDERS_FOLDER}/${Math.floor(id / 100)}/${id}.md`;
}

export function mailPath({ to, id }: Pick<Mail, 'to' | 'id'>): string {
  return `${MAIL_FOLDER}/${to}/${id}.md`;
}

/** The number of the mail at this path, if it is in that agent's mailbox. */
export function ownMailId(path: string, agent: string): number | undefined {
  const [, to = '', id] = /^\.turnbot\/mail\/([^/]+)\/(\d+)\.md$/.exec(path) ?? [];
  return foldCase(to) === agent ? Number(id) : undefined;
}

function isWithin(path: string, place: string): boolean {
  return path === place || path.startsWith(`${place}/`);
}

/** In any letter case, because macOS would check `.Turnbot` out into the same folder. */
export function isRecordPath(path: string): boolean {
  return isWithin(path.toLowerCase(), RECORD);
}

export function isSettingsPath(path: string): boolean {
  return SETTINGS_PATHS.some((place) => isWithin(path, place));
}

/** A mistake in the record that a person must correct. The message names the file and the cause. */
export class RecordError extends Error {}

/** Git refuses to check out a path with such a part. */
export function isForbiddenName(name: string): boolean {
  return /^(|\.\.?|\.git)$/i.test(name);
}

/** Windows and macOS would open these as `.git`, so git checks none of them out, on any system. */
const LIKE_GIT_FOLDER = /(^|[/\\])(\.git|git~1)[. ]*([/\\:]|$)/i;
const LIKE_GITMODULES = /(^|[/\\])(\.gitmodules|gitmod~[1-4]|gi7eba~[1-9])[. ]*(:|$)/i;
/** macOS ignores these in a file's name. */
const INVISIBLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** With one such path on the branch, nobody can clone it. */
export function cannotBeCheckedOut(path: string, isLink: boolean): boolean {
  const seen = path.replace(INVISIBLE, '');
  return seen.split('/').some(isForbiddenName) || LIKE_GIT_FOLDER.test(seen) || (isLink && LIKE_GITMODULES.test(seen));
}

/** A path that stays inside the repository, and outside the record and git's own folder. */
export function isWorkPath(path: string): boolean {
  return !isRecordPath(path) && !cannotBeCheckedOut(path, false);
}
