import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Address, loginOf } from './address.ts';
import { type Env, Git } from './git.ts';
import { hashOf, makeGitDir, overwriteFile, replaceFile } from './git-dir.ts';
import { homeBranch } from './home-branch.ts';
import { type Hash, Objects, type Oid } from './objects.ts';
import {
  askRemote,
  branchRef,
  defaultBranchOf,
  fetchRef,
  listRefs,
  type Repository,
  successorBranch,
} from './remote.ts';
import { RemoteError } from './remote-error.ts';

/** The last tip that this host believed. It is how a rewritten history is noticed after a restart. */
export const TRUSTED_REF = 'refs/turnbot/trusted';

const MIRROR_CONFIG = '[core]\n\tbare = true\n[pack]\n\tthreads = 1\n';

/** The remote's default branch when the mirror was made. A branch that an address names is followed only if it was that one. */
const DEFAULT_BRANCH_FILE = 'default-branch';

interface Shape {
  branch: string;
  hash: Hash;
}

function defaultBranch(listed: string, url: string): string {
  const branches = Array.from(listed.matchAll(/^\w+\trefs\/heads\/(.+)$/gm), ([, name]) => name);
  const head = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1];
  const branch = head ?? (branches.length === 1 ? branches[0] : branches.find((name) => name === 'main'));
  if (branch) return branch;
  throw new RemoteError(
    `${url} has no default branch. Run \`turnbot init\` in a clone of it, or name one with #branch.`,
  );
}

/** An empty remote lists no id to tell its hash by, but a clone of it takes that hash on. */
async function hashOfEmpty(git: Git, url: string): Promise<Hash> {
  const probe = mkdtempSync(join(tmpdir(), 'turnbot-probe-'));
  try {
    await askRemote(git, ['clone', '--bare', '--quiet', url, probe]);
    return hashOf(probe);
  } finally {
    rmSync(probe, { recursive: true, force: true });
  }
}

async function shapeOfRemote(git: Git, { url, branch }: Address): Promise<Shape> {
  const listed = await askRemote(git, ['ls-remote', '--symref', url, 'HEAD', 'refs/heads/*']);
  const [oid] = /^[\da-f]+(?=\t)/m.exec(listed) ?? [];
  const shape = { branch: branch ?? defaultBranch(listed, url) };
  if (oid === undefined) return { ...shape, hash: await hashOfEmpty(git, url) };
  return { ...shape, hash: oid.length === 40 ? 'sha1' : 'sha256' };
}

function shapeOfMirror(dir: string): Shape | undefined {
  if (!['HEAD', 'config'].every((name) => existsSync(join(dir, name)))) return undefined;
  const branch = /^ref: refs\/heads\/(.+)$/m.exec(readFileSync(join(dir, 'HEAD'), 'utf8'))?.[1];
  return branch === undefined ? undefined : { branch, hash: hashOf(dir) };
}

async function tipIfAny(repo: Repository, branch: string): Promise<Oid | undefined> {
  const ref = branchRef({ branch });
  return (await listRefs(repo, [ref])).has(ref) ? fetchRef(repo, ref, 'refs/turnbot/fetched-default') : undefined;
}

/** The host's own bare copy of a team's repository. It is a cache: deleting it loses nothing. */
export async function openMirror(dir: string, address: Address, env: Env): Promise<Repository> {
  const login = loginOf(address);
  mkdirSync(dir, { recursive: true });
  const known = shapeOfMirror(dir);
  const { branch, hash } = known ?? (await shapeOfRemote(new Git(dir, env, login), address));
  if (!known) makeGitDir(dir, { branch, hash, config: MIRROR_CONFIG });
  const git = new Git(dir, env, { ...login, env: { ...login.env, GIT_DIR: dir } });
  const objects = new Objects(git, join(dir, 'objects'), hash);
  const file = join(dir, DEFAULT_BRANCH_FILE);
  const switchTo = (name: string): void => {
    repo.branch = name;
    replaceFile(join(dir, 'HEAD'), `ref: refs/heads/${name}\n`);
  };
  const followRename = async (): Promise<boolean> => {
    const wasDefault = address.branch === undefined || readFileSync(file, 'utf8') === repo.branch;
    const successor = wasDefault ? await successorBranch(repo) : undefined;
    if (successor === undefined) return false;
    switchTo(successor);
    replaceFile(file, successor);
    return true;
  };
  const repo = { git, objects, remote: address.url, branch, tracking: 'refs/turnbot/fetched', followRename };
  if (address.branch !== undefined && !existsSync(file)) replaceFile(file, (await defaultBranchOf(repo)) ?? '');
  if (address.branch === undefined && !(await objects.resolve(repo.tracking))) {
    // The team stays where it is when another branch becomes the default.
    switchTo((await homeBranch(objects, branch, (name) => tipIfAny(repo, name))) ?? branch);
  }
  return repo;
}

export function setMirrorRef({ git }: Repository, ref: string, oid: Oid): void {
  overwriteFile(join(git.cwd, ref), `${oid}\n`);
}
