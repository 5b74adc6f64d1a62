import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Address, loginOf } from './address.ts';
import { type Env, Git } from './git.ts';
import { Objects, type Oid } from './objects.ts';
import { askRemote, RemoteError, type Repository } from './remote.ts';

/** The last tip that this host believed. It is how a rewritten history is noticed after a restart. */
export const TRUSTED_REF = 'refs/turnbot/trusted';

/** Replaces a file in one step, and a symbolic link rather than its target. */
export function replaceFile(path: string, content: string | Uint8Array): void {
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.lock`;
  rmSync(draft, { force: true });
  writeFileSync(draft, content, { flag: 'wx' });
  renameSync(draft, path);
}

/** For a small file of ours that is written on every turn and never shrinks. A rename would make ext4 flush it. */
export function overwriteFile(path: string, content: string): void {
  if (existsSync(path)) writeFileSync(path, content, { flag: 'r+' });
  else replaceFile(path, content);
}

/** What `git init` makes, without the process and the sample hooks. */
export function makeGitDir(dir: string, { head, config }: { head: string; config: string }): void {
  for (const folder of ['objects/info', 'refs/heads', 'info']) mkdirSync(join(dir, folder), { recursive: true });
  replaceFile(join(dir, 'config'), config);
  replaceFile(join(dir, 'HEAD'), `${head}\n`);
}

/** Only for a folder that no live process uses: any lock in it is then a leftover. */
export function removeLocks(gitDir: string): void {
  const refs = readdirSync(join(gitDir, 'refs'), { recursive: true, encoding: 'utf8' }).map((ref) => join('refs', ref));
  const locks = [...readdirSync(gitDir), ...refs].filter((name) => name.endsWith('.lock'));
  for (const lock of locks) rmSync(join(gitDir, lock), { force: true });
}

/** Git says much the same of a damaged remote, so this is a reason to look and no proof. */
export function suggestsDamage(error: unknown): boolean {
  return /corrupt|is empty|bad (object|tree)|did not send all|inflate|unable to read|not a git repository/i.test(
    String(error),
  );
}

/** A thorough look reads every object. */
export async function isDamaged({ git }: Repository, isThorough: boolean): Promise<boolean> {
  if (!['HEAD', 'objects', 'refs'].every((name) => existsSync(join(git.cwd, name)))) return true;
  if (!isThorough) return false;
  const { isOk, stdout, stderr } = await git.try(['fsck', '--no-dangling', '--no-progress']);
  // It also objects to oddities in the team's own history, which a new copy would have too.
  return !isOk && /corrupt|is empty|missing|invalid sha1|broken link|inflate|mismatch/.test(stdout + stderr);
}

async function defaultBranch(git: Git, url: string): Promise<string> {
  const listed = await askRemote(git, ['ls-remote', '--symref', url, 'HEAD', 'refs/heads/*']);
  const branches = Array.from(listed.matchAll(/^\w+\trefs\/heads\/(.+)$/gm), ([, name]) => name);
  const head = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1];
  const branch = head ?? (branches.length === 1 ? branches[0] : branches.find((name) => name === 'main'));
  if (branch) return branch;
  throw new RemoteError(
    `${url} has no default branch. Run \`turnbot init\` in a clone of it, or name one with #branch.`,
  );
}

/** The host's own bare copy of a team's repository. It is a cache: deleting it loses nothing. */
export async function openMirror(dir: string, address: Address, env: Env): Promise<Repository> {
  const headFile = join(dir, 'HEAD');
  mkdirSync(dir, { recursive: true });
  const git = new Git(dir, env, { ...loginOf(address), env: { ...loginOf(address).env, GIT_DIR: dir } });
  const known = existsSync(headFile)
    ? /^ref: refs\/heads\/(.+)$/m.exec(readFileSync(headFile, 'utf8'))?.[1]
    : undefined;
  const branch = address.branch ?? known ?? (await defaultBranch(new Git(dir, env, loginOf(address)), address.url));
  const config = '[core]\n\tbare = true\n[pack]\n\tthreads = 1\n';
  if (known !== branch) makeGitDir(dir, { head: `ref: refs/heads/${branch}`, config });
  const objects = new Objects(git, join(dir, 'objects'));
  return { git, objects, remote: address.url, branch, tracking: 'refs/turnbot/fetched' };
}

export function setMirrorRef({ git }: Repository, ref: string, oid: Oid): void {
  overwriteFile(join(git.cwd, ref), `${oid}\n`);
}

/** Packs loose objects once there are many. Unreachable ones get a day, since a write may be building on them. */
export async function tidyMirror({ git }: Repository): Promise<void> {
  const OBJECTS_IN_ONE_FOLDER = 8;
  const sample = join(git.cwd, 'objects/17');
  if (!existsSync(sample) || readdirSync(sample).length < OBJECTS_IN_ONE_FOLDER) return;
  await git.run(['repack', '-d', '-q']);
  await git.run(['prune', '--expire=1.day.ago']);
  const MAX_PACKS = 40;
  const packs = readdirSync(join(git.cwd, 'objects/pack')).filter((name) => name.endsWith('.pack'));
  if (packs.length > MAX_PACKS) await git.run(['repack', '-A', '-d', '-q']);
}
