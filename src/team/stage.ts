// Builds a clone's work on the tip, as the commits that would land. Nothing is pushed.

import { checkFilters, checkMarkers, checkPaths } from '../gates/files.ts';
import { addedSecrets } from '../gates/secrets.ts';
import type { Link } from '../record/history.ts';
import { isSameWork, type Merged, mergeWork, withRecordOf } from '../record/merge.ts';
import type { Commit, Identity, Objects, Oid } from '../record/objects.ts';
import { asSubject, identityOf, trailer } from '../record/trailers.ts';
import { diffCommits, type Entry } from '../record/trees.ts';
import { type CloneContents, collectWork, outsideRecord, type Work } from '../record/work.ts';
import type { Order } from '../rules/state.ts';
import type { Team } from './team.ts';

/** A commit without its parent, which stays good for as long as only the record changes on the branch. */
interface Draft {
  tree: Entry;
  author: Identity;
  message: string;
}

export interface Staged extends Merged {
  work: Work;
  /** Oldest first. None after a conflict, or if the tip has it all. */
  drafts: Draft[];
}

export interface StageOptions {
  contents: CloneContents;
  /** For the commit of what the agent left uncommitted. */
  subject: string;
  /** Leaves the agent's own commits out, and with them whatever it has deleted since. */
  isSquashed?: boolean;
}

/** Oldest first. None if one is a merge, or holds what must not reach the history: the work then lands as one commit. */
async function ownCommits(
  { repo, findSecrets }: Team,
  { base, head }: Work,
  contents: CloneContents,
  tip: Oid,
): Promise<Commit[]> {
  const { objects } = repo;
  const commits: Commit[] = [];
  for (let oid = head; oid !== base; ) {
    const commit = await objects.commit(oid);
    const [parent, other] = commit.parents;
    if (!parent || other) return [];
    const changes = outsideRecord(await diffCommits(objects, parent, oid));
    const findings = [
      checkPaths(changes),
      await checkMarkers(objects, changes),
      await checkFilters(repo, changes, [oid, tip], contents),
      await addedSecrets(objects, findSecrets, changes),
      findSecrets(`${commit.author.name} ${commit.author.email}`),
    ];
    if (findings.flat().length > 0) return [];
    commits.push(commit);
    oid = parent;
  }
  return commits.reverse();
}

export async function stage(team: Team, tip: Oid, agent: string, options: StageOptions): Promise<Staged> {
  const { repo, redact } = team;
  const { contents, subject, isSquashed } = options;
  const work = await collectWork(repo, contents, tip, agent);
  const { base, whole } = work;
  const merged = await mergeWork(repo, { base, changed: whole, onto: tip });
  const drafts: Draft[] = [];
  if (merged.conflicts.length > 0 || (await isSameWork(repo.objects, merged.tree, tip)))
    return { ...merged, work, drafts };

  for (const { oid, author, message } of isSquashed ? [] : await ownCommits(team, work, contents, tip)) {
    const { tree, conflicts } = oid === whole ? merged : await mergeWork(repo, { base, changed: oid, onto: tip });
    // A commit that conflicts although the whole does not goes into the next one.
    if (conflicts.length > 0) continue;
    drafts.push({
      tree,
      author,
      message:
        redact(message)
          .replace(/^Turnbot-\w+:.*$/gim, '')
          .trim() || 'Work',
    });
  }
  drafts.push({ tree: merged.tree, author: identityOf(agent, Date.now()), message: asSubject(subject) });
  return { ...merged, work, drafts };
}

/** `tip` must have the work that the drafts were made on. One that changes nothing is left out. */
export async function commitDrafts(objects: Objects, drafts: Draft[], tip: Oid, order: Order): Promise<Link[]> {
  const trailers = trailer('Agent', order.agent) + trailer('Order', order.id);
  const links: Link[] = [];
  for (const { tree, author, message } of drafts) {
    const from = links.at(-1)?.commit.oid ?? tip;
    if (await isSameWork(objects, tree, from)) continue;
    const { oid } = await withRecordOf(objects, tree, tip);
    const commit = objects.writeCommit({ tree: oid, parents: [from], author, message: `${message}\n\n${trailers}` });
    links.push({ from, commit: await objects.commit(commit), mergedIn: [] });
  }
  return links;
}
