import { randomUUID } from 'node:crypto';
import { copyFileSync, existsSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Env, Git } from './git.ts';
import { Objects, type Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { asFolder, diffEntries, editsOf, editTree } from './trees.ts';
import type { Checkout, Look } from './work.ts';

/** A clone that belongs to whoever runs the CLI, so its own config and credentials are used. */
export interface Place {
  git: Git;
  root: string;
  gitDir: string;
  objectsDir: string;
  /** The remote-tracking ref that its branch follows. */
  upstream?: string;
}

export async function findPlace(cwd: string, env: Env): Promise<Place | undefined> {
  const args = ['rev-parse', '--show-toplevel', '--absolute-git-dir', '--git-path', 'objects'];
  const { stdout } = await new Git(cwd, env).try([...args, '--symbolic-full-name', '@{upstream}']);
  const [root, gitDir, objectsDir, upstream] = stdout.split('\n');
  if (!root || !gitDir || !objectsDir) return undefined;
  const follows = upstream?.startsWith('refs/remotes/') ? upstream : undefined;
  return { git: new Git(root, env), root, gitDir, objectsDir: resolve(cwd, objectsDir), upstream: follows };
}

async function guessUpstream({ git }: Place): Promise<string | undefined> {
  const [remote] = (await git.run(['remote'])).split('\n').sort((a) => (a === 'origin' ? -1 : 0));
  if (!remote) return undefined;
  const remoteHead = await git.try(['symbolic-ref', '-q', `refs/remotes/${remote}/HEAD`]);
  if (remoteHead.isOk) return remoteHead.stdout.trim();
  return `refs/remotes/${remote}/${await git.run(['symbolic-ref', '--short', 'HEAD'])}`;
}

/** Undefined for a clone without a remote. */
export async function openOwnClone(place: Place, upstream = place.upstream): Promise<Repository | undefined> {
  const tracking = upstream ?? (await guessUpstream(place));
  const [, remote, branch] = /^refs\/remotes\/([^/]+)\/(.+)$/.exec(tracking ?? '') ?? [];
  if (!tracking || !remote || !branch) return undefined;
  return { git: place.git, objects: new Objects(place.git, place.objectsDir), remote, branch, tracking };
}

/** Runs on a copy of the index, so that a refusal leaves the clone exactly as it was. */
async function withScratchIndex<Result>({ gitDir }: Place, use: (env: Env) => Promise<Result>): Promise<Result> {
  const index = join(gitDir, 'index');
  const scratch = join(gitDir, `turnbot-index-${randomUUID()}`);
  if (existsSync(index)) {
    copyFileSync(index, scratch);
    // Git rereads files that are as new as the index. A fresh date on the copy would hide their edits.
    const { atime, mtime } = statSync(index);
    utimesSync(scratch, atime, mtime);
  }
  try {
    return await use({ GIT_INDEX_FILE: scratch });
  } finally {
    rmSync(scratch, { force: true });
  }
}

export function ownCheckout(place: Place, { git, objects }: Repository): Checkout {
  return {
    async look(): Promise<Look> {
      const head = await objects.resolve('HEAD');
      if (!head) throw new Error('This clone has no commit yet. Run: git pull');
      const isUnfinished = ['MERGE_HEAD', 'rebase-merge', 'rebase-apply'].some((name) =>
        existsSync(join(place.gitDir, name)),
      );
      if (isUnfinished) throw new Error('A merge or rebase is under way in this clone. Finish it or abort it first.');
      const tree = await withScratchIndex(place, async (env) => {
        await git.run(['add', '--all'], { env });
        return git.run(['write-tree'], { env });
      });
      return {
        head,
        uncommitted: await diffEntries(objects, asFolder((await objects.commit(head)).tree), asFolder(tree)),
      };
    },
    async moveTo(tip: Oid, look: Look): Promise<void> {
      const landed = await editTree(objects, look.head, editsOf(look.uncommitted));
      // From the landed tree to the tip, so that a file which was edited in the meantime keeps its edit.
      await git.run(['read-tree', '--reset', landed]);
      await git.try(['update-index', '-q', '--refresh']);
      await git.run(['read-tree', '-m', '-u', landed, tip]);
      await git.run(['update-ref', '-m', 'turnbot', 'HEAD', tip]);
    },
  };
}

/** False if the clone has commits or edits of its own in the way. It is then left alone. */
export async function fastForward({ git }: Repository, tip: Oid): Promise<boolean> {
  return (await git.try(['merge', '--ff-only', '--quiet', '--no-autostash', tip])).isOk;
}
