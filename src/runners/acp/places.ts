// Where the paths in a program's requests really lead.
import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { isInside, rulesOf } from '../../process/confinement.ts';
import type { ConversationOptions } from './conversation.ts';
import { reachOf } from './launch.ts';

/** Where a path leads, even if its file is yet to be made. Unknown for a link to nowhere. */
function realTarget(path: string): string | undefined {
  if (existsSync(path)) return realpathSync.native(path);
  const parent = realTarget(dirname(path));
  if (parent === undefined) return undefined;
  const target = join(parent, basename(path));
  try {
    return lstatSync(target, { throwIfNoEntry: false }) ? undefined : target;
  } catch {
    return undefined;
  }
}

function liesIn(path: string, folder: string): boolean {
  return isInside(resolve(path), resolve(realTarget(folder) ?? folder));
}

/** `..` after a link, and `~`, mean different places to different programs. */
function certainTarget(path: string, clone: string): string | undefined {
  if (path.split(sep).includes('..') || path.startsWith('~')) return undefined;
  return realTarget(resolve(clone, path));
}

export function isCertain(path: string, clone: string): boolean {
  return certainTarget(path, clone) !== undefined;
}

/** Whether the folder is, or lies above, the home of the bot's user or the agent's own. */
export function holdsHome(folder: string, { env, stateDir }: ConversationOptions): boolean {
  const homes = [homedir(), env.HOME || homedir(), stateDir];
  return homes.some((home) => liesIn(realTarget(home) ?? home, folder));
}

export function isWorkFile(path: string, clone: string): boolean {
  const target = certainTarget(path, clone);
  if (target === undefined || !liesIn(target, clone)) return false;
  const parts = relative(realpathSync.native(clone), target).toLowerCase().split(sep);
  return !parts.includes('.git');
}

export function isHidden(path: string, options: ConversationOptions): boolean {
  const target = realTarget(resolve(options.clone, path));
  if (target === undefined) return false;
  const reach = reachOf(options);
  // The rules leave out a hidden path that does not exist, which no agent may create either.
  const unmade = reach.hidden.filter((hidden) => !existsSync(hidden));
  if (unmade.some((hidden) => liesIn(target, hidden))) return true;
  return rulesOf(reach).findLast((rule) => liesIn(target, rule.path))?.access === 'hidden';
}

/** As an owner should see it. What `~` means is the program's to know. */
export function shownPath(path: string, clone: string): string {
  if (path.startsWith('~')) return path;
  // Not `join`, which would cancel a `..` against a link.
  const absolute = isAbsolute(path) ? path : `${clone}${sep}${path}`;
  return realTarget(absolute) ?? absolute;
}
