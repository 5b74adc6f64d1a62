// Where the paths in a program's requests really lead.
import { existsSync, lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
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

function isInside(path: string, folder: string): boolean {
  const route = relative(realTarget(folder) ?? folder, path);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

export function isWorkFile(path: string, clone: string): boolean {
  // `..` after a link, and `~`, mean different places to different programs.
  if (path.split(sep).includes('..') || path.startsWith('~')) return false;
  const target = realTarget(resolve(clone, path));
  if (target === undefined || !isInside(target, clone)) return false;
  const parts = relative(realpathSync.native(clone), target).toLowerCase().split(sep);
  return !parts.includes('.git');
}

export function isHidden(path: string, options: ConversationOptions): boolean {
  const target = realTarget(resolve(options.clone, path));
  if (target === undefined) return false;
  const { hidden, visible, writable } = reachOf(options);
  const holds = (folder: string): boolean => isInside(target, folder);
  return hidden.some(holds) && ![...visible, ...writable].some(holds);
}

/** As an owner should see it. What `~` means is the program's to know. */
export function shownPath(path: string, clone: string): string {
  if (path.startsWith('~')) return path;
  // Not `join`, which would cancel a `..` against a link.
  const absolute = isAbsolute(path) ? path : `${clone}${sep}${path}`;
  return realTarget(absolute) ?? absolute;
}
