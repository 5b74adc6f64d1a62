// The `.git` in a launched agent's clone. It is the agent's to use and to break, so nothing in it is believed.

import {
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import type { Finding } from '../rules/state.ts';
import { formatConfig } from './git-dir.ts';
import type { Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { identityOf } from './trailers.ts';

const MAX_POINTER_BYTES = 4096;
const MAX_LOG_BYTES = 10 * 1024 * 1024;
const READ_BY_A_FETCH = ['HEAD', 'config', 'packed-refs', 'shallow', 'refs', 'objects'];
/** Git follows these to another repository. */
const REDIRECTIONS = ['commondir', '.git'];
/** Each file that marks an unfinished operation, with the git command that goes on with it. */
const OPERATIONS = {
  'rebase-apply/applying': 'am',
  'rebase-apply': 'rebase',
  'rebase-merge': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'cherry-pick',
  BISECT_START: 'bisect',
};
export const REBASED_HEADS = ['rebase-merge/orig-head', 'rebase-apply/orig-head'];
/** Where git puts uncommitted edits during a merge or a rebase. */
const AUTOSTASHES = ['MERGE_AUTOSTASH', 'rebase-merge/autostash', 'rebase-apply/autostash'];
/** A fresh clone has none of these, and any use of git that can hold work makes one. */
const TRACES_OF_USE = ['logs', 'packed-refs', 'refs/stash', 'refs/tags', 'worktrees'];
const LEFT_BEHIND = [
  'index.lock',
  'HEAD.lock',
  'MERGE_AUTOSTASH',
  'MERGE_MSG',
  'info/attributes',
  'info/sparse-checkout',
  'config.worktree',
];

/** The git command whose work is half done in this git folder, if there is one. */
export function unfinishedOperation(has: (name: string) => boolean): string | undefined {
  return Object.entries(OPERATIONS).find(([name]) => has(name))?.[1];
}

export function unfinishedFinding(command: string): Finding {
  const ways =
    command === 'bisect'
      ? 'End it with `git bisect reset`'
      : `Resolve it and run \`git ${command} --continue\`, or run \`git ${command} --abort\``;
  return { gate: 'clone', message: `A \`git ${command}\` is unfinished in your clone. ${ways}`, subject: 'unfinished' };
}

function oidsIn(text: string | undefined, pattern: RegExp): Oid[] {
  return Array.from(text?.matchAll(pattern) ?? [], ([, oid = '']) => oid);
}

function statsOf(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}

function isPlain(path: string): boolean {
  const stats = statsOf(path);
  if (stats?.isDirectory()) return readdirSync(path).every((name) => isPlain(join(path, name)));
  return stats === undefined || stats.isFile();
}

/** Whether git could be sent from this git folder to another repository on this host. */
export function leadsElsewhere(gitDir: string): boolean {
  if (!statsOf(gitDir)?.isDirectory()) return true;
  if (REDIRECTIONS.some((name) => statsOf(join(gitDir, name))?.size)) return true;
  return !READ_BY_A_FETCH.every((name) => isPlain(join(gitDir, name)));
}

function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, '\\$&')}"`;
}

export class AgentGit {
  readonly dir: string;
  readonly #repo: Repository;
  readonly #agent: string;
  #indexCopiedAt: number | undefined;

  constructor(repo: Repository, clone: string, agent: string) {
    this.dir = join(clone, '.git');
    this.#repo = repo;
    this.#agent = agent;
  }

