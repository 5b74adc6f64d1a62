import { isForbiddenName } from './layout.ts';
import type { Objects, Oid } from './objects.ts';

export interface Entry {
  mode: string;
  oid: Oid;
}

/** A whole set of files: a commit, or a tree as `asFolder` gives it. */
export type Root = Oid | Entry;

/** Files by path. `undefined` deletes one. */
export type Edits = Map<string, Entry | undefined>;

export interface FileChange {
  path: string;
  before?: Entry;
  after?: Entry;
}

export const FILE = '100644';
export const EXECUTABLE = '100755';
export const SYMLINK = '120000';
export const SUBMODULE = '160000';
const FOLDER = '40000';

/** Names are kept as their bytes, one character each: git sorts by bytes, and not every name is UTF-8. */
export type Listing = Map<string, Entry>;
const toBytes = (name: string): string => Buffer.from(name).toString('latin1');
const toName = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();

export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.oid === b?.oid && a?.mode === b?.mode;
}

export function isRegular(entry: Entry | undefined): entry is Entry {
  return entry?.mode === FILE || entry?.mode === EXECUTABLE;
}

export function isFolder(entry: Entry | undefined): boolean {
  return entry?.mode === FOLDER;
}

export function fileOf(objects: Objects, content: string | Uint8Array, mode = FILE): Entry {
  return { mode, oid: objects.write('blob', content) };
}

const listings = new WeakMap<Buffer, Listing>();

/** Each row of a tree is a mode, a space, a name, a zero byte and a raw id. */
function parseListing(bytes: Buffer, oidBytes: number): Listing {
  const listing: Listing = new Map();
  for (let at = 0; at < bytes.length; ) {
    const space = bytes.indexOf(32, at);
    const oidStart = bytes.indexOf(0, space) + 1;
    const mode = bytes.toString('latin1', at, space);
    at = oidStart + oidBytes;
    listing.set(bytes.toString('latin1', space + 1, oidStart - 1), { mode, oid: bytes.toString('hex', oidStart, at) });
  }
  return listing;
}

async function listingOf(objects: Objects, folder: Entry | undefined): Promise<Listing> {
  if (folder?.mode !== FOLDER) return new Map();
  const bytes = await objects.read(folder.oid);
  const listing = listings.get(bytes) ?? parseListing(bytes, objects.oidBytes);
  listings.set(bytes, listing);
  return listing;
}

export function writeListing(objects: Objects, listing: Listing): Oid {
  const rows = Array.from(listing, ([name, { mode, oid }]) => ({
    label: `${mode} ${name}\0`,
    oid,
    sortKey: mode === FOLDER ? `${name}/` : name,
  }));
  rows.sort((a, b) => (a.sortKey < b.sortKey ? -1 : 1));
  const bytes = Buffer.allocUnsafe(rows.reduce((sum, { label }) => sum + label.length + objects.oidBytes, 0));
  let at = 0;
  for (const { label, oid } of rows) {
    at += bytes.write(label, at, 'latin1');
    at += bytes.write(oid, at, 'hex');
  }
  return objects.write('tree', bytes);
}

async function rootOf(objects: Objects, root: Root | undefined): Promise<Entry | undefined> {
  return typeof root === 'string' ? asFolder((await objects.commit(root)).tree) : root;
}

export async function topOf(objects: Objects, root: Root | undefined): Promise<Listing> {
  return listingOf(objects, await rootOf(objects, root));
}

export function asFolder(tree: Oid): Entry {
  return { mode: FOLDER, oid: tree };
}

/** A name that is not valid UTF-8 is garbled in a path. It must still be found, or no gate would see its file. */
function entryNamed(listing: Listing, name: string): Entry | undefined {
  if (!name.includes('\uFFFD')) return listing.get(toBytes(name));
  return [...listing].find(([bytes]) => toName(bytes) === name)?.[1];
}

