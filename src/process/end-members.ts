import { setTimeout as sleep } from 'node:timers/promises';
import { type LiveProcess, listProcesses, sendSignal } from './process-table.ts';
import type { NotedTree } from './registry.ts';

const GRACE_MS = 1000;
/** A process that is stuck in the kernel, or that became another user's, cannot be ended at all. */
const GIVE_UP_MS = 10_000;

/** Asks every process of a tree to end, and kills those that stay. */
export async function endMembers({ marker, leader }: NotedTree): Promise<void> {
  const warned = new Set<number>();
  let groups = groupsOfTree(await listProcesses(), marker, new Set(leader === undefined ? [] : [leader]));
  // A slow listing must not use up the grace.
  const startedAt = performance.now();
  for (let pauseMs = 2; groups.size > 0; pauseMs = Math.min(pauseMs * 2, 50)) {
    const elapsedMs = performance.now() - startedAt;
    for (const group of groups) {
      if (elapsedMs > GRACE_MS) sendSignal(-group, 'SIGKILL');
      else if (!warned.has(group)) sendSignal(-group, 'SIGTERM');
      warned.add(group);
    }
    if (elapsedMs > GIVE_UP_MS) return;
    await sleep(pauseMs);
    groups = groupsOfTree(await listProcesses(), marker, groups);
  }
}

/** A tree starts its own session and no group spans two sessions, so a member's whole group belongs to the tree. */
function groupsOfTree(processes: LiveProcess[], marker: string, knownGroups: Set<number>): Set<number> {
  const members = new Set(
    processes.filter(({ group, environment }) => knownGroups.has(group) || environment.includes(`${marker}=`)),
  );
  for (const member of members) {
    for (const other of processes) {
      if (other.parent === member.pid || other.group === member.group) members.add(other);
    }
  }
  const groups = new Set([...members].map(({ group }) => group));
  // A bot that was restarted from inside an earlier tree carries that tree's marker.
  const self = processes.find(({ pid }) => pid === process.pid);
  if (self) groups.delete(self.group);
  // To kill(2), -1 means every process and 0 the caller's own group.
  return new Set([...groups].filter((group) => group > 1));
}
