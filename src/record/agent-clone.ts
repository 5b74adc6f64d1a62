import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { Git } from './git.ts';
import { makeGitDir, removeLocks, replaceFile } from './mirror.ts';
import type { Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { identityOf } from './trailers.ts';
import {
  type Edits,
  type Entry,
  EXECUTABLE,
  editTree,
  entryAt,
  FILE,
  type FileChange,
  fileOf,
  isSame,
  SYMLINK,
} from './trees.ts';
import type { Checkout, Look } from './work.ts';

/** Forges refuse anything larger. */
const MAX_FILE_BYTES = 100 * 1024 * 1024;
const AS_THEY_ARE = '* -text -filter -ident -working-tree-encoding\n';
/** Claude Code's sandbox leaves empty files in these places while a command runs. */
const PLACEHOLDER =
  /^\.(bash_profile|bashrc|gitconfig|gitmodules|idea|mcp\.json|profile|ripgreprc|vscode|zprofile|zshrc|claude(\/.*)?)$/;

function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, '\\$&')}"`;
}

/**
 * The clone in which the bot runs an agent. Nothing in it is trusted, so the bot's git commands use a second git folder
 * beside it and never read the clone's own config, hooks or filters. Both borrow the mirror's objects.
 */
export class AgentClone implements Checkout {
  readonly dir: string;
  readonly #repo: Repository;
  readonly #agent: string;
  readonly #shadow: string;
  readonly #git: Git;

