import * as z from 'zod';
import { addedSecrets } from '../../src/gates/secrets.ts';
import { commonBase, mergeWork, settleConflicts } from '../../src/record/merge.ts';
import type { Oid } from '../../src/record/objects.ts';
import { diffSettings } from '../../src/record/settings.ts';
import { asFolder, diffCommits, type Entry, editsOf, editTree } from '../../src/record/trees.ts';
import { outsideRecord } from '../../src/record/work.ts';
import { type Refusal, refuseWith } from '../../src/rules/refusal.ts';
import type { Snapshot } from '../../src/team/absorb/snapshot.ts';
import type { Team } from '../../src/team/team.ts';
import { type Preparing, record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

const FILES_NAMED = 10;

/** The files that are not brought back, by the reason. */
interface LeftOut {
  clashing: string[];
  secret: string[];
}

/** The work with what a force-push cut off brought back. Where both changed the same lines, the pushed version stays. */
async function restoring(team: Team, lostTip: Oid, tip: Oid): Promise<({ tree: Entry } & LeftOut) | Refusal> {
  const { repo } = team;
  const { fetchKept } = await import('../../src/team/keep.ts');
  if (!(await fetchKept(team, 'team', { kept: lostTip }))) {
    return refuseWith(
      'The work that was cut off is not on this machine, so I cannot bring it back. Accept goes on without it.',
    );
  }
  const merged = await mergeWork(repo, { base: await commonBase(repo, lostTip, tip), changed: lostTip, onto: tip });
  const whole = await settleConflicts(repo.objects, merged, tip);
  // The force-push may have been made to purge these.
  const changes = await diffCommits(repo.objects, tip, whole);
  const leaks = await addedSecrets(repo.objects, team.findSecrets, outsideRecord(changes));
  const secret = changes.filter((change) => leaks.some(({ path }) => path === change.path));
  const tree = asFolder(await editTree(repo.objects, whole, new Map(secret.map(({ path, before }) => [path, before]))));
  return { tree, clashing: merged.conflicts.map(({ path }) => path), secret: secret.map(({ path }) => path) };
}

function listed(paths: string[]): string {
  const more = paths.length > FILES_NAMED ? ` and ${paths.length - FILES_NAMED} more` : '';
  return paths.slice(0, FILES_NAMED).join(', ') + more;
}

function repairedText({ clashing, secret }: LeftOut): string {
  const said = ['Repaired. The team goes on.'];
  if (clashing.length > 0) {
    said.push(`The force-push also changed ${listed(clashing)}, so the team's version of that is not brought back.`);
  }
  if (secret.length > 0) said.push(`${listed(secret)} held what looks like a secret, and is not brought back.`);
  if (said.length > 1) said.push("It stays kept on the bot's machine.");
  return said.join(' ');
}

export const repair = defineVerb({
  name: 'team repair',
  summary: 'Put back a broken record, lost work, or settings that you do not approve',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ accept: z.boolean().optional().describe('After a force-push, go on without the lost work') }),
  run(call, { accept = false }) {
    const { team } = call;
    let leftOut: LeftOut = { clashing: [], secret: [] };
    const repairing = async ({ state: { broken, proposal, settings }, tip }: Snapshot): Preparing => {
      if (broken?.kind === 'history' && !accept) {
        const restored = await restoring(team, broken.commit, tip);
        if ('why' in restored) return restored;
        leftOut = restored;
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
