import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gitIn, type RecordedEvent } from './history.ts';

const GATES = 'main:.turnbot/gates';

/** What the scripts said against a commit, by the ids of both. Planting checks the same history many times over. */
const complaints = new Map<string, string | undefined>();

/** Each finished order, with the commit at which its work stood on the branch. */
export function landedTrees(events: RecordedEvent[]): { order?: number; commit: string }[] {
  return events.flatMap(({ kind, order, steps }) => {
    const commit = kind === 'done' ? steps?.at(-1)?.to : undefined;
    return commit ? { order, commit } : [];
  });
}

/** Runs the team's gate scripts on a checkout of each landed tree. They get no arguments, so they must judge all of it. */
export function failingTrees(repository: string, events: RecordedEvent[]): string[] {
  const git = gitIn(repository);
  const gatesId = git('rev-parse', GATES);
  const onBranch = new Set(git('rev-list', 'main').split('\n'));
  const temp = mkdtempSync(join(tmpdir(), 'soak-trees-'));
  const tree = join(temp, 'tree');
  const checkOut = gitIn(repository, { GIT_INDEX_FILE: join(temp, 'index'), GIT_WORK_TREE: tree });

  function complaintAbout(commit: string, scripts: string[]): string | undefined {
    checkOut('read-tree', '--reset', '-u', commit);
    for (const script of scripts) {
      const { status, stdout } = spawnSync(script, { cwd: tree, env: { PATH: process.env.PATH }, encoding: 'utf8' });
      if (status !== 0) return stdout?.trim() || `the gate ended with ${status}`;
    }
    return undefined;
  }

  try {
    mkdirSync(tree);
    const names = git('ls-tree', '--name-only', GATES).trim().split('\n');
    for (const name of names)
      writeFileSync(join(temp, `gate-${name}`), git('show', `${GATES}/${name}`), { mode: 0o700 });
    const scripts = names.map((name) => join(temp, `gate-${name}`));
    return landedTrees(events).flatMap(({ order, commit }) => {
      if (!onBranch.has(commit)) return `order ${order} names ${commit.slice(0, 7)}, which is not on the branch`;
      const key = gatesId + commit;
      if (!complaints.has(key)) complaints.set(key, complaintAbout(commit, scripts));
      const complaint = complaints.get(key);
      return complaint ? `order ${order} at ${commit.slice(0, 7)}: ${complaint}` : [];
    });
  } finally {
    rmSync(temp, { recursive: true });
  }
}
