import * as z from 'zod';
import { fetchRef, mergeBase } from '../../src/record/remote.ts';
import { diffSettings } from '../../src/record/settings.ts';
import { diffCommits, editsOf } from '../../src/record/trees.ts';
import { outsideRecord, rebaseChanges } from '../../src/record/work.ts';
import { refuseWith } from '../../src/rules/refusal.ts';
import { keptRef } from '../../src/rules/runs.ts';
import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

export const repair = defineVerb({
  name: 'team repair',
  summary: 'Put back a broken record, lost work, or settings that you do not approve',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ accept: z.boolean().optional().describe('After a force-push, go on without the lost work') }),
  run: (call, { accept }) =>
    record(
      call,
      async ({ state: { broken, proposal, settings }, tip }) => {
        const { repo } = call.team;
        if (!broken && proposal)
          return {
            action: { kind: 'configure', settings },
            files: editsOf(await diffSettings(repo.objects, tip, proposal.approved)),
          };
        if (!broken) return refuseWith('There is nothing to repair.');
        if (broken.kind === 'turn' || accept) return { action: { kind: 'repair' } };

        if (!(await repo.objects.resolve(broken.commit))) await fetchRef(repo, keptRef('team', broken.commit));
        const lost = outsideRecord(
          await diffCommits(repo.objects, await mergeBase(repo, broken.commit, tip), broken.commit),
        );
        const { edits, conflicts } = await rebaseChanges(repo, lost, tip);
        // Where both changed a file, the team's version wins. The other stays in the history.
        const files = new Map([...edits, ...editsOf(lost.filter(({ path }) => conflicts.includes(path)))]);
        return { action: { kind: 'repair' }, files };
      },
      'Repaired. The team goes on.',
    ),
});
