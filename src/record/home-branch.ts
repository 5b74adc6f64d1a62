import type { Objects, Oid } from './objects.ts';
import { teamNameAt } from './settings.ts';
import { branchInRecord } from './state-files.ts';

/**
 * A branch that was made from a team's has a copy of its record, and must not be taken for the team's own. This gives
 * that team's branch if `branch` is such a copy. A copy under another name is a new team.
 */
export async function homeBranch(
  objects: Objects,
  branch: string,
  tipOf: (branch: string) => Promise<Oid | undefined>,
): Promise<string | undefined> {
  const tip = await tipOf(branch);
  const recorded = tip && (await branchInRecord(objects, tip));
  const homeTip = recorded && recorded !== branch ? await tipOf(recorded) : undefined;
  if (!tip || !homeTip) return undefined;
  return (await teamNameAt(objects, homeTip)) === (await teamNameAt(objects, tip)) ? recorded : undefined;
}
