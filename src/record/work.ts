import { type Link, lineBetween } from './history.ts';
import { isRecordPath } from './layout.ts';
import type { Commit, Identity, Oid } from './objects.ts';
import { rebaseChanges } from './rebase.ts';
import { mergeBase, type Repository } from './remote.ts';
import { asSubject, identityOf, trailer } from './trailers.ts';
import { diffCommits, type Edits, editsOf, editTree, type FileChange } from './trees.ts';

/** What a clone holds at one moment. */
export interface Look {
  head: Oid;
  /** True if `head` is known to be on the team's branch, which saves asking git. */
  isOnBranch?: boolean;
  uncommitted: FileChange[];
  /** Paths that cannot be committed, each with the reason. */
  unfit?: { path: string; reason: string }[];
}

/** A work tree from which work is taken. */
export interface Checkout {
  look(): Promise<Look>;
  /** Brings it to `tip` after everything in `look` has landed or been kept. */
  moveTo(tip: Oid, look: Look): Promise<void>;
}

/** Everything in a clone that the branch does not have. */
export interface Work {
  base: Oid;
  head: Oid;
  /** A commit of all of it, committed or not. */
  whole: Oid;
  changes: FileChange[];
}

export async function collectWork(repo: Repository, look: Look, tip: Oid, agent: string): Promise<Work> {
  const { objects } = repo;
  const { head } = look;
  const base = look.isOnBranch || (await lineBetween(objects, head, tip)) ? head : await mergeBase(repo, head, tip);
  if (!base) throw new Error("This clone shares no history with the team's branch.");
  let whole = head;
  if (look.uncommitted.length > 0) {
    const tree = await editTree(objects, head, editsOf(look.uncommitted));
    // Dated like its parent, so that the same work is the same commit and is kept once.
    const author = identityOf(agent, (await objects.commit(head)).author.at);
    whole = objects.writeCommit({
      tree,
      parents: [head],
      author,
      message: `Unfinished work\n\n${trailer('Agent', agent)}`,
    });
  }
  return { base, head, whole, changes: await diffCommits(objects, base, whole) };
}

export function outsideRecord(changes: FileChange[]): FileChange[] {
  return changes.filter(({ path }) => !isRecordPath(path));
}

/** The agent's own commits, oldest first. None if they hold a merge: the work then lands as one commit. */
async function ownCommits({ objects }: Repository, { base, head }: Work): Promise<Commit[]> {
  const commits: Commit[] = [];
  for (let oid = head; oid !== base; ) {
    const commit = await objects.commit(oid);
    const [parent, other] = commit.parents;
    if (!parent || other) return [];
    commits.unshift(commit);
    oid = parent;
  }
  return commits;
}

export interface Signing {
  agent: string;
  order: number;
  subject: string;
  now: number;
}

/** Builds the work on `tip` as the agent's commits. Nothing is pushed. */
export async function stageWork(
  repo: Repository,
  work: Work,
  tip: Oid,
  signing: Signing,
): Promise<{ links: Link[]; conflicts: string[] }> {
  const { objects } = repo;
  const { edits, conflicts } = await rebaseChanges(repo, outsideRecord(work.changes), tip);
  const links: Link[] = [];
  if (conflicts.length > 0 || edits.size === 0) return { links, conflicts };

  const trailers = trailer('Agent', signing.agent) + trailer('Order', signing.order);
  const add = async (onto: Oid, made: Edits, author: Identity, message: string): Promise<void> => {
    const from = links.at(-1)?.commit.oid ?? tip;
    const tree = await editTree(objects, onto, made);
    if (tree === (await objects.commit(from)).tree) return;
    const oid = objects.writeCommit({ tree, parents: [from], author, message: `${message}\n\n${trailers}` });
    links.push({ from, commit: await objects.commit(oid), mergedIn: [] });
  };
  for (const commit of await ownCommits(repo, work)) {
    const onto = links.at(-1)?.commit.oid ?? tip;
    const changes = outsideRecord(await diffCommits(objects, commit.parents[0], commit.oid));
    const message = commit.message.replace(/^Turnbot-\w+:.*$/gim, '').trim();
    await add(onto, (await rebaseChanges(repo, changes, onto)).edits, commit.author, message || 'Work');
  }
  await add(tip, edits, identityOf(signing.agent, signing.now), asSubject(signing.subject));
  return { links, conflicts };
}