  /** Whether it may hold more than `commit`, and a fetch from it would read no other repository on this host. */
  isWorthFetching(commit: Oid): boolean {
    if (this.#isUnusedAt(commit)) return false;
    return !leadsElsewhere(this.dir) && this.#says('objects/info/alternates', this.#repo.objects.dir);
  }

  get unfinishedOperation(): string | undefined {
    return unfinishedOperation((name) => this.#statsOf(name) !== undefined);
  }

  /** The commit from which an unfinished rebase began. */
  get rebasedHead(): Oid | undefined {
    const named = REBASED_HEADS.map((name) => this.#read(name)).find(Boolean);
    return oidsIn(named, /^([\da-f]{40,64})$/g)[0];
  }

  /** Only the newest stash has a ref. */
  get stashes(): Oid[] {
    const listed = oidsIn(this.#read('logs/refs/stash', MAX_LOG_BYTES), /^\w+ ([\da-f]{40,64}) /gm);
    return [...listed, ...AUTOSTASHES.flatMap((name) => oidsIn(this.#read(name), /^([\da-f]{40,64})$/g))];
  }

  /** Where HEAD stood on no branch each time that the agent switched away, and where it stands so in a linked work tree. */
  get abandonedHeads(): Oid[] {
    const linked = this.#statsOf('worktrees')?.isDirectory() ? readdirSync(join(this.dir, 'worktrees')) : [];
    return [
      ...oidsIn(this.#read('logs/HEAD', MAX_LOG_BYTES), /\tcheckout: moving from ([\da-f]{40,64}) to /g),
      ...linked.flatMap((name) => oidsIn(this.#read(`worktrees/${name}/HEAD`), /^([\da-f]{40,64})$/g)),
    ];
  }

  /** The path of its index, if the agent's git has written that since `reset`. */
  get usedIndex(): string | undefined {
    const stats = this.#statsOf('index');
    return stats?.isFile() && stats.mtimeMs !== this.#indexCopiedAt ? join(this.dir, 'index') : undefined;
  }

  /** Makes it that of a fresh clone at `tip`, with a copy of this index. Its other branches and its stash are gone then. */
  reset(tip: Oid, index: string): void {
    const { branch, objects } = this.#repo;
    if (!this.#hasOnlyItsBranch()) this.#remove('refs');
    for (const name of [...TRACES_OF_USE, ...Object.keys(OPERATIONS), ...LEFT_BEHIND, ...REDIRECTIONS])
      this.#remove(name);
    this.#write('HEAD', `ref: refs/heads/${branch}\n`);
    this.#write('config', this.#config());
    this.#write('index', readFileSync(index));
    this.#write('objects/info/alternates', `${objects.dir}\n`);
    this.#write(`refs/heads/${branch}`, `${tip}\n`);
    this.#write(`refs/remotes/origin/${branch}`, `${tip}\n`);
    // Git rereads files that are as new as the index. A fresh date on the copy would hide their edits.
    const { atime, mtime } = statSync(index);
    lutimesSync(join(this.dir, 'index'), atime, mtime);
    this.#indexCopiedAt = this.#statsOf('index')?.mtimeMs;
  }

  #config(): string {
    const { branch, remote, objects } = this.#repo;
    return `${formatConfig(objects.hash)}[core]
\tbare = false
\tquotePath = false
[user]
\tname = ${quoted(this.#agent)}
\temail = ${identityOf(this.#agent, 0).email}
[remote "origin"]
\turl = ${quoted(remote)}
\tfetch = +refs/heads/${branch}:refs/remotes/origin/${branch}
[branch ${quoted(branch)}]
\tremote = origin
\tmerge = refs/heads/${branch}
[pull]
\trebase = true
[rebase]
\tautoStash = true
[gc]
\tauto = 0
`;
  }

  #foldersAbove(name: string): string[] {
    const above = dirname(name);
    return above === '.' ? [this.dir] : [...this.#foldersAbove(above), join(this.dir, above)];
  }

  #isUnusedAt(commit: Oid): boolean {
    const ref = `refs/heads/${this.#repo.branch}`;
    const isAtCommit = this.#says('HEAD', `ref: ${ref}`) && this.#says(ref, commit);
    return isAtCommit && this.#hasOnlyItsBranch() && TRACES_OF_USE.every((name) => !this.#statsOf(name));
  }

  #hasOnlyItsBranch(): boolean {
    if (!this.#statsOf('refs/heads')?.isDirectory()) return false;
    const names = readdirSync(join(this.dir, 'refs/heads'), { recursive: true });
    return (
      names.length === this.#repo.branch.split('/').length &&
      this.#statsOf(`refs/heads/${this.#repo.branch}`) !== undefined
    );
  }

  /** Undefined also where a link on the way leads out of the clone. */
  #statsOf(name: string): Stats | undefined {
    const isInside = this.#foldersAbove(name).every((folder) => statsOf(folder)?.isDirectory());
    return isInside ? statsOf(join(this.dir, name)) : undefined;
  }

  #read(name: string, maxBytes = MAX_POINTER_BYTES): string | undefined {
    const stats = this.#statsOf(name);
    return stats?.isFile() && stats.size < maxBytes ? readFileSync(join(this.dir, name), 'utf8').trim() : undefined;
  }

  #says(name: string, text: string): boolean {
    return this.#read(name) === text;
  }

  #remove(name: string): void {
    if (this.#statsOf(name)) rmSync(join(this.dir, name), { recursive: true });
  }

  #write(name: string, content: string | Uint8Array): void {
    for (const folder of this.#foldersAbove(name)) {
      // A link in place of a folder would send the write out of the clone.
      if (statsOf(folder)?.isDirectory() === false) rmSync(folder);
    }
    const file = join(this.dir, name);
    if (typeof content === 'string' && this.#says(name, content.trim())) return;
    rmSync(file, { recursive: true, force: true });
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { flag: 'wx' });
  }
}
