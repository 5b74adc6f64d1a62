import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { birthOf, errorCode } from './process-table.ts';

export interface NotedTree {
  marker: string;
  /** Absent unless the very process that was started still runs. */
  leader?: number;
}

/** The marker, then the pid of the process that started the tree. */
const NOTE_NAME = /^(TURNBOT_TREE_[0-9a-f]{16}_\d+)\.(\d+)$/;

let ownBirth: string | undefined;

/** Returns the path of the note, to be removed when the tree has ended. */
export function noteTree(registry: string, marker: string, leader: number): string {
  const path = join(registry, `${marker}.${process.pid}`);
  ownBirth ??= birthOf(process.pid);
  try {
    mkdirSync(registry, { recursive: true, mode: 0o700 });
    writeFileSync(path, [ownBirth, leader, birthOf(leader)].join('\n'));
  } catch (error) {
    // A full disk must not stop the run: the watchdog still covers it.
    process.emitWarning(`Could not note a running process in ${registry}: ${errorCode(error)}`);
  }
  return path;
}

/** Calls `end` for each tree whose starter has died, and then forgets it. */
export async function clearOrphans(registry: string, end: (tree: NotedTree) => Promise<void>): Promise<void> {
  mkdirSync(registry, { recursive: true, mode: 0o700 });
  const clearing = readdirSync(registry).map(async (name) => {
    const [, marker, starter] = NOTE_NAME.exec(name) ?? [];
    if (!marker) return;
    const path = join(registry, name);
    const [starterBirth, leader, leaderBirth] = readNote(path);
    const presentBirth = birthOf(Number(starter));
    // An empty note is one that its starter is writing right now, or one that a full disk cut short.
    if (presentBirth && (!starterBirth || presentBirth === starterBirth)) return;
    const isSameLeader = Boolean(leaderBirth) && birthOf(Number(leader)) === leaderBirth;
    await end({ marker, leader: isSameLeader ? Number(leader) : undefined });
    rmSync(path, { force: true });
  });
  await Promise.all(clearing);
}

function readNote(path: string): string[] {
  try {
    return readFileSync(path, 'utf8').split('\n');
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return [];
    throw error;
  }
}
