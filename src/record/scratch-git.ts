import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Git } from './git.ts';
import { makeGitDir } from './git-dir.ts';
import { isWorkPath } from './layout.ts';
import type { Repository } from './remote.ts';

/** Files by path. */
export type Contents = Map<string, Uint8Array>;

/** Git on a work tree and a git folder of turnbot's, which reads no config but that folder's and so starts no driver. */
export function isolatedGit({ git, objects }: Repository, workTree: string, gitDir: string): Git {
  const env = {
    GIT_DIR: gitDir,
    GIT_WORK_TREE: workTree,
    GIT_OBJECT_DIRECTORY: objects.dir,
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    GIT_NO_LAZY_FETCH: '1',
  };
  return new Git(workTree, { PATH: git.env.PATH ?? '' }, { env });
}

export function writeContents(folder: string, files: Contents): void {
  mkdirSync(folder, { recursive: true });
  for (const [path, bytes] of files) {
    if (!isWorkPath(path)) continue;
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
}

/** Lends a throw-away repository that shares the objects of `repo`, with only these files in its work tree. */
export async function withScratchGit<Result>(
  repo: Repository,
  files: Contents,
  use: (git: Git, gitDir: string) => Promise<Result>,
): Promise<Result> {
  const parent = mkdtempSync(join(tmpdir(), 'turnbot-git-'));
  const [workTree, gitDir] = [join(parent, 'work'), join(parent, 'git')];
  try {
    makeGitDir(gitDir, { branch: 'none', hash: repo.objects.hash, config: '' });
    writeContents(workTree, files);
    return await use(isolatedGit(repo, workTree, gitDir), gitDir);
  } finally {
    rmSync(parent, { recursive: true, force: true });
  }
}
