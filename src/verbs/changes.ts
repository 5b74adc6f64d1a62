import type { Objects } from '../record/objects.ts';
import { revertSteps } from '../record/steps.ts';
import { textOf } from '../record/texts.ts';
import { diffCommits, type Entry, type FileChange } from '../record/trees.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import type { Step } from '../rules/state.ts';
import type { Team } from '../team/team.ts';
import type { TextChange } from '../views/diff.ts';

export async function textChanges(objects: Objects, changes: FileChange[]): Promise<TextChange[]> {
  const textIn = async (entry: Entry | undefined): Promise<string | undefined> => (entry ? textOf(objects, entry) : '');
  return Promise.all(
    changes.map(async (change) => {
      const [before, after] = await Promise.all([textIn(change.before), textIn(change.after)]);
      return { path: change.path, texts: before === undefined || after === undefined ? undefined : { before, after } };
    }),
  );
}

export interface Reverted {
  tree: Entry;
  paths: string[];
}

/** The work with these steps taken back, unless later work has built on the same lines. */
export async function reverting({ repo }: Team, steps: Step[], tip: string): Promise<Reverted | Refusal> {
  const { tree, conflicts } = await revertSteps(repo, steps, tip);
  if (conflicts.length === 0)
    return { tree, paths: (await diffCommits(repo.objects, tip, tree)).map(({ path }) => path) };
  const cause = `Later work changed the same lines of ${conflicts
    .slice(0, 3)
    .map(({ path }) => path)
    .join(', ')}.`;
  return refuseWith(`${cause} Undo that work first, or give an agent an order to take the change out.`);
}
