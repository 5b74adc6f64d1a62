import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { isPlaceholder } from '../process/claude-placeholders.ts';
import { readAgentFile } from './agent-file.ts';
import { AgentGit, AS_THEY_ARE } from './agent-git.ts';
import { Git } from './git.ts';
import { makeGitDir, overwriteFile, removeLocks, replaceFile } from './git-dir.ts';
import type { Oid } from './objects.ts';
import { ONLY_THE_REF, type Repository } from './remote.ts';
import { diffCommits, type Edits, editsOf, editTree, entryAt, type FileChange, isSame } from './trees.ts';
import type { Checkout, Look } from './work.ts';

const CHECKED_OUT_REF = 'refs/heads/checked-out';
const AGENTS_REF = 'refs/heads/agent';
const STATUS = ['status', '--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=all'];
const SHADOW_CONFIG = '[core]\n\tbare = false\n\tquotePath = false\n';

/**
 * The clone in which the bot runs an agent. Nothing in it is trusted, so the bot's git commands use a second git folder
 * beside it, the shadow, and never read the clone's own config, hooks or filters. Both borrow the mirror's objects.
 */
export class AgentClone implements Checkout {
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
    const env = {
      GIT_DIR: shadow,
      GIT_WORK_TREE: this.dir,
      GIT_OBJECT_DIRECTORY: repo.objects.dir,
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_NO_LAZY_FETCH: '1',
    };
    this.#git = new Git(this.dir, { PATH: repo.git.env.PATH ?? '' }, { env });
    if (this.#readRef(CHECKED_OUT_REF)) removeLocks(shadow);
  }

  /** False before the first `moveTo`, and once its folder has been deleted. */
  get exists(): boolean {
    return this.#readRef(CHECKED_OUT_REF) !== undefined && existsSync(this.dir) && readdirSync(this.dir).length > 0;
  }

  async look(): Promise<Look> {
    const { objects } = this.#repo;
    const checkedOut = this.#readRef(CHECKED_OUT_REF);
    if (!checkedOut) throw new Error(`There is no clone in ${this.dir}.`);
    const head = (await this.#fetchHead(checkedOut)) ?? checkedOut;
    if (this.#readRef('HEAD') !== head) {
      await this.#git.run(['read-tree', '--reset', head]);
      this.#writeRef('HEAD', head);
    }

    const uncommitted: FileChange[] = [];
    const unfit: NonNullable<Look['unfit']> = [];
    for (const path of await this.#changedPaths()) {
      const before = await entryAt(objects, head, path);
      const reading = readAgentFile(objects, this.dir, path);
      if (reading.kind === 'unfit') {
        unfit.push({ path, reason: reading.reason });
        continue;
      }
      const isStray = !before && reading.entry && isPlaceholder(this.dir, path);
      if (!isStray && !isSame(before, reading.entry)) uncommitted.push({ path, before, after: reading.entry });
    }
    return { head, isOnBranch: head === checkedOut, uncommitted, unfit };
  }

  /** What `tip` has that this clone lacks. Undefined unless it stands at a commit of the branch. */
  async behind(tip: Oid): Promise<FileChange[] | undefined> {
    const head = this.#readRef('HEAD');
    const isOnBranch = this.exists && head === this.#readRef(CHECKED_OUT_REF);
    return isOnBranch ? diffCommits(this.#repo.objects, head, tip) : undefined;
  }

  /** Takes what `look` saw as known, so that the next `moveTo` needs no look. `whole` is a commit of it. */
  async accept(look: Look, whole: Oid): Promise<void> {
    // HEAD goes first: after a crash, `look` resets the index only if HEAD has moved.
    this.#writeRef('HEAD', whole);
    await this.#track(look.uncommitted);
  }

  /** `carried` are edits that stay in the work tree, uncommitted. */
  async moveTo(tip: Oid, look?: Look, carried: Edits = new Map()): Promise<void> {
    const { objects } = this.#repo;
    const head = this.exists ? this.#readRef('HEAD') : undefined;
    if (!head) this.#create();
    const tree = carried.size > 0 ? await editTree(objects, tip, carried) : tip;
    const changes = look?.uncommitted ?? [];
    await this.#track(changes);
    // From a known tree git touches only what differs, where a reset would look at every file.
    const from = head && changes.length > 0 ? await editTree(objects, head, editsOf(changes)) : head;
    const isKnown = from !== undefined && !look?.unfit?.length;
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
    replaceFile(join(this.#shadow, 'info/attributes'), AS_THEY_ARE);
  }

  /** A checkout removes only files that the index knows, so it learns of the agent's changes first. */
  async #track(changes: FileChange[]): Promise<void> {
    if (changes.length === 0) return;
    const deletedFirst = changes.toSorted((a, b) => Number(Boolean(a.after)) - Number(Boolean(b.after)));
    const input = deletedFirst.map(({ path }) => `${path}\0`).join('');
    await this.#git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { input });
  }

  async #changedPaths(): Promise<Set<string>> {
    const lines = (await this.#git.run(STATUS)).split('\0').filter(Boolean);
    return new Set(lines.map((line) => line.slice('XY '.length)));
  }

  /**
   * The agent's own commits, by a fetch, which is git's one safe way into a stranger's repository.
   * Undefined if there are none that can be used. Its files are then still its work.
   */
  async #fetchHead(checkedOut: Oid): Promise<Oid | undefined> {
    if (!this.#agentGit.isWorthFetching(checkedOut)) return undefined;
    const fetched = await this.#git.try(['fetch', ...ONLY_THE_REF, this.#agentGit.dir, `+HEAD:${AGENTS_REF}`]);
    const head = fetched.isOk ? this.#readRef(AGENTS_REF) : undefined;
    if (!head) return undefined;
    const { isOk: sharesHistory } = await this.#git.try(['merge-base', head, checkedOut]);
    return sharesHistory ? head : undefined;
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
