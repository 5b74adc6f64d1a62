import * as z from 'zod';
import type { Oid } from '../../src/record/objects.ts';
import { rebaseChanges } from '../../src/record/rebase.ts';
import { fetchRef, mergeBase } from '../../src/record/remote.ts';
import { diffSettings } from '../../src/record/settings.ts';
import { diffCommits, type Edits, editsOf } from '../../src/record/trees.ts';
import { outsideRecord } from '../../src/record/work.ts';
import { refuseWith } from '../../src/rules/refusal.ts';
import { keptRef } from '../../src/rules/runs.ts';
import type { Snapshot } from '../../src/team/absorb/snapshot.ts';
import type { Team } from '../../src/team/team.ts';
import { type Preparing, record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

/** The edits that bring back what a force-push cut off. */
async function restoring({ repo }: Team, lostTip: Oid, tip: Oid): Promise<Edits> {
  if (!(await repo.objects.resolve(lostTip))) await fetchRef(repo, keptRef('team', lostTip));
  const lost = outsideRecord(await diffCommits(repo.objects, await mergeBase(repo, lostTip, tip), lostTip));
  const { edits, conflicts } = await rebaseChanges(repo, lost, tip);
  // Where both changed a file, the team's version wins. The other stays in the history.
  return new Map([...edits, ...editsOf(lost.filter(({ path }) => conflicts.includes(path)))]);
}

async function repairing(team: Team, { state, tip }: Snapshot, acceptsLoss: boolean): Preparing {
  const { broken, proposal, settings } = state;
  if (broken) {
    const hasLoss = broken.kind === 'history' && !acceptsLoss;
    return { action: { kind: 'repair' }, files: hasLoss ? await restoring(team, broken.commit, tip) : undefined };
  }
  if (!proposal) return refuseWith('There is nothing to repair.');
  const files = editsOf(await diffSettings(team.repo.objects, tip, proposal.approved));
  return { action: { kind: 'configure', settings }, files };
}

export const repair = defineVerb({
  name: 'team repair',
  summary: 'Put back a broken record, lost work, or settings that you do not approve',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ accept: z.boolean().optional().describe('After a force-push, go on without the lost work') }),
  run: (call, { accept = false }) =>
    record(call, (snapshot) => repairing(call.team, snapshot, accept), 'Repaired. The team goes on.'),
});
