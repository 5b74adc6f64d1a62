import { unreachable } from '../record/agent-commits.ts';
import { commitsBetween } from '../record/history.ts';
import type { Commit } from '../record/objects.ts';
import type { Repository } from '../record/remote.ts';
import { diffCommits } from '../record/trees.ts';
import { type CloneContents, outsideRecord, type Work } from '../record/work.ts';
import { titleOf } from '../rules/limits.ts';
import { shortId } from '../rules/short-id.ts';
import type { Finding, State } from '../rules/state.ts';
import { agentNamedBy } from './absorb/authorship.ts';

/** Commits that the clone has taken in from somebody else's branch. Newest first. */
async function othersCommits(repo: Repository, state: State, work: Work, contents: CloneContents): Promise<Commit[]> {
  if (work.head === work.base || !contents.fetchedTips) return [];
  const all = await commitsBetween(repo, work.base, work.head);
  const unnamed = all.filter((commit) => commit.parents.length < 2 && !agentNamedBy(state, commit));
  if (unnamed.length === 0) return [];

  const [madeHere, email] = await Promise.all([contents.madeHere?.(), contents.email?.()]);
  const strange = unnamed.filter(({ oid, author }) => !madeHere?.has(oid) && author.email !== email);
  if (strange.length === 0) return [];
  const unpushed = await unreachable(
    repo.git,
    strange.map(({ oid }) => oid),
    await contents.fetchedTips(),
  );
  return strange.filter(({ oid }) => !unpushed.includes(oid));
}

/** All that `done` lands becomes the agent's, and `undo` would take it out. So it must not land a colleague's branch. */
export async function checkOthersCommits(
  repo: Repository,
  state: State,
  work: Work,
  contents: CloneContents,
): Promise<Finding[]> {
  for (const { oid, parents, author, message } of await othersCommits(repo, state, work, contents)) {
    if (outsideRecord(await diffCommits(repo.objects, parents[0], oid)).length === 0) continue;
    const cause = `Your clone has taken in ${titleOf(author.name)}'s work from another branch, up to ${shortId(oid)} (${titleOf(message)}), and \`done\` lands only your own.`;
    const ways = `Leave it out with \`git rebase --autostash --onto ${shortId(work.base)} ${shortId(oid)}\`, or wait until it is on ${repo.branch}. If your order is to merge it, push the merge with git first`;
    return [{ gate: 'clone', message: `${cause} ${ways}`, subject: 'others' }];
  }
  return [];
}
