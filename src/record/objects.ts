import { createHash, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import type { Git } from './git.ts';
import { ObjectReader } from './object-reader.ts';

export type Oid = string;

/** How a repository names its objects. */
export type Hash = 'sha1' | 'sha256';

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

/** Room for the record's own folders and latest commits. A chapter or a picture is read anew each time. */
const CACHE = { max: 200, maxSize: 1024 * 1024, sizeCalculation: (bytes: Buffer): number => bytes.length + 1 };

const commits = new WeakMap<Buffer, Commit>();

const MESSAGE_END_BYTES = 32 * 1024;

/** A message may be of any length, and many are held at once. Of a long one, only turnbot's own is needed whole. */
function textOfCommit(bytes: Buffer): string {
  if (bytes.length <= 2 * MESSAGE_END_BYTES || bytes.includes('\nTurnbot-Request: ')) return bytes.toString();
  const head = bytes.toString('utf8', 0, MESSAGE_END_BYTES);
  return `${head}\n[…]\n${bytes.toString('utf8', bytes.length - MESSAGE_END_BYTES)}`;
}

function parseCommit(oid: Oid, raw: string): Commit {
  const split = raw.includes('\n\n') ? raw.indexOf('\n\n') : raw.length;
  const headers = raw.slice(0, split);
  const [, name = '', email = '', seconds] = /^author (.*?) ?<(.*?)> (\d+)/m.exec(headers) ?? [];
  return {
    oid,
    tree: headers.slice('tree '.length, headers.indexOf('\n')),
    parents: Array.from(headers.matchAll(/^parent (\w+)$/gm), ([, parent = '']) => parent),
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
  readonly hash: Hash;
  /** Fetches more of a shallow clone's history. False if there is no more. */
  readonly deepen: () => Promise<boolean>;
  readonly #reader: ObjectReader;
  readonly #recent = new LRUCache<Oid, Buffer>(CACHE);
  readonly #reading = new Map<Oid, Promise<Buffer>>();

  constructor(git: Git, dir: string, hash: Hash, deepen = async (): Promise<boolean> => false) {
    this.deepen = deepen;
    this.dir = dir;
    this.hash = hash;
    this.#reader = new ObjectReader(git);
  }

  /** The length of an id inside a tree. */
  get oidBytes(): number {
    return this.hash === 'sha1' ? 20 : 32;
  }

  /** The id that a ref or an id stands for, if this repository has it. */
  async resolve(name: string): Promise<Oid | undefined> {
    return (await this.#reader.read(name))?.oid;
  }

  /** Whether the object is here, or in the history that a shallow clone can still fetch. */
  async has(oid: Oid): Promise<boolean> {
    const object = this.#recent.has(oid) || (await this.#reader.read(oid));
    if (typeof object === 'object') this.#remember(oid, object.bytes);
    return object !== undefined || ((await this.deepen()) && this.has(oid));
  }

  async completeHistory(): Promise<void> {
    if (await this.deepen()) await this.completeHistory();
  }

  async read(oid: Oid): Promise<Buffer> {
    const known = this.#recent.get(oid);
    if (known) return known;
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
    const commit = commits.get(bytes) ?? parseCommit(oid, textOfCommit(bytes));
    commits.set(bytes, commit);
    return commit;
  }

  write(type: 'blob' | 'tree' | 'commit', content: string | Uint8Array): Oid {
    const bytes = Buffer.from(content);
    const object = Buffer.concat([Buffer.from(`${type} ${bytes.length}\0`), bytes]);
    const oid = createHash(this.hash).update(object).digest('hex');
    const folder = join(this.dir, oid.slice(0, 2));
    const path = join(folder, oid.slice(2));
    if (existsSync(path)) {
      // As git does, so that `prune` spares an old object that is about to be reachable again.
      utimesSync(path, new Date(), new Date());
    } else {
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
    if (object) return this.#remember(oid, object.bytes);
    if (await this.deepen()) return this.#readOnce(oid);
    throw new Error(`The object ${oid} is missing or corrupt`);
  }

  #remember(oid: Oid, bytes: Buffer): Buffer {
    if (bytes.length > CACHE.maxSize) return bytes;
    // A copy of its own, so that a small object does not keep a pipe's whole chunk alive.
    const kept = this.#recent.get(oid) ?? Buffer.from(new Uint8Array(bytes).buffer);
    this.#recent.set(oid, kept);
    return kept;
  }
}
