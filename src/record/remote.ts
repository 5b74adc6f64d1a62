import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Git } from './git.ts';
import type { Objects, Oid } from './objects.ts';
import { MissingRefError, type RemoteError, refusalOf, remoteError } from './remote-error.ts';

/** A git repository on this machine, and the remote branch that it follows. */
export interface Repository {
  git: Git;
  objects: Objects;
  /** A URL, or the name of one of the clone's remotes. */
  remote: string;
  branch: string;
  /** The local ref into which the branch is fetched. */
  tracking: string;
  /** It is a person's or a joined agent's, and no copy of the bot's. */
  isOwnClone?: boolean;
  /** Called when the branch is gone. If it has only been renamed, `branch` and `tracking` are changed to follow it. */
  followRename?(): Promise<boolean>;
}

export interface RefUpdate {
  ref: string;
  to: Oid;
  /** What the ref must be now: an id, or null if it must not exist. Absent for a ref that any writer may overwrite. */
  from?: Oid | null;
}

export interface PushFailure {
  isPushed: false;
  staleRefs: string[];
  error: RemoteError;
  /** The forge's reason, if it turned down what was pushed. The same push would be turned down again. */
  refusal?: string;
}

export type PushResult = { isPushed: true } | PushFailure;

export const PATIENCE_MS = 20_000;
const LFS_PATIENCE_MS = 300_000;
/** Keeps a fetch from doing anything else. */
export const ONLY_THE_REF = ['--no-tags', '--no-auto-gc', '--no-write-fetch-head', '--no-recurse-submodules'];
/** Keeps a push from doing anything else, whatever the user's config says. */
export const ONLY_THE_PUSH = [
  '--porcelain',
  '--no-verify',
  '--no-follow-tags',
  '--no-signed',
  '--recurse-submodules=no',
];

export async function askRemote(git: Git, args: string[], patienceMs = PATIENCE_MS): Promise<string> {
  const result = await git.tryRemote(args, patienceMs);
  if (!result.isOk) throw remoteError(result);
  return result.stdout;
}

export function branchRef({ branch }: Pick<Repository, 'branch'>): string {
  return `refs/heads/${branch}`;
}

/** The refs that match these patterns, in one trip. */
export async function listRefs(
  repo: Repository,
  patterns = [branchRef(repo)],
  patienceMs = PATIENCE_MS,
): Promise<Map<string, Oid>> {
  const listed = await askRemote(repo.git, ['ls-remote', repo.remote, ...patterns], patienceMs);
  return new Map(Array.from(listed.matchAll(/^(\w+)\t(.+)$/gm), ([, oid = '', ref = '']) => [ref, oid]));
}

/** Several commands may run in one clone, and git fails whichever of their fetches is later to move the ref. */
const LOST_RACE = /cannot lock ref|unable to update local ref|incorrect old value/;
const FETCH_TRIES = 4;

export async function fetchRef(repo: Repository, ref: string, into = ref): Promise<Oid> {
  const args = ['fetch', '--progress', ...ONLY_THE_REF, repo.remote, `+${ref}:${into}`];
  for (let tries = 1; ; tries++) {
    const result = await repo.git.tryRemote(args, PATIENCE_MS);
    if (result.isOk) break;
    if (tries === FETCH_TRIES || !LOST_RACE.test(result.stderr)) throw remoteError(result);
  }
  const oid = await repo.objects.resolve(into);
  if (!oid) throw new Error(`Fetching ${ref} left no ${into}`);
  return oid;
}

export async function fetchTip(repo: Repository): Promise<Oid> {
  try {
    return await fetchRef(repo, branchRef(repo), repo.tracking);
  } catch (error) {
    if (!(error instanceof MissingRefError && (await repo.followRename?.()))) throw error;
    return fetchRef(repo, branchRef(repo), repo.tracking);
  }
}

export async function defaultBranchOf({ git, remote }: Repository): Promise<string | undefined> {
  return /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(await askRemote(git, ['ls-remote', '--symref', remote, 'HEAD']))?.[1];
}

/** The remote's default branch, if it has all that `repo` last saw of its own branch. */
export async function successorBranch(repo: Repository): Promise<string | undefined> {
  const [branch, lastSeen] = await Promise.all([defaultBranchOf(repo), repo.objects.resolve(repo.tracking)]);
  if (branch === undefined || branch === repo.branch || lastSeen === undefined) return undefined;
  const tip = await fetchRef(repo, branchRef({ branch }), 'refs/turnbot/fetched-default');
  return (await isAncestor(repo, lastSeen, tip)) ? branch : undefined;
}

/** Git LFS does this in a hook, and turnbot runs none. Without it only the files' pointers would reach the remote. */
async function uploadLargeFiles({ git, remote }: Repository, updates: RefUpdate[]): Promise<void> {
  const env = { GIT_LFS_FORCE_PROGRESS: '1' };
  const result = await git.tryRemote(['lfs', 'push', remote, ...updates.map(({ to }) => to)], LFS_PATIENCE_MS, env);
  if (!result.isOk) throw remoteError(result);
}

/** The compare-and-swap: all of the refs move, or none. A failure without stale refs may still have landed. */
export async function push(repo: Repository, updates: RefUpdate[], patienceMs = PATIENCE_MS): Promise<PushResult> {
  const leases = updates.flatMap(({ ref, from }) =>
    from === undefined ? [] : `--force-with-lease=${ref}:${from ?? ''}`,
  );
  const specs = updates.map(({ ref, to, from }) => `${from === undefined ? '+' : ''}${to}:${ref}`);
  // Progress counts as an answer, so a long upload is not taken for a remote that hangs.
  const flags = [...ONLY_THE_PUSH, '--progress', ...(updates.length > 1 ? ['--atomic'] : [])];
  if (repo.isOwnClone && existsSync(join(repo.objects.dir, '../lfs/objects'))) await uploadLargeFiles(repo, updates);
  const result = await repo.git.tryRemote(['push', ...flags, ...leases, repo.remote, ...specs], patienceMs);
  if (result.isOk) return { isPushed: true };
  const staleRefs = [
    ...result.stdout.matchAll(/^!\t\w+:(\S+)\t.*stale info/gm),
    // The ref can also move after git has compared it, and then it is the remote that says so.
    ...`${result.stdout}${result.stderr}`.matchAll(/cannot lock ref '([^']+)': is at \w+ but expected/g),
  ].map(([, ref = '']) => ref);
  const refusal = staleRefs.length > 0 ? undefined : refusalOf(result);
  return { isPushed: false, staleRefs, error: remoteError(result), refusal };
}

export async function isAncestor({ git }: Repository, ancestor: Oid, of: Oid): Promise<boolean> {
  return ancestor === of || (await git.try(['merge-base', '--is-ancestor', ancestor, of])).isOk;
}

/** The newest commits that `commit` shares with any of the others. There can be several after criss-cross merges. */
export async function mergeBases(repo: Repository, commit: Oid, ...others: Oid[]): Promise<Oid[]> {
  const { isOk, stdout } = await repo.git.try(['merge-base', '--all', commit, ...others]);
  if (isOk) return stdout.trim().split('\n');
  return (await repo.objects.deepen()) ? mergeBases(repo, commit, ...others) : [];
}

export async function urlOf({ git, remote }: Repository): Promise<string> {
  return /[/:]/.test(remote) ? remote : git.run(['remote', 'get-url', remote]);
}
