import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Env, Git } from './git.ts';
import { type Hash, Objects, type Oid } from './objects.ts';
import { askRemote, branchRef, ONLY_THE_REF, type Repository, successorBranch } from './remote.ts';

/** First a little, which is mostly enough, and then all. A second `--deepen` can fetch nothing although there is more. */
const DEEPENINGS = ['--deepen=200', '--unshallow'];

/** A clone that belongs to whoever runs the CLI, so its own config and credentials are used. */
export interface Place {
  git: Git;
  root: string;
  gitDir: string;
  objectsDir: string;
  hash: Hash;
  /** The remote-tracking ref that its branch follows. */
  upstream?: string;
}

export async function findPlace(cwd: string, env: Env): Promise<Place | undefined> {
  const args = ['rev-parse', '--show-toplevel', '--absolute-git-dir', '--git-path', 'objects', '--show-object-format'];
  const { stdout } = await new Git(cwd, env).try([...args, '--symbolic-full-name', '@{upstream}']);
  const [root, gitDir, objectsDir, format, upstream] = stdout.split('\n');
  if (!root || !gitDir || !objectsDir) return undefined;
  const follows = upstream?.startsWith('refs/remotes/') ? upstream : undefined;
  const hash = format === 'sha256' ? format : 'sha1';
  return { git: new Git(root, env), root, gitDir, hash, objectsDir: resolve(cwd, objectsDir), upstream: follows };
}

async function guessUpstream({ git }: Place): Promise<string | undefined> {
  const remotes = (await git.run(['remote'])).split('\n');
  const remote = remotes.includes('origin') ? 'origin' : remotes[0];
  if (!remote) return undefined;
  const remoteHead = await git.try(['symbolic-ref', '-q', `refs/remotes/${remote}/HEAD`]);
  if (remoteHead.isOk) return remoteHead.stdout.trim();
  return `refs/remotes/${remote}/${await git.run(['symbolic-ref', '--short', 'HEAD'])}`;
}

/** Undefined for a clone without a remote. */
export async function openOwnClone(place: Place, upstream = place.upstream): Promise<Repository | undefined> {
  const tracking = upstream ?? (await guessUpstream(place));
  const [, remote, branch] = /^refs\/remotes\/([^/]+)\/(.+)$/.exec(tracking ?? '') ?? [];
  return remote && branch ? ownRepository(place, remote, branch) : undefined;
}

/** Each call fetches more of a shallow clone's history than the last, and calls at one time share a fetch. */
function deepener({ git, objectsDir }: Place, source: () => Repository): () => Promise<boolean> {
  const file = join(objectsDir, '../shallow');
  let fetches = 0;
  let deepening: Promise<boolean> | undefined;
  const deepen = async (): Promise<boolean> => {
    const how = existsSync(file) ? DEEPENINGS[fetches] : undefined;
    if (how === undefined) return false;
    const repo = source();
    const options = ['--progress', ...ONLY_THE_REF, how, '--refmap='];
    await askRemote(git, ['fetch', ...options, repo.remote, branchRef(repo)]);
    fetches += 1;
    return true;
  };
  return () => {
    deepening ??= deepen().finally(() => {
      deepening = undefined;
    });
    return deepening;
  };
}

/** Notes the new name as the remote's default, and makes the local branch follow it, as the forges advise doing by hand. */
async function followRename(repo: Repository): Promise<boolean> {
  const { git, remote, tracking } = repo;
  const remoteHead = `refs/remotes/${remote}/HEAD`;
  const noted = (await git.try(['symbolic-ref', '-q', remoteHead])).stdout.trim();
  const successor = noted === tracking ? await successorBranch(repo) : undefined;
  if (successor === undefined) return false;
  const followers = await git.try([
    'config',
    '--name-only',
    '--fixed-value',
    '--get-regexp',
    '^branch\\..*\\.merge$',
    branchRef(repo),
  ]);
  repo.branch = successor;
  repo.tracking = `refs/remotes/${remote}/${successor}`;
  await git.run(['update-ref', repo.tracking, tracking]);
  await git.run(['symbolic-ref', remoteHead, repo.tracking]);
  await git.run(['update-ref', '-d', tracking]);
  for (const key of followers.stdout.split('\n').filter(Boolean)) {
    await git.try(['branch', `--set-upstream-to=${repo.tracking}`, key.slice('branch.'.length, -'.merge'.length)]);
  }
  return true;
}

export function ownRepository(place: Place, remote: string, branch: string): Repository {
  const { git, objectsDir, hash } = place;
  const repo: Repository = {
    git,
    objects: new Objects(
      git,
      objectsDir,
      hash,
      deepener(place, () => repo),
    ),
    remote,
    branch,
    tracking: `refs/remotes/${remote}/${branch}`,
    isOwnClone: true,
    followRename: () => followRename(repo),
  };
  return repo;
}

/** Git's reason, if the clone could not be brought to `tip`. It is then left alone. */
export async function fastForward({ git }: Repository, tip: Oid): Promise<string | undefined> {
  const { isOk, stderr } = await git.try(['merge', '--ff-only', '--quiet', '--no-autostash', tip]);
  return isOk ? undefined : (/^(?:fatal|error): (.*)/m.exec(stderr)?.[1] ?? stderr.trim());
}

/** Whether that reason is the clone's own commits or edits. */
export function isOwnWorkInTheWay(reason: string): boolean {
  return /Not possible to fast-forward|would be overwritten|would lose untracked/.test(reason);
}

export async function hasEdits({ git }: Repository): Promise<boolean> {
  return (await git.run(['status', '--porcelain'])) !== '';
}