  constructor(repo: Repository, dir: string, shadow: string, agent: string) {
    fs.mkdirSync(dir, { recursive: true });
    this.dir = fs.realpathSync(dir);
    this.#repo = repo;
    this.#agent = agent;
    this.#shadow = shadow;
    const places = { GIT_DIR: shadow, GIT_WORK_TREE: this.dir, GIT_OBJECT_DIRECTORY: repo.objects.dir };
    const env = { ...places, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_NO_LAZY_FETCH: '1' };
    this.#git = new Git(this.dir, { PATH: repo.git.env.PATH ?? '' }, { env });
    if (this.#checkedOut()) removeLocks(shadow);
  }

  /** False before the first `moveTo`. */
  get exists(): boolean {
    return this.#checkedOut() !== undefined && fs.existsSync(join(this.dir, '.turnbot'));
  }

  async look(): Promise<Look> {
    const checkedOut = this.#checkedOut();
    if (!checkedOut) throw new Error(`${this.#agent} has no clone yet`);
    const head = await this.#head(checkedOut);
    const status = ['status', '--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=all'];
    const listed = (await this.#git.run(status)).split('\0').filter(Boolean);
    const uncommitted: FileChange[] = [];
    const unfit: NonNullable<Look['unfit']> = [];
    for (const path of new Set(listed.map((line) => line.slice(3)))) {
      const before = await entryAt(this.#repo.objects, head, path);
      const after = path.endsWith('/') ? 'it is a git repository of its own. Remove its .git folder' : this.#read(path);
      if (typeof after === 'string') unfit.push({ path, reason: after });
      else if (!isSame(before, after) && (before || !this.#isPlaceholder(path)))
        uncommitted.push({ path, before, after });
    }
    return { head, isOnBranch: head === checkedOut, uncommitted, unfit };
  }

  /** `carried` are edits that stay in the work tree, uncommitted. */
  async moveTo(tip: Oid, look?: Look, carried: Edits = new Map()): Promise<void> {
    const { objects } = this.#repo;
    if (!this.#checkedOut()) {
      makeGitDir(this.#shadow, {
        head: 'ref: refs/heads/none',
        config: '[core]\n\tbare = false\n\tquotePath = false\n',
      });
      replaceFile(join(this.#shadow, 'info/attributes'), AS_THEY_ARE);
    }
    const tree = carried.size > 0 ? await editTree(objects, tip, carried) : tip;
    // Git removes only files that its index knows. What the agent added is safe by now, and is put there first.
    if (look?.uncommitted.some(({ path, before }) => !before && !carried.has(path))) {
      const added = look.uncommitted.flatMap(({ path, before, after }) =>
        !before && after ? `${after.mode} ${after.oid}\t${path}\0` : [],
      );
      await this.#git.run(['update-index', '--add', '--replace', '-z', '--index-info'], { input: added.join('') });
    }
    await this.#git.run(['read-tree', '--reset', '-u', tree]);
    if (tree !== tip) await this.#git.run(['read-tree', '--reset', tip]);
    replaceFile(join(this.#shadow, 'HEAD'), `${tip}\n`);
    replaceFile(join(this.#shadow, 'refs/heads/checked-out'), `${tip}\n`);
    this.#describeToAgent(tip);
  }

  #checkedOut(): Oid | undefined {
    const file = join(this.#shadow, 'refs/heads/checked-out');
    return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim() : undefined;
  }

  /** Where the agent's own git stands. Its commits are fetched, which is git's one safe way into a stranger's repository. */
  async #head(checkedOut: Oid): Promise<Oid> {
    const { branch, objects } = this.#repo;
    const says = (file: string, text: string): boolean => {
      const stats = fs.lstatSync(join(this.dir, '.git', file), { throwIfNoEntry: false });
      return (
        stats?.isFile() === true &&
        stats.size < 1000 &&
        fs.readFileSync(join(this.dir, '.git', file), 'utf8').trim() === text
      );
    };
    let head = checkedOut;
    const hasOwnGit = fs.lstatSync(join(this.dir, '.git'), { throwIfNoEntry: false })?.isDirectory();
    if (hasOwnGit && !(says('HEAD', `ref: refs/heads/${branch}`) && says(`refs/heads/${branch}`, checkedOut))) {
      const quietly = ['--no-tags', '--no-auto-gc', '--no-write-fetch-head', '--no-recurse-submodules'];
      await this.#git.run(['fetch', ...quietly, join(this.dir, '.git'), '+HEAD:refs/heads/agent']);
      head = (await objects.commit(await this.#git.run(['rev-parse', 'refs/heads/agent']))).oid;
    }
    if (fs.readFileSync(join(this.#shadow, 'HEAD'), 'utf8').trim() !== head) {
      await this.#git.run(['read-tree', '--reset', head]);
      replaceFile(join(this.#shadow, 'HEAD'), `${head}\n`);
    }
    return head;
  }

  #isPlaceholder(path: string): boolean {
    return PLACEHOLDER.test(path) && fs.lstatSync(join(this.dir, path), { throwIfNoEntry: false })?.size === 0;
  }

  #isDirectly(folder: string): boolean {
    return fs.existsSync(folder) && fs.realpathSync(folder) === folder && fs.statSync(folder).isDirectory();
  }

  /** A file as an object, or why it cannot be one. A link is stored as a link and never followed. */
  #read(path: string): Entry | undefined | string {
    const { objects } = this.#repo;
    const file = join(this.dir, path);
    const stats = this.#isDirectly(dirname(file)) ? fs.lstatSync(file, { throwIfNoEntry: false }) : undefined;
    if (stats?.isSymbolicLink()) return fileOf(objects, fs.readlinkSync(file, 'buffer'), SYMLINK);
    if (!stats?.isFile()) return path.includes('\uFFFD') ? 'its name is not valid UTF-8. Rename it' : undefined;
    if (stats.size > MAX_FILE_BYTES) return 'it is larger than 100 MB. Delete it, or list it in .gitignore';
    const handle = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    try {
      if (fs.fstatSync(handle).ino !== stats.ino || !this.#isDirectly(dirname(file)))
        return 'it changed while it was read';
      return fileOf(objects, fs.readFileSync(handle), stats.mode & 0o100 ? EXECUTABLE : FILE);
    } finally {
      fs.closeSync(handle);
    }
  }

  /** Makes the clone's own `.git` that of an ordinary clone at `tip`. */
  #describeToAgent(tip: Oid): void {
    const { branch, remote, objects } = this.#repo;
    const config = [
      '[core]\n\tbare = false\n\tquotePath = false',
      `[user]\n\tname = ${quoted(this.#agent)}\n\temail = ${identityOf(this.#agent, 0).email}`,
      `[remote "origin"]\n\turl = ${quoted(remote)}\n\tfetch = +refs/heads/${branch}:refs/remotes/origin/${branch}`,
      `[branch ${quoted(branch)}]\n\tremote = origin\n\tmerge = refs/heads/${branch}`,
      '[pull]\n\trebase = true\n[gc]\n\tauto = 0\n',
    ];
    const files = {
      HEAD: `ref: refs/heads/${branch}\n`,
      config: config.join('\n'),
      index: fs.readFileSync(join(this.#shadow, 'index')),
      'objects/info/alternates': `${objects.dir}\n`,
      'info/attributes': AS_THEY_ARE,
      [`refs/heads/${branch}`]: `${tip}\n`,
      [`refs/remotes/origin/${branch}`]: `${tip}\n`,
    };
    for (const [name, content] of Object.entries(files)) {
      let folder = this.dir;
      for (const part of dirname(`.git/${name}`).split('/')) {
        folder = join(folder, part);
        // A link in place of a folder would send the write out of the clone.
        if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) fs.rmSync(folder);
      }
      replaceFile(join(this.dir, '.git', name), content);
    }
    // Git rereads files that are as new as the index. A fresh date on the copy would hide their edits.
    const { atime, mtime } = fs.statSync(join(this.#shadow, 'index'));
    fs.lutimesSync(join(this.dir, '.git/index'), atime, mtime);
    for (const leftover of ['index.lock', 'HEAD.lock', 'MERGE_HEAD', 'rebase-merge', 'rebase-apply']) {
      fs.rmSync(join(this.dir, '.git', leftover), { recursive: true, force: true });
    }
  }
}
