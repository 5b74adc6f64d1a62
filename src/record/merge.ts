// Merging the work, which is everything outside the record. The record of the result is always that of `onto`.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { attributeFiles } from './attributes.ts';
import { replaceFile } from './git-dir.ts';
import { isRecordPath } from './layout.ts';
import type { Objects, Oid } from './objects.ts';
import { mergeBases, type Repository } from './remote.ts';
import { withScratchGit } from './scratch-git.ts';
import { identityOf } from './trailers.ts';
import {
  asFolder,
  diffCommits,
  type Edits,
  type Entry,
  editTree,
  entryAt,
  isFolder,
  isSame,
  type Listing,
  type Root,
  topOf,
  writeListing,
} from './trees.ts';

/** The change from `base` to `changed`, to be made on `onto`. */
interface Sides {
  base: Root | undefined;
  changed: Root;
  onto: Root;
}

export interface Conflict {
  path: string;
  /** Git's own sentence. */
  message: string;
}

export interface Merged {
  /** After a conflict it holds both versions, as git leaves them in a work tree. */
  tree: Entry;
  conflicts: Conflict[];
}

/** The first with `merge-tree --write-tree`. */
export const OLDEST_GIT = '2.38';

/** Git writes these beside its conflict markers, and after the name of a file that had to make way for a folder. */
const LABELS = { onto: 'team-branch', changed: 'your-work' };
const DISPLACED = new RegExp(`~(${LABELS.onto}|${LABELS.changed})(_\\d+)?$`);

export function isDisplacedFile(path: string): boolean {
  return DISPLACED.test(path);
}

async function workIn(objects: Objects, root: Root | undefined): Promise<Listing> {
  return new Map([...(await topOf(objects, root))].filter(([name]) => !isRecordPath(name)));
}

async function recordIn(objects: Objects, root: Root): Promise<Listing> {
  return new Map([...(await topOf(objects, root))].filter(([name]) => isRecordPath(name)));
}

function differingNames(a: Listing, b: Listing): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((name) => !isSame(a.get(name), b.get(name)));
}

export async function isSameWork(objects: Objects, a: Root, b: Root): Promise<boolean> {
  return a === b || differingNames(await workIn(objects, a), await workIn(objects, b)).length === 0;
}

export async function isSameRecord(objects: Objects, a: Root, b: Root): Promise<boolean> {
  return differingNames(await recordIn(objects, a), await recordIn(objects, b)).length === 0;
}

export async function withRecordOf(objects: Objects, work: Root, other: Root): Promise<Entry> {
  if (typeof work !== 'string' && (await isSameRecord(objects, work, other))) return work;
  return asFolder(
    writeListing(objects, new Map([...(await workIn(objects, work)), ...(await recordIn(objects, other))])),
  );
}

/** After the tree's id and the conflicted files come git's messages: a count, that many paths, a kind and a sentence. */
function conflictsIn(fields: string[]): Conflict[] {
  const conflicts = new Map<string, Conflict>();
  const listed = fields.slice(1, fields.indexOf(''));
  for (let at = listed.length + 2; at < fields.length - 1; at += Number(fields[at]) + 3) {
    const paths = fields.slice(at + 1, at + 1 + Number(fields[at]));
    const [kind = '', message = ''] = fields.slice(at + 1 + paths.length);
    const path = (paths.find((one) => listed.includes(one)) ?? paths[0] ?? '').replace(DISPLACED, '');
    if (kind.startsWith('CONFLICT') && !conflicts.has(path)) conflicts.set(path, { path, message: message.trim() });
  }
  for (const path of listed.map((one) => one.replace(DISPLACED, ''))) {
    if (!conflicts.has(path)) conflicts.set(path, { path, message: `CONFLICT in ${path}` });
  }
  return [...conflicts.values()];
}

/** A partial clone fetches files when its own git asks for them, which the isolated git of a merge cannot. */
async function fetchMissingFiles({ git, objects, isOwnClone }: Repository, base: Oid, sides: Oid[]): Promise<void> {
  if (!isOwnClone || !readdirSync(join(objects.dir, 'pack')).some((name) => name.endsWith('.promisor'))) return;
  for (const side of sides) await git.run(['diff', '--shortstat', base, side]);
}

