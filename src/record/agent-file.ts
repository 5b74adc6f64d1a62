import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isForbiddenName } from './layout.ts';
import { newId } from './new-id.ts';
import type { Objects } from './objects.ts';
import { type Entry, EXECUTABLE, FILE, fileOf, SYMLINK } from './trees.ts';

/** Forges refuse anything larger. */
const MAX_FILE_BYTES = 100 * 1024 * 1024;

/** `entry` is absent where there is no file. */
type Reading = { kind: 'read'; entry?: Entry } | { kind: 'unfit'; reason: string };

function unfit(reason: string): Reading {
  return { kind: 'unfit', reason };
}

export function isRealFolder(folder: string): boolean {
  return fs.existsSync(folder) && fs.realpathSync(folder) === folder && fs.statSync(folder).isDirectory();
}

/** Stores what `git status` listed in an agent's clone. A link is stored as a link and never followed. */
export function readAgentFile(objects: Objects, clone: string, path: string): Reading {
  if (path.endsWith('/')) return unfit('it is a git repository of its own. Remove its .git folder');
  if (path.split('/').some(isForbiddenName)) return unfit('git keeps that name for its own folder. Rename it');
  const file = join(clone, path);
  const stats = isRealFolder(dirname(file)) ? fs.lstatSync(file, { throwIfNoEntry: false }) : undefined;
  if (!stats && path.includes('\uFFFD')) return unfit('its name is not valid UTF-8. Rename it');
  if (stats?.isSymbolicLink()) {
    return { kind: 'read', entry: fileOf(objects, fs.readlinkSync(file, 'buffer'), SYMLINK) };
  }
  if (!stats?.isFile()) return { kind: 'read' };
  if (stats.size > MAX_FILE_BYTES) return unfit('it is larger than 100 MB. Delete it, or list it in .gitignore');

  const handle = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
  try {
    const wasSwapped = fs.fstatSync(handle).ino !== stats.ino || !isRealFolder(dirname(file));
    if (wasSwapped) return unfit('it changed while it was read');
    const mode = stats.mode & fs.constants.S_IXUSR ? EXECUTABLE : FILE;
    return { kind: 'read', entry: fileOf(objects, fs.readFileSync(handle), mode) };
  } finally {
    fs.closeSync(handle);
  }
}

/** The files that this path stands for, where a name on it is not valid UTF-8 and so was garbled. */
function garbledFiles(folder: Buffer, [name, ...rest]: string[]): Buffer[] {
  return fs.readdirSync(folder, { encoding: 'buffer' }).flatMap((raw) => {
    const path = Buffer.concat([folder, Buffer.from('/'), raw]);
    if (raw.toString() !== name || fs.lstatSync(path).isDirectory() !== rest.length > 0) return [];
    return rest.length > 0 ? garbledFiles(path, rest) : [path];
  });
}

/** Takes something that git cannot store out of the clone, whole. Without `folder` it is deleted. */
export function takeOutOfClone(clone: string, path: string, folder?: string): void {
  const from = resolve(clone, path);
  for (const file of path.includes('\uFFFD') ? garbledFiles(Buffer.from(clone), path.split('/')) : []) {
    // Moving it aside under a valid name lets it be copied like any other.
    const aside = `${path.replaceAll('/', '-').replaceAll('\uFFFD', '_')}-${newId()}`;
    fs.renameSync(file, join(clone, aside));
    takeOutOfClone(clone, aside, folder);
  }
  if (!isRealFolder(dirname(from)) || !fs.existsSync(from)) return;
  if (folder !== undefined) fs.cpSync(from, resolve(folder, path), { recursive: true, verbatimSymlinks: true });
  fs.rmSync(from, { recursive: true });
}
