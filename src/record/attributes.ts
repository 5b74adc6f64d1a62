// What `.gitattributes` says of files. Git is started only where one of those files could make a difference.

import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { nulList } from './git.ts';
import { isWorkPath } from './layout.ts';
import type { Objects, Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { type Contents, withScratchGit } from './scratch-git.ts';
import { type Edits, entryAt, type FileChange, isRegular, type Root } from './trees.ts';

const ATTRIBUTES = '.gitattributes';
const NOT_SET = ['unspecified', 'unset', 'set'];

/** The attribute files that could speak of these paths, as `root` has them after `edits`. */
export async function attributeFiles(
  objects: Objects,
  root: Root,
  paths: string[],
  edits: Edits = new Map(),
): Promise<Contents> {
  const folders = new Set(paths.map((path) => posix.dirname(path)));
  for (const folder of folders) folders.add(posix.dirname(folder));
  const files: Contents = new Map();
  for (const path of Array.from(folders, (folder) => posix.join(folder, ATTRIBUTES))) {
    const entry = edits.has(path) ? edits.get(path) : await entryAt(objects, root, path);
    if (isRegular(entry)) files.set(path, await objects.read(entry.oid));
  }
  return files;
}

function mentions(files: Contents, word: string): boolean {
  return [...files.values()].some((bytes) => Buffer.from(bytes).includes(word));
}

/** The filter that `root` names for each of these paths that has one. */
export async function filtersOf(repo: Repository, root: Root, paths: string[]): Promise<Map<string, string>> {
  const files = await attributeFiles(repo.objects, root, paths);
  if (!mentions(files, 'filter=')) return new Map();
  const input = nulList(paths);
  const listed = await withScratchGit(repo, files, (git) =>
    git.run(['check-attr', '-z', '--stdin', 'filter'], { input }),
  );
  const named = Array.from(listed.matchAll(/([^\0]*)\0filter\0([^\0]*)\0/g), ([, path = '', filter = '']) => ({
    path,
    filter,
  }));
  return new Map(named.flatMap(({ path, filter }) => (NOT_SET.includes(filter) ? [] : [[path, filter]])));
}

export interface Stored {
  /** The entries that differ from the bytes on disk. */
  converted: Edits;
  /** Git's reason, for each file that it will not store. */
  refused: Map<string, string>;
}

/** Applies the attributes for line ends, `ident` and encodings to files that were read from a work tree, as `git add` does. */
export async function asGitStores(repo: Repository, head: Root, changes: FileChange[]): Promise<Stored> {
  const { objects } = repo;
  const stored: Stored = { converted: new Map(), refused: new Map() };
  const written = changes.filter(
    ({ path, before, after }) => isRegular(after) && after.oid !== before?.oid && isWorkPath(path),
  );
  const edits = new Map(changes.map(({ path, after }) => [path, after]));
  const files = await attributeFiles(
    objects,
    head,
    written.map(({ path }) => path),
    edits,
  );
  if (files.size === 0) return stored;

  const hasEncodings = mentions(files, 'working-tree-encoding');
  const convertible: FileChange[] = [];
  for (const change of written) {
    const bytes = change.after && (await objects.read(change.after.oid));
    if (!bytes || !(hasEncodings || bytes.includes('\r') || bytes.includes('$Id'))) continue;
    files.set(change.path, bytes);
    convertible.push(change);
  }
  if (convertible.length === 0) return stored;

  const untouched = new Map<string, Oid>();
  const listed = await withScratchGit(repo, files, async (git, gitDir) => {
    // `text=auto` leaves a file alone that was stored with CRLF, so the index must have the earlier versions.
    const earlier = convertible.flatMap(({ path, before }) => (before ? `${before.mode} ${before.oid}\t${path}` : []));
    await git.run(['update-index', '-z', '--index-info'], { input: nulList(earlier) });
    // What was stored before its attributes were set would be converted now, though nobody has touched it.
    if (earlier.length > 0) await git.try(['checkout-index', '--all', `--prefix=${join(gitDir, 'earlier')}/`]);
    for (const { path, before } of convertible) {
      const file = join(gitDir, 'earlier', path);
      const isUntouched =
        isRegular(before) && existsSync(file) && readFileSync(file).equals(files.get(path) ?? Buffer.of());
      if (isUntouched) untouched.set(path, before.oid);
    }
    const add = (paths: string[]): ReturnType<typeof git.try> =>
      git.try(['update-index', '--add', '-z', '--stdin'], { input: nulList(paths) });
    if (!(await add(convertible.map(({ path }) => path))).isOk) {
      for (const { path } of convertible) {
        const { isOk, stderr } = await add([path]);
        if (!isOk && !untouched.has(path)) stored.refused.set(path, /^fatal: (.*)/m.exec(stderr)?.[1] ?? stderr.trim());
      }
    }
    return git.run(['ls-files', '--stage', '-z']);
  });
  for (const [, oid = '', path = ''] of listed.matchAll(/\d+ (\w+) 0\t([^\0]*)\0/g)) {
    const mode = edits.get(path)?.mode;
    if (mode && !stored.refused.has(path)) stored.converted.set(path, { mode, oid: untouched.get(path) ?? oid });
  }
  return stored;
}
