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
import { formatConfig } from './git-dir.ts';
import type { Oid } from './objects.ts';
import type { Repository } from './remote.ts';
import { identityOf } from './trailers.ts';

/** Attributes under which git stores and checks out every file byte for byte. */
export const AS_THEY_ARE = '* -text -filter -ident -working-tree-encoding\n';

const MAX_POINTER_BYTES = 4096;
const READ_BY_A_FETCH = ['HEAD', 'config', 'packed-refs', 'shallow', 'refs', 'objects'];
/** Git follows these to another repository. */
const REDIRECTIONS = ['commondir', '.git'];
const UNFINISHED = ['index.lock', 'HEAD.lock', 'MERGE_HEAD', 'rebase-merge', 'rebase-apply'];

function statsOf(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}

function isPlain(path: string): boolean {
  const stats = statsOf(path);
  if (stats?.isDirectory()) return readdirSync(path).every((name) => isPlain(join(path, name)));
  return stats === undefined || stats.isFile();
}

function quoted(value: string): string {
  return `"${value.replace(/["\\]/g, '\\$&')}"`;
}

export class AgentGit {
  readonly dir: string;
  readonly #repo: Repository;
  readonly #agent: string;

  constructor(repo: Repository, clone: string, agent: string) {
    this.dir = join(clone, '.git');
    this.#repo = repo;
    this.#agent = agent;
  }

  /** Whether it may have moved from `commit`, and a fetch from it would read no other repository on this host. */
  isWorthFetching(commit: Oid): boolean {
    const { branch, objects } = this.#repo;
    if (this.#says('HEAD', `ref: refs/heads/${branch}`) && this.#says(`refs/heads/${branch}`, commit)) return false;
    if (!statsOf(this.dir)?.isDirectory()) return false;
    if (REDIRECTIONS.some((name) => statsOf(join(this.dir, name))?.size)) return false;
    const isAllPlain = READ_BY_A_FETCH.every((name) => isPlain(join(this.dir, name)));
    return isAllPlain && this.#says('objects/info/alternates', objects.dir);
  }

  /** Makes it that of an ordinary clone at `tip`, with a copy of this index. */
  reset(tip: Oid, index: string): void {
    const { branch, objects } = this.#repo;
    this.#write('HEAD', `ref: refs/heads/${branch}\n`);
    this.#write('config', this.#config());
    this.#write('index', readFileSync(index));
    this.#write('objects/info/alternates', `${objects.dir}\n`);
    this.#write('info/attributes', AS_THEY_ARE);
    this.#write(`refs/heads/${branch}`, `${tip}\n`);
    this.#write(`refs/remotes/origin/${branch}`, `${tip}\n`);
    // Git rereads files that are as new as the index. A fresh date on the copy would hide their edits.
    const { atime, mtime } = statSync(index);
    lutimesSync(join(this.dir, 'index'), atime, mtime);
    for (const name of [...UNFINISHED, ...REDIRECTIONS]) rmSync(join(this.dir, name), { recursive: true, force: true });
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

  #says(name: string, text: string): boolean {
    if (!this.#foldersAbove(name).every((folder) => statsOf(folder)?.isDirectory())) return false;
    const file = join(this.dir, name);
    const stats = statsOf(file);
    return stats?.isFile() === true && stats.size < MAX_POINTER_BYTES && readFileSync(file, 'utf8').trim() === text;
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
