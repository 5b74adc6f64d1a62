import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Hash } from './objects.ts';

/** Replaces a file in one step, and a symbolic link rather than its target. */
export function replaceFile(path: string, content: string | Uint8Array, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.lock`;
  rmSync(draft, { force: true });
  writeFileSync(draft, content, { flag: 'wx', mode });
  renameSync(draft, path);
}

/** For a small file of ours that is written on every turn and never shrinks. A rename would make ext4 flush it. */
export function overwriteFile(path: string, content: string): void {
  if (existsSync(path)) writeFileSync(path, content, { flag: 'r+' });
  else replaceFile(path, content);
}

/** What a git folder's config must say of its hash. */
export function formatConfig(hash: Hash): string {
  return hash === 'sha1' ? '' : `[core]\n\trepositoryFormatVersion = 1\n[extensions]\n\tobjectFormat = ${hash}\n`;
}

export function hashOf(gitDir: string): Hash {
  return /objectformat = sha256/i.test(readFileSync(join(gitDir, 'config'), 'utf8')) ? 'sha256' : 'sha1';
}

/** What `git init` makes, without the process and the sample hooks. */
export function makeGitDir(
  dir: string,
  { branch, hash, config }: { branch: string; hash: Hash; config: string },
): void {
  for (const folder of ['objects/info', 'refs/heads', 'info']) mkdirSync(join(dir, folder), { recursive: true });
  replaceFile(join(dir, 'config'), formatConfig(hash) + config);
  replaceFile(join(dir, 'HEAD'), `ref: refs/heads/${branch}\n`);
}

/** Only for a folder that no live process uses: any lock in it is then a leftover. */
export function removeLocks(gitDir: string): void {
  const refs = readdirSync(join(gitDir, 'refs'), { recursive: true, encoding: 'utf8' }).map((ref) => join('refs', ref));
  const locks = [...readdirSync(gitDir), ...refs].filter((name) => name.endsWith('.lock'));
  for (const lock of locks) rmSync(join(gitDir, lock), { force: true });
}
