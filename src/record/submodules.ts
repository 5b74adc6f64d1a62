// Git's status does not look into a submodule's folder without reading that submodule's config, so this does.

import { lstatSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { refsIn, unreachable } from './agent-commits.ts';
import { isRealFolder } from './agent-file.ts';
import { leadsElsewhere } from './agent-git.ts';
import { Git } from './git.ts';
import type { Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { withScratchGit } from './scratch-git.ts';
import { diffCommits, SUBMODULE } from './trees.ts';
import type { Unfit } from './work.ts';

/** The commit that each submodule is pinned to, by its path. */
type Pins = Map<string, Oid>;

const MAX_POINTER_BYTES = 4096;
const latestPins = new WeakMap<Repository, { commit: Oid; pins: Pins }>();

/** Worked out from the last commit asked about, since listing a whole tree takes long. */
export async function submodulesAt(repo: Repository, commit: Oid): Promise<Pins> {
  const known = latestPins.get(repo);
  const isUsable = known !== undefined && (await repo.objects.has(known.commit));
  const pins = new Map(isUsable ? known.pins : []);
  for (const { path, after } of await diffCommits(repo.objects, isUsable ? known.commit : undefined, commit)) {
    if (after?.mode === SUBMODULE) pins.set(path, after.oid);
    else pins.delete(path);
  }
  latestPins.set(repo, { commit, pins });
  return pins;
}

/** Undefined unless it lies within the clone. */
function gitDirOf(clone: string, folder: string): string | undefined {
  const pointer = join(folder, '.git');
  const stats = lstatSync(pointer, { throwIfNoEntry: false });
  const isFile = stats?.isFile() && stats.size < MAX_POINTER_BYTES;
  const gitDir = resolve(folder, (isFile && /^gitdir: (.+)/.exec(readFileSync(pointer, 'utf8'))?.[1]) || '.git');
  return !leadsElsewhere(gitDir) && realpathSync(gitDir) === gitDir && gitDir.startsWith(`${clone}/`)
    ? gitDir
    : undefined;
}

/** Whether the folder holds exactly the pinned commit, and the submodule's remote has every commit that is there. */
function isUntouched(repo: Repository, folder: string, gitDir: string, pinned: Oid): Promise<boolean> {
  return withScratchGit(repo, new Map(), async (scratch, scratchDir) => {
    const env = { GIT_DIR: scratchDir, GIT_WORK_TREE: folder, GIT_OBJECT_DIRECTORY: join(gitDir, 'objects') };
    const git = new Git(folder, {}, { env: { ...scratch.env, ...env } });
    const refs = [...(await refsIn(git, gitDir))];
    const isTheirs = ([ref]: [string, Oid]): boolean => /^refs\/(remotes|tags)\//.test(ref);
    const own = [pinned, ...refs.filter((ref) => !isTheirs(ref)).map(([, oid]) => oid)];
    if (!(await git.try(['read-tree', pinned])).isOk) return false;
    if (
      (
        await unreachable(
          git,
          own,
          refs.filter(isTheirs).map(([, oid]) => oid),
        )
      ).length > 0
    )
      return false;
    return (await git.run(['ls-files', '--modified', '--others', '--exclude-standard'])) === '';
  });
}

/** The submodules in which something was changed. It cannot land, since it belongs to another repository. */
export async function changedSubmodules(repo: Repository, clone: string, head: Oid): Promise<Unfit[]> {
  const unfit: Unfit[] = [];
  for (const [path, pinned] of await submodulesAt(repo, head)) {
    const folder = join(clone, path);
    if (!isRealFolder(folder) || readdirSync(folder).length === 0) continue;
    const gitDir = gitDirOf(clone, folder);
    if (gitDir && (await isUntouched(repo, folder, gitDir, pinned))) continue;
    const reason =
      'it is a submodule, another repository, and what you changed inside it cannot land. Put it back as it was, and say in your summary what should change there';
    unfit.push({
      path,
      reason,
      gitDir: gitDir?.startsWith(`${folder}/`) ? undefined : gitDir?.slice(clone.length + 1),
    });
  }
  return unfit;
}