/** Of a binary file or a link, git leaves only the branch's version. The other is put beside it. */
async function withHiddenVersions(
  objects: Objects,
  { tree, conflicts }: Merged,
  sides: Omit<Sides, 'base'>,
): Promise<Entry> {
  const edits: Edits = new Map();
  for (const { path } of conflicts) {
    const [left, onto, changed] = await Promise.all(
      [tree, sides.onto, sides.changed].map((root) => entryAt(objects, root, path)),
    );
    if (left && changed && !isFolder(changed) && isSame(left, onto) && !isSame(left, changed))
      edits.set(`${path}~${LABELS.changed}`, changed);
  }
  return edits.size > 0 ? asFolder(await editTree(objects, tree, edits)) : tree;
}

async function mergeWithGit(repo: Repository, sides: Sides, work: Record<keyof Sides, Listing>): Promise<Merged> {
  const { objects } = repo;
  const commitOf = (listing: Listing, parents: Oid[]): Oid =>
    objects.writeCommit({
      tree: writeListing(objects, listing),
      parents,
      author: identityOf('turnbot', 0),
      message: '',
    });
  // Only git 2.40 can be told the base, so the three sides get a small history of their own.
  const base = commitOf(work.base, []);
  const [onto, changed] = [commitOf(work.onto, [base]), commitOf(work.changed, [base])];
  await fetchMissingFiles(repo, base, [onto, changed]);

  const paths = (await diffCommits(objects, base, changed)).map(({ path }) => path);
  const { isOk, stdout, stderr } = await withScratchGit(
    repo,
    await attributeFiles(objects, onto, paths),
    (git, gitDir) => {
      replaceFile(join(gitDir, 'refs/heads', LABELS.onto), `${onto}\n`);
      replaceFile(join(gitDir, 'refs/heads', LABELS.changed), `${changed}\n`);
      return git.try(['merge-tree', '--write-tree', '-z', '--name-only', LABELS.onto, LABELS.changed]);
    },
  );
  const fields = stdout.split('\0');
  const [tree = ''] = fields;
  const conflicts = isOk ? [] : conflictsIn(fields);
  if (!/^[\da-f]+$/.test(tree) || (!isOk && conflicts.length === 0)) {
    throw new Error(`git could not merge. It must be ${OLDEST_GIT} or newer. It said: ${stderr.trim()}`);
  }
  const shown = await withHiddenVersions(objects, { tree: asFolder(tree), conflicts }, { onto, changed });
  return { tree: await withRecordOf(objects, shown, sides.onto), conflicts };
}

/** Git's three-way merge. Git is not started where nobody else touched the changed paths or any folder above them. */
export async function mergeWork(repo: Repository, sides: Sides): Promise<Merged> {
  const { objects } = repo;
  const [base, changed, onto] = await Promise.all([
    workIn(objects, sides.base),
    workIn(objects, sides.changed),
    workIn(objects, sides.onto),
  ]);
  const names = differingNames(base, changed);
  if (names.some((name) => !isSame(base.get(name), onto.get(name)))) {
    return mergeWithGit(repo, sides, { base, changed, onto });
  }
  const merged = new Map(await topOf(objects, sides.onto));
  for (const name of names) {
    const entry = changed.get(name);
    if (entry) merged.set(name, entry);
    else merged.delete(name);
  }
  return { tree: asFolder(writeListing(objects, merged)), conflicts: [] };
}

/** What `commit` and the others grew from. Where there are several such commits, they are merged first, as git does. */
export async function commonBase(repo: Repository, commit: Oid, ...others: Oid[]): Promise<Oid | undefined> {
  let [base, ...more] = await mergeBases(repo, commit, ...others);
  for (const other of more) {
    if (base === undefined) break;
    const { tree } = await mergeWork(repo, { base: await commonBase(repo, base, other), changed: other, onto: base });
    base = repo.objects.writeCommit({
      tree: tree.oid,
      parents: [base, other],
      author: identityOf('turnbot', 0),
      message: '',
    });
  }
  return base;
}

/** The merged tree, with each conflicted path as `winner` has it. */
export async function settleConflicts(objects: Objects, { tree, conflicts }: Merged, winner: Root): Promise<Entry> {
  const edits: Edits = new Map();
  for (const { path } of conflicts) {
    for (const label of Object.values(LABELS)) edits.set(`${path}~${label}`, undefined);
    edits.set(path, await entryAt(objects, winner, path));
  }
  return asFolder(await editTree(objects, tree, edits));
}
