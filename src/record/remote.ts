import type { Git, GitResult } from './git.ts';
import type { Objects, Oid } from './objects.ts';

/** A git repository on this machine, and the remote branch that it follows. */
export interface Repository {
  git: Git;
  objects: Objects;
  /** A URL, or the name of one of the clone's remotes. */
  remote: string;
  branch: string;
  /** The local ref into which the branch is fetched. */
  tracking: string;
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

/** The remote could not be reached, or said no. The message says what to do about it. */
export class RemoteError extends Error {}

const ADVICE: [RegExp, string][] = [
  [
    /could not read (Username|Password)|Authentication failed|Permission denied \(|error: 40[13]/,
    'It asks for a password or key that turnbot does not have. Set up an SSH key or a git credential helper, or put a token in the URL.',
  ],
  [/Permission to \S+ denied/, "turnbot's key or account may read it but not push. Give it write access."],
  [/Host key verification/, 'Its SSH host is not known yet. Connect to it once with ssh and accept its key.'],
  [/currently checked out/, 'It is a working folder. Use a bare repository: `turnbot init` in that folder makes one.'],
  [
    /protected branch|hook declined/,
    'It refuses the push. Let turnbot push to this branch, or give the team another with #branch.',
  ],
  [
    /\.lock': File exists/,
    'A git command that was killed left that lock file behind. Delete it, and turnbot carries on.',
  ],
  [/couldn't find remote ref/, 'It has no such branch. Check the name after #, or push the branch first.'],
  [
    /No space left|unpacker error|unable to (write|create)/,
    'A disk is full or read-only. Make room, and turnbot carries on.',
  ],
  [/./, 'Check the address and the network.'],
];

function remoteError({ stdout, stderr }: GitResult): RemoteError {
  const said = `${stderr}\n${stdout}`;
  const lines = said.split(/[\r\n]+/).map((line) => line.trim());
  const cause = lines.find((line) => /^(ssh|fatal|remote: error|error: (?!failed to push|atomic)|!)|denied/.test(line));
  const gist = (cause ?? lines[0] ?? '').replace(/^(fatal: |!\t\S+\t)/, '').slice(0, 200);
  const advice = ADVICE.find(([sign]) => sign.test(said))?.[1];
  return new RemoteError(`The team's repository cannot be used (${gist}). ${advice}`);
}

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
  const quietly = ['--no-tags', '--no-auto-gc', '--no-write-fetch-head', '--no-recurse-submodules'];
  await askRemote(repo.git, ['fetch', '--progress', ...quietly, repo.remote, `+${ref}:${into}`]);
  const oid = await repo.objects.resolve(into);
  if (!oid) throw new Error(`Fetching ${ref} left no ${into}`);
  return oid;
}

export function fetchTip(repo: Repository): Promise<Oid> {
  return fetchRef(repo, branchRef(repo), repo.tracking);
}

/** The compare-and-swap: all of the refs move, or none. A failure without stale refs may still have landed. */
export async function push(repo: Repository, updates: RefUpdate[], patienceMs = PATIENCE_MS): Promise<PushResult> {
  const leases = updates.flatMap(({ ref, from }) =>
    from === undefined ? [] : `--force-with-lease=${ref}:${from ?? ''}`,
  );
  const specs = updates.map(({ ref, to, from }) => `${from === undefined ? '+' : ''}${to}:${ref}`);
  const flags = [
    '--porcelain',
    '--progress',
    '--no-verify',
    '--no-follow-tags',
    '--no-signed',
    '--recurse-submodules=no',
  ];
  if (updates.length > 1) flags.push('--atomic');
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