/** Never follows a symbolic link, so no path can lead out of the repository. */
export async function entryAt(objects: Objects, root: Root, path: string): Promise<Entry | undefined> {
  let entry = await rootOf(objects, root);
  for (const name of path.split('/').filter(Boolean)) entry = entryNamed(await listingOf(objects, entry), name);
  return entry;
}

export async function textAt(objects: Objects, commit: Oid, path: string): Promise<string | undefined> {
  const entry = await entryAt(objects, commit, path);
  return isRegular(entry) ? objects.text(entry.oid) : undefined;
}

export async function namesAt(objects: Objects, commit: Oid, folder: string): Promise<string[]> {
  return [...(await listingOf(objects, await entryAt(objects, commit, folder))).keys()].map(toName);
}

/** Every file below a folder. */
export async function filesAt(objects: Objects, root: Root, folder: string): Promise<Map<string, Entry>> {
  const all = await diffEntries(objects, undefined, await entryAt(objects, root, folder), folder);
  return new Map(all.flatMap(({ path, after }) => (after ? [[path, after]] : [])));
}

export async function diffEntries(objects: Objects, before?: Entry, after?: Entry, path = ''): Promise<FileChange[]> {
  if (isSame(before, after)) return [];
  const asFile = (entry?: Entry): Entry | undefined => (entry?.mode === FOLDER ? undefined : entry);
  const own = asFile(before) || asFile(after) ? [{ path, before: asFile(before), after: asFile(after) }] : [];
  if (before?.mode !== FOLDER && after?.mode !== FOLDER) return own;

  const [old, fresh] = await Promise.all([listingOf(objects, before), listingOf(objects, after)]);
  const names = [...new Set([...old.keys(), ...fresh.keys()])].filter(
    (name) => !isSame(old.get(name), fresh.get(name)),
  );
  const prefix = path === '' ? '' : `${path}/`;
  const below = names.map((name) => diffEntries(objects, old.get(name), fresh.get(name), prefix + toName(name)));
  return [...own, ...(await Promise.all(below)).flat()];
}

export async function diffCommits(objects: Objects, from: Root | undefined, to: Root): Promise<FileChange[]> {
  return diffEntries(objects, await rootOf(objects, from), await rootOf(objects, to));
}

async function editFolder(objects: Objects, folder: Entry | undefined, edits: Edits): Promise<Listing> {
  const listing = new Map(await listingOf(objects, folder));
  const deeper = new Map<string, Edits>();
  for (const [path, entry] of edits) {
    const [name = '', ...rest] = path.split('/');
    if (entry && isForbiddenName(name)) throw new Error(`A path cannot hold the part "${name}"`);
    const key = toBytes(name);
    if (rest.length > 0) deeper.set(key, (deeper.get(key) ?? new Map()).set(rest.join('/'), entry));
    else if (entry) listing.set(key, entry);
    else if (listing.get(key)?.mode !== FOLDER) listing.delete(key);
  }
  for (const [key, inside] of deeper) {
    const below = await editFolder(objects, listing.get(key), inside);
    if (below.size > 0) listing.set(key, asFolder(writeListing(objects, below)));
    else if (listing.get(key)?.mode === FOLDER) listing.delete(key);
  }
  return listing;
}

/** The tree of `root` with these edits. */
export async function editTree(objects: Objects, root: Root | undefined, edits: Edits): Promise<Oid> {
  return writeListing(objects, await editFolder(objects, await rootOf(objects, root), edits));
}

export function editsOf(changes: FileChange[]): Edits {
  return new Map(changes.map(({ path, after }) => [path, after]));
}

/** The changes that bring new content, and do not just move a file or change its mode. */
export function withNewContent(changes: FileChange[]): (FileChange & { after: Entry })[] {
  const known = new Set(changes.map(({ before }) => before?.oid));
  return changes.flatMap(({ after, ...rest }) => (isRegular(after) && !known.has(after.oid) ? { ...rest, after } : []));
}
