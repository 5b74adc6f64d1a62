import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { KEPT_BRANCHES } from '../rules/runs.ts';
import { REBASED_HEADS, unfinishedFinding, unfinishedOperation } from './agent-git.ts';
import type { Oid } from './objects.ts';
import type { Place } from './own-clone.ts';
import { isAncestor, type Repository } from './remote.ts';
import { asFolder, diffEntries, type Entry } from './trees.ts';
import type { CloneContents } from './work.ts';

const FORMER_TIPS = 50;
/** The entries of HEAD's reflog that made a commit. The others only moved to one. */
const MADE_HERE = /^(\w+) (commit|cherry-pick|revert|am|.*\((pick|reword|edit|squash|fixup|continue)\))[: ]/gm;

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

/** The work tree of a joined agent's clone. */
export class OwnCheckout {
  readonly #place: Place;
  readonly #repo: Repository;
  #staged: { tree: Oid; index: SavedIndex } | undefined;

  constructor(place: Place, repo: Repository) {
    this.#place = place;
    this.#repo = repo;
  }

  async contents(): Promise<CloneContents> {
    const { git, objects, tracking } = this.#repo;
    const head = await objects.resolve('HEAD');
    if (!head) throw new Error('This clone has no commit yet. Run: git pull');
    const operation = unfinishedOperation((name) => existsSync(join(this.#place.gitDir, name)));
    this.#staged = await stageAll(this.#place);
    const { tree } = await objects.commit(head);
    const reflog = async (...args: string[]): Promise<string> =>
      (await git.try(['reflog', 'show', ...args, '--'])).stdout;
    return {
      head,
      uncommitted: await diffEntries(objects, asFolder(tree), asFolder(this.#staged.tree)),
      obstacles: operation === undefined ? [] : [unfinishedFinding(operation)],
      interrupted: operation === undefined ? undefined : this.#rebasedHead(),
      formerTips: async () => (await reflog('--format=%H', `-${FORMER_TIPS}`, tracking)).split('\n').filter(Boolean),
      madeHere: async () =>
        new Set(Array.from((await reflog('--format=%H %gs', 'HEAD')).matchAll(MADE_HERE), ([, oid = '']) => oid)),
      fetchedTips: async () =>
        (await git.run(['rev-parse', `--exclude=*/${KEPT_BRANCHES}*`, '--remotes'])).split('\n').filter(Boolean),
      email: async () => /<(.*)>/.exec((await git.try(['var', 'GIT_AUTHOR_IDENT'])).stdout)?.[1] ?? '',
      hasRunFilter: async (name) => {
        const listed = await git.try(['config', '--name-only', '--get-regexp', '^filter\\.']);
        return listed.stdout
          .split('\n')
          .some((key) => key === `filter.${name}.clean` || key === `filter.${name}.process`);
      },
    };
  }

  /** During a rebase, HEAD has only the commits that were picked so far. */
  #rebasedHead(): Oid | undefined {
    const file = REBASED_HEADS.map((name) => join(this.#place.gitDir, name)).find((path) => existsSync(path));
    return file && readFileSync(file, 'utf8').trim();
  }

  /** The checked-out branch, if it was pushed as a branch of its own and so is not the team's. */
  async sideBranch(): Promise<string | undefined> {
    const { git, tracking } = this.#repo;
    const { stdout } = await git.try(['rev-parse', '--symbolic-full-name', 'HEAD', '@{upstream}']);
    const [branch = '', upstream = ''] = stdout.split('\n');
    return upstream.startsWith('refs/remotes/') && upstream !== tracking
      ? branch.slice('refs/heads/'.length)
      : undefined;
  }

  /** Submodules with edits that were not committed in them. Those stay in the clone. */
  async editedSubmodules(): Promise<string[]> {
    if (!existsSync(join(this.#place.root, '.gitmodules'))) return [];
    const listed = await this.#repo.git.run(['status', '--porcelain=v2', '-z', '--ignore-submodules=none']);
    return Array.from(listed.matchAll(/(?:^|\0)1 .. S.(?:M.|.U) (?:\w+ ){5}([^\0]+)/g), ([, path = '']) => path);
  }

  /**
   * Brings the clone to `tip`, once all that `contents` gave has landed or been kept. Its files become those of `files`,
   * uncommitted. A side branch is left as it was pushed.
   */
  async moveTo(tip: Oid, { files, isOnSideBranch }: { files?: Entry; isOnSideBranch: boolean }): Promise<void> {
    const { git } = this.#repo;
    const staged = this.#staged;
    if (!staged) throw new Error('A clone must be read before it is moved');
    const lock = join(this.#place.gitDir, 'index.lock');
    writeIndex(lock, staged.index);
    renameSync(lock, join(this.#place.gitDir, 'index'));
    // From the tree that was read, so that a file which was edited in the meantime keeps its edit.
    await git.run(['read-tree', '-m', '-u', staged.tree, files?.oid ?? tip]);
    if (files) await git.run(['read-tree', '--reset', tip]);
    if (isOnSideBranch) await this.#leaveSideBranch(tip);
    else await git.run(['update-ref', '-m', 'turnbot', 'HEAD', tip]);
  }

  /** For the team's local branch, or for none if that has commits of its own. */
  async #leaveSideBranch(tip: Oid): Promise<void> {
    const { git, objects, branch, tracking } = this.#repo;
    const local = await objects.resolve(`refs/heads/${branch}`);
    const isFree = local === undefined || (await isAncestor(this.#repo, local, tip));
    if (isFree && (await git.try(['branch', '--force', '--no-track', branch, tip])).isOk) {
      await git.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
      await git.try(['branch', `--set-upstream-to=${tracking}`]);
    } else {
      await git.run(['update-ref', '--no-deref', '-m', 'turnbot', 'HEAD', tip]);
    }
  }
}
