import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import type { Git } from './git.ts';
import { ObjectReader } from './object-reader.ts';

export type Oid = string;

export interface Identity {
  name: string;
  email: string;
  at: number;
}

export interface Commit {
  oid: Oid;
  tree: Oid;
  parents: Oid[];
  author: Identity;
  message: string;
}

const CACHED_BYTES = 1024 * 1024;

const commits = new WeakMap<Buffer, Commit>();

function parseCommit(oid: Oid, raw: string): Commit {
  const split = raw.includes('\n\n') ? raw.indexOf('\n\n') : raw.length;
  const headers = raw.slice(0, split);
  const [, name = '', email = '', seconds] = /^author (.*?) ?<(.*?)> (\d+)/m.exec(headers) ?? [];
  return {
    oid,
    tree: headers.slice('tree '.length, 45),
    parents: Array.from(headers.matchAll(/^parent (\w{40})$/gm), ([, parent = '']) => parent),
    author: { name, email, at: Number(seconds ?? 0) * 1000 },
    message: raw.slice(split + 2),
  };
}

/**
 * A repository's objects. They are written as loose files from this process: a commit then costs no process start,
 * and its tree is known in time to be signed.
 */
export class Objects {
  readonly dir: string;
  readonly #reader: ObjectReader;
  readonly #recent = new Map<Oid, Buffer>();
  readonly #reading = new Map<Oid, Promise<Buffer>>();
  #recentBytes = 0;

  constructor(git: Git, dir: string) {
    this.dir = dir;
    this.#reader = new ObjectReader(git);
  }

  /** The id that a ref or an id stands for, if this repository has it. */
  async resolve(name: string): Promise<Oid | undefined> {
    return (await this.#reader.read(name))?.oid;
  }

  async read(oid: Oid): Promise<Buffer> {
    const known = this.#recent.get(oid);
    if (known) return this.#remember(oid, known);
    // Many paths are looked up at once, and they all begin with the same commit and folders.
    const reading = this.#reading.get(oid) ?? this.#readOnce(oid).finally(() => this.#reading.delete(oid));
    this.#reading.set(oid, reading);
    return reading;
  }

  async text(oid: Oid): Promise<string> {
    return new TextDecoder().decode(await this.read(oid));
  }

  async commit(oid: Oid): Promise<Commit> {
    const bytes = await this.read(oid);
    const commit = commits.get(bytes) ?? parseCommit(oid, bytes.toString());
    commits.set(bytes, commit);
    return commit;
  }

  write(type: 'blob' | 'tree' | 'commit', content: string | Uint8Array): Oid {
    const bytes = Buffer.from(content);
    const object = Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]);
    const oid = createHash('sha1').update(object).digest('hex');
    const folder = join(this.dir, oid.slice(0, 2));
    const path = join(folder, oid.slice(2));
    if (!existsSync(path)) {
      const draft = join(folder, `tmp_obj_${randomUUID()}`);
      mkdirSync(folder, { recursive: true });
      writeFileSync(draft, deflateSync(object, { level: 1 }), { mode: 0o444 });
      renameSync(draft, path);
    }
    this.#remember(oid, bytes);
    return oid;
  }

  writeCommit({ tree, parents, author, message }: Omit<Commit, 'oid'>): Oid {
    const clean = (part: string): string => part.replace(/[<>\p{Cc}]/gu, '').trim();
    const who = `${clean(author.name) || 'turnbot'} <${clean(author.email)}> ${Math.floor(author.at / 1000)} +0000`;
    const headers = [
      `tree ${tree}`,
      ...parents.map((parent) => `parent ${parent}`),
      `author ${who}`,
      `committer ${who}`,
    ];
    return this.write('commit', `${headers.join('\n')}\n\n${message.replaceAll('\0', '')}`);
  }

  close(): void {
    this.#reader.close();
  }

  async #readOnce(oid: Oid): Promise<Buffer> {
    const object = await this.#reader.read(oid);
    if (!object) throw new Error(`The object ${oid} is missing or corrupt`);
    return this.#remember(oid, object.bytes);
  }

  #remember(oid: Oid, bytes: Buffer): Buffer {
    if (bytes.length > CACHED_BYTES) return bytes;
    // A copy of its own, so that a small object does not keep a pipe's whole chunk alive.
    const kept = this.#recent.get(oid) ?? Buffer.from(new Uint8Array(bytes).buffer);
    if (!this.#recent.delete(oid)) this.#recentBytes += kept.length;
    this.#recent.set(oid, kept);
    for (const [oldest, old] of this.#recent) {
      if (this.#recentBytes <= CACHED_BYTES && this.#recent.size <= 200) break;
      this.#recent.delete(oldest);
      this.#recentBytes -= old.length;
    }
    return kept;
  }
}
