import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { type Edits, type Entry, entryAt, type FileChange, fileOf, isRegular, isSame } from './trees.ts';

async function mergeFile(
  { git, objects }: Repository,
  { before: base, after: theirs }: FileChange,
  ours: Entry | undefined,
): Promise<Entry | undefined> {
  if (!isRegular(ours) || !isRegular(base) || !isRegular(theirs)) return undefined;
  const dir = await mkdtemp(join(tmpdir(), 'turnbot-merge-'));
  try {
    const paths: string[] = [];
    for (const [name, { oid }] of Object.entries({ ours, base, theirs })) {
      paths.push(join(dir, name));
      await writeFile(join(dir, name), await objects.read(oid));
    }
    const { isOk } = await git.try(['merge-file', '--quiet', ...paths]);
    const mode = theirs.mode === base.mode ? ours.mode : theirs.mode;
    return isOk ? fileOf(objects, await readFile(join(dir, 'ours')), mode) : undefined;
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

/** The edits that make these changes on `tip`, merged by line where someone else changed the same file. */
export async function rebaseChanges(
  repo: Repository,
  changes: FileChange[],
  tip: Oid,
): Promise<{ edits: Edits; conflicts: string[] }> {
  const edits: Edits = new Map();
  const conflicts: string[] = [];
  for (const { path, before, after } of changes) {
    const now = await entryAt(repo.objects, tip, path);
    const replacesFolder = now && !before && changes.some((other) => other.path.startsWith(`${path}/`));
    if (isSame(now, after)) continue;
    if (isSame(now, before) || replacesFolder) {
      edits.set(path, after);
      continue;
    }
    const merged = await mergeFile(repo, { path, before, after }, now);
    if (merged) edits.set(path, merged);
    else conflicts.push(path);
  }
  return { edits, conflicts };
}
