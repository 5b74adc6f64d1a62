import type { Step } from '../rules/state.ts';
import type { Objects } from './objects.ts';
import { diffCommits, type FileChange, isSame } from './trees.ts';
import { outsideRecord } from './work.ts';

/** What these steps did to the work, all together. Other people's commits between them are left out. */
export async function netChange(objects: Objects, steps: Step[]): Promise<FileChange[]> {
  const byPath = new Map<string, FileChange>();
  for (const { from, to } of steps) {
    for (const change of outsideRecord(await diffCommits(objects, from, to))) {
      const first = byPath.get(change.path) ?? change;
      byPath.set(change.path, { ...change, before: first.before });
    }
  }
  return [...byPath.values()].filter(({ before, after }) => !isSame(before, after));
}

export function reversed(changes: FileChange[]): FileChange[] {
  return changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
}
