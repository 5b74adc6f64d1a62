import * as z from 'zod';
import { commonBase, mergeWork, settleConflicts } from '../../src/record/merge.ts';
import type { Oid } from '../../src/record/objects.ts';
import { diffSettings } from '../../src/record/settings.ts';
import { type Entry, editsOf } from '../../src/record/trees.ts';
import { type Refusal, refuseWith } from '../../src/rules/refusal.ts';
import type { Snapshot } from '../../src/team/absorb/snapshot.ts';
import type { Team } from '../../src/team/team.ts';
import { type Preparing, record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

const FILES_NAMED = 10;

/** The work with what a force-push cut off brought back. Where both changed the same lines, the pushed version stays. */
async function restoring(team: Team, lostTip: Oid, tip: Oid): Promise<{ tree: Entry; leftOut: string[] } | Refusal> {
  const { repo } = team;
  const { fetchKept } = await import('../../src/team/keep.ts');
  if (!(await fetchKept(team, 'team', { kept: lostTip }))) {
    return refuseWith(
      'The work that was cut off is no longer kept, so it cannot be brought back. Accept goes on without it.',
    );
  }
  const merged = await mergeWork(repo, { base: await commonBase(repo, lostTip, tip), changed: lostTip, onto: tip });
  return { tree: await settleConflicts(repo.objects, merged, tip), leftOut: merged.conflicts.map(({ path }) => path) };
}

function repairedText(leftOut: string[]): string {
  const said = 'Repaired. The team goes on.';
  if (leftOut.length === 0) return said;
  const more = leftOut.length > FILES_NAMED ? ` and ${leftOut.length - FILES_NAMED} more` : '';
  const files = leftOut.slice(0, FILES_NAMED).join(', ') + more;
  return `${said} The force-push also changed ${files}, so the team's version of that is not brought back. It stays kept.`;
}

export const repair = defineVerb({
  name: 'team repair',
  summary: 'Put back a broken record, lost work, or settings that you do not approve',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ accept: z.boolean().optional().describe('After a force-push, go on without the lost work') }),
  run(call, { accept = false }) {
    const { team } = call;
    let leftOut: string[] = [];
    const repairing = async ({ state: { broken, proposal, settings }, tip }: Snapshot): Preparing => {
      if (broken?.kind === 'history' && !accept) {
        const restored = await restoring(team, broken.commit, tip);
        if ('why' in restored) return restored;
        leftOut = restored.leftOut;
        return { action: { kind: 'repair' }, tree: restored.tree };
      }
      if (broken) return { action: { kind: 'repair' } };
      if (!proposal) return refuseWith('There is nothing to repair.');
      const files = editsOf(await diffSettings(team.repo.objects, tip, proposal.approved));
      return { action: { kind: 'configure', settings }, files };
    };
    return record(call, repairing, () => repairedText(leftOut));
  },
});
