import type { Git } from './git.ts';
import type { Objects, Oid } from './objects.ts';
import { type RemoteError, remoteError } from './remote-error.ts';

/** A git repository on this machine, and the remote branch that it follows. */
export interface Repository {
  git: Git;
  objects: Objects;
  /** A URL, or the name of one of the clone's remotes. */
  remote: string;
  branch: string;
  /** The local ref into which the branch is fetched. */
  tracking: string;
  /** It is someone's own clone, and holds files of Git LFS. */
  hasLfs?: boolean;
}

export interface RefUpdate {
  ref: string;
  to: Oid;
  /** What the ref must be now: an id, or null if it must not exist. Absent for a ref that any writer may overwrite. */
  from?: Oid | null;
}

export type PushResult = { isPushed: true } | { isPushed: false; staleRefs: string[]; error: RemoteError };

export const BOT_REF = 'refs/turnbot/bot';
export const STANDBY_REF = 'refs/turnbot/standby';
/** Moved by a standby that is in the chat all the same, since it leads another team. */
export const CHAT_STANDBY_REF = 'refs/turnbot/standby-in-chat';
export const SEEN_REFS = 'refs/turnbot/seen/';
export const PATIENCE_MS = 20_000;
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
  const result = await git.try(args, { patienceMs });
  if (!result.isOk) throw remoteError(result);
  return result.stdout;
}

export function branchRef({ branch }: Pick<Repository, 'branch'>): string {
  return `refs/heads/${branch}`;
}

/** The branch and turnbot's small refs, in one trip. */
export async function listRefs(repo: Repository, patienceMs = PATIENCE_MS): Promise<Map<string, Oid>> {
  const patterns = [branchRef(repo), BOT_REF, STANDBY_REF, CHAT_STANDBY_REF, `${SEEN_REFS}*`];
  const listed = await askRemote(repo.git, ['ls-remote', repo.remote, ...patterns], patienceMs);
  return new Map(Array.from(listed.matchAll(/^(\w+)\t(.+)$/gm), ([, oid = '', ref = '']) => [ref, oid]));
}

export async function fetchRef(repo: Repository, ref: string, into = ref): Promise<Oid> {
  await askRemote(repo.git, ['fetch', '--progress', ...ONLY_THE_REF, repo.remote, `+${ref}:${into}`]);
  const oid = await repo.objects.resolve(into);
  if (!oid) throw new Error(`Fetching ${ref} left no ${into}`);
  return oid;
}

export function fetchTip(repo: Repository): Promise<Oid> {
  return fetchRef(repo, branchRef(repo), repo.tracking);
}

/** Git LFS does this in a hook, and turnbot runs none. Without it only the files' pointers would reach the remote. */
async function uploadLargeFiles({ git, remote }: Repository, updates: RefUpdate[]): Promise<void> {
  const env = { GIT_LFS_FORCE_PROGRESS: '1' };
  const result = await git.try(['lfs', 'push', remote, ...updates.map(({ to }) => to)], { env });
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
  if (repo.hasLfs) await uploadLargeFiles(repo, updates);
  const result = await repo.git.try(['push', ...flags, ...leases, repo.remote, ...specs], { patienceMs });
  if (result.isOk) return { isPushed: true };
  const staleRefs = [
    ...result.stdout.matchAll(/^!\t\w+:(\S+)\t.*stale info/gm),
    // The ref can also move after git has compared it, and then it is the remote that says so.
    ...`${result.stdout}${result.stderr}`.matchAll(/cannot lock ref '([^']+)': is at \w+ but expected/g),
  ].map(([, ref = '']) => ref);
  return { isPushed: false, staleRefs, error: remoteError(result) };
}

export async function isAncestor({ git }: Repository, ancestor: Oid, of: Oid): Promise<boolean> {
  return ancestor === of || (await git.try(['merge-base', '--is-ancestor', ancestor, of])).isOk;
}

export async function mergeBase({ git }: Repository, a: Oid, b: Oid): Promise<Oid | undefined> {
  const { isOk, stdout } = await git.try(['merge-base', a, b]);
  return isOk ? stdout.trim() : undefined;
}

export async function urlOf({ git, remote }: Repository): Promise<string> {
  return /[/:]/.test(remote) ? remote : git.run(['remote', 'get-url', remote]);
}
