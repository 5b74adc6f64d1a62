// An order's steps are its agent's own commits on the branch. Other people's commits may lie between them.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Step } from '../rules/state.ts';
import { commonBase, type Merged, mergeWork, settleConflicts } from './merge.ts';
import type { Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { withScratchGit } from './scratch-git.ts';
import {
  asFolder,
  diffCommits,
  type Entry,
  entryAt,
  type FileChange,
  fileOf,
  isFolder,
  isRegular,
  isSame,
  type Root,
} from './trees.ts';
import { outsideRecord } from './work.ts';

/** What the merge would hold if its author had only settled the conflicts. */
async function uneditedMerge(repo: Repository, merge: Oid): Promise<Root> {
  const [onto = merge, ...others] = (await repo.objects.commit(merge)).parents;
  let root: Root = onto;
  for (const changed of others) {
    const merged = await mergeWork(repo, { base: await commonBase(repo, changed, onto), changed, onto: root });
    root = await settleConflicts(repo.objects, merged, merge);
  }
  return root;
}

async function rootBefore(repo: Repository, { from, to, isMergeEdit }: Step): Promise<Root> {
  return isMergeEdit ? uneditedMerge(repo, to) : from;
}

/** All that one step changed. */
export async function changesOf(repo: Repository, step: Step): Promise<FileChange[]> {
  return diffCommits(repo.objects, await rootBefore(repo, step), step.to);
}

/** The file `now` without one earlier change to it. Where others have rewritten the same lines since, those go too. */
async function withoutChange(repo: Repository, now: Entry | undefined, change: FileChange): Promise<Entry | undefined> {
  const { before, after } = change;
  if (isSame(now, after)) return before;
  // Somebody else has deleted the file since, or has put another in the place of a deleted one.
  if (!now || !after) return now;
  if (!isRegular(now) || !isRegular(after) || !isRegular(before)) return before;

  const { objects } = repo;
  const files = new Map<string, Uint8Array>();
  for (const [name, { oid }] of Object.entries({ now, after, before })) files.set(name, await objects.read(oid));
  return withScratchGit(repo, files, async (git) => {
    const { isOk } = await git.try(['merge-file', '--quiet', '--theirs', 'now', 'after', 'before']);
    const mode = before.mode === after.mode ? now.mode : before.mode;
    return isOk ? fileOf(objects, readFileSync(join(git.cwd, 'now')), mode) : before;
  });
}

/**
 * What these steps did to the work, all together. Both sides of each change hold what others wrote in the same file, so
 * that the difference is the agent's alone. With `at`, only what is still there at that commit counts.
 */
export async function netChange(repo: Repository, steps: Step[], at?: Root): Promise<FileChange[]> {
  const byPath = new Map<string, FileChange>();
  for (const step of steps.toReversed()) {
    for (const change of outsideRecord(await changesOf(repo, step))) {
      const { path } = change;
      const last = at === undefined ? change.after : await fileAt(repo, at, path);
      const { before, after } = byPath.get(path) ?? { before: last, after: last };
      byPath.set(path, { path, before: await withoutChange(repo, before, change), after });
    }
  }
  const changes = [...byPath.values()].filter(({ before, after }) => !isSame(before, after));
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}

async function fileAt({ objects }: Repository, root: Root, path: string): Promise<Entry | undefined> {
  const entry = await entryAt(objects, root, path);
  return isFolder(entry) ? undefined : entry;
}

/** One for each commit of the step, newest first. A merge stands for all that it brought in. */
export async function singleCommits({ objects }: Repository, step: Step): Promise<Step[]> {
  const singles: Step[] = [];
  for (let { to } = step; to !== step.from; ) {
    const [parent, other] = (await objects.commit(to)).parents;
    if (parent === undefined || other !== undefined) return [...singles, { ...step, to }];
    singles.push({ from: parent, to });
    to = parent;
  }
  return singles;
}

/** The tip after a `git revert` of each commit of these steps, newest first. It stops at the first conflict. */
export async function revertSteps(repo: Repository, steps: Step[], tip: Oid): Promise<Merged> {
  let reverted: Merged = { tree: asFolder((await repo.objects.commit(tip)).tree), conflicts: [] };
  for (const step of steps.toReversed()) {
    for (const single of await singleCommits(repo, step)) {
      reverted = await mergeWork(repo, {
        base: single.to,
        changed: await rootBefore(repo, single),
        onto: reverted.tree,
      });
      if (reverted.conflicts.length > 0) return reverted;
    }
  }
  return reverted;
}
