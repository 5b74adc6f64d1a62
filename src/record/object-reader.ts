import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import type { Git } from './git.ts';

export interface GitObject {
  oid: string;
  type: string;
  bytes: Buffer;
}

interface Waiter {
  resolve(object: GitObject | undefined): void;
  reject(error: Error): void;
}

const IDLE_MS = 3000;
/** Far more than any commit of turnbot's. Of a longer one only the two ends are held. */
const MAX_COMMIT_BYTES = 16 * 1024 * 1024;
const CHUNKS_KEPT = 4;

/** One `git cat-file --batch` for many reads, since a process start costs more than a hundred of them. */
export class ObjectReader {
  readonly #git: Git;
  #child: ChildProcessWithoutNullStreams | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #waiters: Waiter[] = [];
  #chunks: Buffer[] = [];
  #missingBytes = 0;
  /** Set while a commit over the limit is arriving. It counts the bytes of its middle that were let go. */
  #droppedBytes: number | undefined;

  constructor(git: Git) {
    this.#git = git;
  }

  /** `name` is an object id or a ref. */
  read(name: string): Promise<GitObject | undefined> {
    clearTimeout(this.#idleTimer);
    this.#child ??= this.#start();
    this.#child.stdin.write(`${name}\n`);
    return new Promise((resolve, reject) => this.#waiters.push({ resolve, reject }));
  }

  /** Lets the process go. A later read starts another. */
  close(): void {
    if (this.#waiters.length > 0) return;
    clearTimeout(this.#idleTimer);
    this.#child?.stdin.end();
    this.#child = undefined;
  }

  #start(): ChildProcessWithoutNullStreams {
    const { cwd, env } = this.#git;
    const child = spawn('git', ['--no-replace-objects', 'cat-file', '--batch'], { cwd, env });
    let complaint = '';
    const fail = (cause?: unknown): void => {
      if (this.#child !== child) return;
      this.#child = undefined;
      this.#chunks = [];
      this.#missingBytes = 0;
      this.#droppedBytes = undefined;
      const error = new Error(`git cat-file failed: ${complaint.trim() || String(cause)}`, { cause });
      for (const waiter of this.#waiters.splice(0)) waiter.reject(error);
    };
    child.stderr.on('data', (chunk: Buffer) => {
      complaint = chunk.toString();
    });
    child.stdout.on('data', (chunk: Buffer) => this.#take(chunk));
    child.stdin.on('error', fail);
    return child.on('error', fail).on('close', fail);
  }

  #take(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#missingBytes -= chunk.length;
    if (this.#missingBytes > MAX_COMMIT_BYTES / 16 && this.#droppedBytes !== undefined) {
      for (const middle of this.#chunks.splice(CHUNKS_KEPT)) this.#droppedBytes += middle.length;
    }
    if (this.#missingBytes > 0) return;

    let rest = this.#chunks.length === 1 ? chunk : Buffer.concat(this.#chunks);
    for (let newline = rest.indexOf('\n'); newline >= 0; newline = rest.indexOf('\n')) {
      const [oid = '', type = '', size] = rest.toString('latin1', 0, newline).split(' ');
      const end = size === undefined ? newline : newline + 1 + Number(size) - (this.#droppedBytes ?? 0);
      this.#missingBytes = end + 1 - rest.length;
      this.#droppedBytes = type === 'commit' && this.#missingBytes > MAX_COMMIT_BYTES ? 0 : undefined;
      if (this.#missingBytes > 0) break;
      const object = size === undefined ? undefined : { oid, type, bytes: rest.subarray(newline + 1, end) };
      this.#waiters.shift()?.resolve(object);
      rest = rest.subarray(end + 1);
    }
    this.#chunks = rest.length > 0 ? [rest] : [];
    if (this.#waiters.length === 0) this.#idleTimer = setTimeout(() => this.close(), IDLE_MS).unref();
  }
}
