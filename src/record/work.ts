import type { Finding } from '../rules/state.ts';
import { lineBetween } from './history.ts';
import { isRecordPath } from './layout.ts';
import { commonBase } from './merge.ts';
import type { Objects, Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { identityOf, trailer } from './trailers.ts';
import { diffCommits, editsOf, editTree, type FileChange } from './trees.ts';

/** Something in a clone that cannot be committed. */
export interface Unfit {
  path: string;
  reason: string;
  /** The git folder of a submodule, where that lies elsewhere in the clone. */
  gitDir?: string;
}

/** What a clone holds at one moment. */
export interface CloneContents {
  head: Oid;
  /** True if `head` is known to be on the team's branch, which saves asking git. */
  isOnBranch?: boolean;
  uncommitted: FileChange[];
  unfit?: Unfit[];
  /** What keeps it from being handed in: an unfinished rebase, say, or a stash. */
  obstacles?: Finding[];
  /** Commits that `head` does not lead to. */
  aside?: Oid[];
  /** During an unfinished merge or rebase: the agent's work as it was before that began. */
  interrupted?: Oid;
  /** Where the clone has seen the team's branch. What a force-push has cut off since is not the agent's work. */
  formerTips?(): Promise<Oid[]>;
  /** The commits that were made in this clone. */
  madeHere?(): Promise<Set<Oid>>;
  /** The branches of the remote that the clone has fetched. */
  fetchedTips?(): Promise<Oid[]>;
  /** The address under which it commits. */
  email?(): Promise<string>;
  /** Whether this filter of `.gitattributes` was run on the files. Without it, none was. */
  hasRunFilter?(name: string): Promise<boolean>;
}

/** Everything in a clone that the branch does not have. */
export interface Work {
  base: Oid;
  head: Oid;
  /** A commit of all of it, committed or not. */
  whole: Oid;
  changes: FileChange[];
}

export async function commitWhole(objects: Objects, { head, uncommitted }: CloneContents, agent: string): Promise<Oid> {
  if (uncommitted.length === 0) return head;
  return objects.writeCommit({
    tree: await editTree(objects, head, editsOf(uncommitted)),
    parents: [head],
    // Dated like its parent, so that the same work is the same commit and is kept once.
    author: identityOf(agent, (await objects.commit(head)).author.at),
    message: `Unfinished work\n\n${trailer('Agent', agent)}`,
  });
}

async function baseOf(repo: Repository, { head, isOnBranch, formerTips }: CloneContents, tip: Oid): Promise<Oid> {
  if (isOnBranch || (await lineBetween(repo.objects, head, tip))) return head;
  const base = await commonBase(repo, head, tip, ...((await formerTips?.()) ?? []));
  if (!base) throw new Error("This clone shares no history with the team's branch.");
  return base;
}

export async function collectWork(repo: Repository, contents: CloneContents, tip: Oid, agent: string): Promise<Work> {
  const base = await baseOf(repo, contents, tip);
  const whole = await commitWhole(repo.objects, contents, agent);
  return { base, head: contents.head, whole, changes: await diffCommits(repo.objects, base, whole) };
}

export function outsideRecord(changes: FileChange[]): FileChange[] {
  return changes.filter(({ path }) => !isRecordPath(path));
}
