import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isPlaceholder } from '../process/claude-placeholders.ts';
import { readAgentCommits } from './agent-commits.ts';
import { readAgentFile, takeOutOfClone } from './agent-file.ts';
import { AgentGit } from './agent-git.ts';
import { asGitStores } from './attributes.ts';
import { type Git, nulList } from './git.ts';
import { formatConfig, makeGitDir, overwriteFile, removeLocks, replaceFile } from './git-dir.ts';
import type { Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { isolatedGit } from './scratch-git.ts';
import { changedSubmodules, submodulesAt } from './submodules.ts';
import { diffCommits, type Entry, editsOf, editTree, entryAt, type FileChange, isSame } from './trees.ts';
import type { CloneContents, Unfit } from './work.ts';

const CHECKED_OUT_REF = 'refs/heads/checked-out';
const STATUS = ['status', '--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=all'];
/** An ignored file is work once the agent has added it by force. */
const STAGED = [
  'diff-index',
  '--cached',
  '--name-only',
  '-z',
  '--no-renames',
  '--diff-filter=A',
  '--ignore-submodules=all',
];
/** The gates stop a name such as `git~1`. Until then the shadow must be able to hold it, and to clear it away. */
const SHADOW_CONFIG = '[core]\n\tbare = false\n\tquotePath = false\n\tprotectNTFS = false\n';

function pathOf(statusLine: string): string {
  return statusLine.slice('XY '.length);
}

/**
 * The clone in which the bot runs an agent. Nothing in it is trusted, so the bot's git commands use a second git folder
 * beside it, the shadow, and never read the clone's own config, hooks or filters. Both borrow the mirror's objects.
 */
export class AgentClone {
  readonly dir: string;
  readonly #repo: Repository;
  readonly #agentGit: AgentGit;
  readonly #shadow: string;
  readonly #git: Git;

  constructor(repo: Repository, dir: string, shadow: string, agent: string) {
    mkdirSync(dir, { recursive: true });
    this.dir = realpathSync(dir);
    this.#repo = repo;
    this.#agentGit = new AgentGit(repo, this.dir, agent);
    this.#shadow = shadow;
    this.#git = isolatedGit(repo, this.dir, shadow);
    if (this.#readRef(CHECKED_OUT_REF)) this.#reopen();
  }

  /** False before the first `moveTo`, and once its folder has been deleted. */
  get exists(): boolean {
    return this.#readRef(CHECKED_OUT_REF) !== undefined && existsSync(this.dir) && readdirSync(this.dir).length > 0;
  }

  async contents(): Promise<CloneContents> {
    const checkedOut = this.#readRef(CHECKED_OUT_REF);
    if (!checkedOut) throw new Error(`There is no clone in ${this.dir}.`);
    const commits = await readAgentCommits(this.#git, this.#repo.objects, this.#agentGit, checkedOut);
    const { head } = commits;
    if (this.#readRef('HEAD') !== head) {
      await this.#git.run(['read-tree', '--reset', head]);
      this.#writeRef('HEAD', head);
    }
    const [{ uncommitted, unfit }, submodules] = await Promise.all([
      this.#changedFiles(head),
      changedSubmodules(this.#repo, this.dir, head),
    ]);
    return {
      ...commits,
      isOnBranch: head === checkedOut,
      uncommitted,
      unfit: [...unfit, ...submodules],
      formerTips: async () => [checkedOut],
    };
  }

  /** What `tip` has that this clone lacks. Undefined unless it stands at a commit of the branch. */
  async behind(tip: Oid): Promise<FileChange[] | undefined> {
    const head = this.#readRef('HEAD');
    const isOnBranch = this.exists && head === this.#readRef(CHECKED_OUT_REF);
    return isOnBranch ? diffCommits(this.#repo.objects, head, tip) : undefined;
  }

  /** Takes `contents` as known, so that the next `moveTo` need not read them again. `whole` is a commit of them. */
  async accept({ uncommitted }: CloneContents, whole: Oid): Promise<void> {
    // HEAD goes first: after a crash, `contents` resets the index only if HEAD has moved.
    this.#writeRef('HEAD', whole);
    await this.#track(uncommitted);
  }

  /** Everything in `contents` must have landed or been kept. The files become those of `files`, uncommitted. */
  async moveTo(tip: Oid, contents?: CloneContents, files?: Entry): Promise<void> {
    const { objects } = this.#repo;
    const head = this.exists ? this.#readRef('HEAD') : undefined;
    if (head) await this.#emptyOutdatedSubmodules(head, tip);
    else this.#create();
    const tree = files?.oid ?? tip;
    const changes = contents?.uncommitted ?? [];
    await this.#track(changes);
    // From a known tree git touches only what differs, where a reset would look at every file.
    const from = head && changes.length > 0 ? await editTree(objects, head, editsOf(changes)) : head;
    const isKnown = from !== undefined && !contents?.unfit?.length;
    const hasMoved = isKnown && (await this.#git.try(['read-tree', '-m', '-u', from, tree])).isOk;
    if (!hasMoved) await this.#git.run(['read-tree', '--reset', '-u', tree]);
    if (tree !== tip) await this.#git.run(['read-tree', '--reset', tip]);
    this.#writeRef('HEAD', tip);
    this.#writeRef(CHECKED_OUT_REF, tip);
    this.#agentGit.reset(tip, join(this.#shadow, 'index'));
  }

  #create(): void {
    mkdirSync(this.dir, { recursive: true });
    makeGitDir(this.#shadow, { branch: 'none', hash: this.#repo.objects.hash, config: SHADOW_CONFIG });
  }

  /** A shadow that was made with format 1 switches `.gitattributes` off. */
  #reopen(): void {
    removeLocks(this.#shadow);
    rmSync(join(this.#shadow, 'info/attributes'), { force: true });
    replaceFile(join(this.#shadow, 'config'), formatConfig(this.#repo.objects.hash) + SHADOW_CONFIG);
  }

  /** What the agent checked out of a submodule would look like its own change once the branch pins another commit. */
  async #emptyOutdatedSubmodules(head: Oid, tip: Oid): Promise<void> {
    for (const [path, pinned] of await submodulesAt(this.#repo, head)) {
      if ((await entryAt(this.#repo.objects, tip, path))?.oid !== pinned) takeOutOfClone(this.dir, path);
    }
  }

  /** A checkout removes only files that the index knows, so it learns of the agent's changes first. */
  async #track(changes: FileChange[]): Promise<void> {
    if (changes.length === 0) return;
    const deletedFirst = changes.toSorted((a, b) => Number(Boolean(a.after)) - Number(Boolean(b.after)));
    const input = nulList(deletedFirst.map(({ path }) => path));
    await this.#git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input });
  }

  /** Only for listings of paths, and an index that cannot be read lists none. */
  async #askAgentsIndex(args: string[]): Promise<string[]> {
    const index = this.#agentGit.usedIndex;
    const listed = index === undefined ? undefined : await this.#git.try(args, { env: { GIT_INDEX_FILE: index } });
    return listed?.stdout.split('\0').filter(Boolean) ?? [];
  }

  /** Files that a sparse checkout hides are missing, but not deleted. They are put back, since the clone will be whole again. */
  async #restoreHidden(missing: string[]): Promise<Set<string>> {
    const tagged = missing.length > 0 ? await this.#askAgentsIndex(['ls-files', '-t', '-z']) : [];
    const skipped = new Set(tagged.filter((line) => line.startsWith('S ')).map((line) => line.slice('S '.length)));
    const hidden = missing.filter((path) => skipped.has(path));
    if (hidden.length > 0)
      await this.#git.run(['checkout-index', '-f', '-u', '-z', '--stdin'], { input: nulList(hidden) });
    return new Set(hidden);
  }

  async #changedFiles(head: Oid): Promise<{ uncommitted: FileChange[]; unfit: Unfit[] }> {
    const { objects } = this.#repo;
    const [status, staged] = await Promise.all([this.#git.run(STATUS), this.#askAgentsIndex([...STAGED, head])]);
    const lines = status.split('\0').filter(Boolean);
    const hidden = await this.#restoreHidden(lines.filter((line) => line[1] === 'D').map(pathOf));
    const read: FileChange[] = [];
    const unfit: Unfit[] = [];
    for (const path of new Set([...lines.map(pathOf).filter((one) => !hidden.has(one)), ...staged])) {
      const before = await entryAt(objects, head, path);
      const reading = readAgentFile(objects, this.dir, path);
      if (reading.kind === 'unfit') unfit.push({ path, reason: reading.reason });
      else if (before || !isPlaceholder(this.dir, path)) read.push({ path, before, after: reading.entry });
    }
    const { converted, refused } = await asGitStores(this.#repo, head, read);
    for (const [path, reason] of refused) unfit.push({ path, reason: `git cannot store it (${reason})` });
    const stored = read.map((change) => ({ ...change, after: converted.get(change.path) ?? change.after }));
    return {
      uncommitted: stored.filter(({ path, before, after }) => !refused.has(path) && !isSame(before, after)),
      unfit,
    };
  }

  /** The shadow's refs are never packed. */
  #readRef(name: string): Oid | undefined {
    const file = join(this.#shadow, name);
    return existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
  }

  #writeRef(name: string, commit: Oid): void {
    overwriteFile(join(this.#shadow, name), `${commit}\n`);
  }
}
