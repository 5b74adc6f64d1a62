import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Env, Git } from './git.ts';
import { type Hash, Objects, type Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { asFolder, diffEntries } from './trees.ts';
import type { Checkout, Look } from './work.ts';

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

export function ownRepository(place: Place, remote: string, branch: string): Repository {
  const { git, objectsDir, hash } = place;
  const objects = new Objects(git, objectsDir, hash);
  return {
    git,
    objects,
    remote,
    branch,
    tracking: `refs/remotes/${remote}/${branch}`,
    // The first such file may be stored only when the work is staged.
    get hasLfs(): boolean {
      return existsSync(join(objectsDir, '../lfs/objects'));
    },
  };
}

interface SavedIndex {
  bytes: Buffer;
  savedAt: Date;
}

function readIndex(path: string): SavedIndex {
  return { bytes: readFileSync(path), savedAt: statSync(path).mtime };
}

/** Git rereads files that are as new as the index. A fresh date on a copy would hide their edits. */
function writeIndex(path: string, { bytes, savedAt }: SavedIndex): void {
  writeFileSync(path, bytes, { flag: 'wx' });
  utimesSync(path, savedAt, savedAt);
}

/** Stages everything in a copy of the index, so that a refusal leaves the clone exactly as it was. */
async function stageAll({ git, gitDir }: Place): Promise<{ tree: Oid; index: SavedIndex }> {
  const own = join(gitDir, 'index');
  const copy = join(gitDir, `turnbot-index-${randomUUID()}`);
  const env = { GIT_INDEX_FILE: copy };
  try {
    if (existsSync(own)) writeIndex(copy, readIndex(own));
    await git.run(['add', '--all'], { env });
    return { tree: await git.run(['write-tree'], { env }), index: readIndex(copy) };
  } finally {
    rmSync(copy, { force: true });
  }
}

export function ownCheckout(place: Place, { git, objects }: Repository): Checkout {
  const inGitDir = (name: string): string => join(place.gitDir, name);
  let staged: { tree: Oid; index: SavedIndex } | undefined;
  return {
    async look(): Promise<Look> {
      const head = await objects.resolve('HEAD');
      if (!head) throw new Error('This clone has no commit yet. Run: git pull');
      if (['MERGE_HEAD', 'rebase-merge', 'rebase-apply'].map(inGitDir).some(existsSync)) {
        throw new Error('A merge or rebase is under way in this clone. Finish it or abort it first.');
      }
      staged = await stageAll(place);
      const { tree } = await objects.commit(head);
      return { head, uncommitted: await diffEntries(objects, asFolder(tree), asFolder(staged.tree)) };
    },
    async moveTo(tip: Oid): Promise<void> {
      if (!staged) throw new Error('A clone must be looked at before it is moved');
      writeIndex(inGitDir('index.lock'), staged.index);
      renameSync(inGitDir('index.lock'), inGitDir('index'));
      // From the landed tree to the tip, so that a file which was edited in the meantime keeps its edit.
      await git.run(['read-tree', '-m', '-u', staged.tree, tip]);
      await git.run(['update-ref', '-m', 'turnbot', 'HEAD', tip]);
    },
  };
}

/** False if the clone has commits or edits of its own in the way. It is then left alone. */
export async function fastForward({ git }: Repository, tip: Oid): Promise<boolean> {
  return (await git.try(['merge', '--ff-only', '--quiet', '--no-autostash', tip])).isOk;
}

export async function hasEdits({ git }: Repository): Promise<boolean> {
  return (await git.run(['status', '--porcelain'])) !== '';
}
