// Node's pipes are sockets, and Linux cannot open a socket by a name such as /dev/stdin or /dev/stderr.
import { execFile } from 'node:child_process';
import { closeSync, constants, existsSync, mkdirSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';

export interface RealStreams {
  childEnds: number[];
  /** The output ends only when no copy of these is left open. */
  closeChildEnds(): void;
  stdout: Readable;
  stderr: Readable;
}

/** Makes the named pipes, which serve one program at a time for good. Undefined where Node's own will do. */
export async function prepareRealStreams(dir: string): Promise<string | undefined> {
  if (process.platform !== 'linux') return undefined;
  const missing = ['stdout', 'stderr'].map((name) => join(dir, name)).filter((pipe) => !existsSync(pipe));
  if (missing.length === 0) return dir;
  mkdirSync(dir, { recursive: true });
  await promisify(execFile)('mkfifo', missing);
  return dir;
}

function openPipe(path: string): { reader: Readable; childEnd: number } {
  // The reading end comes first, because opening the other waits for one.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const childEnd = openSync(path, constants.O_WRONLY);
  return { reader: new Socket({ fd, readable: true, writable: false }), childEnd };
}

/** A file, since opening a named pipe anew would wait for a writer that has long finished. */
function openInput(path: string, input: string): number {
  writeFileSync(path, input);
  const fd = openSync(path, 'r');
  rmSync(path);
  return fd;
}

export function openRealStreams(dir: string, input: string): RealStreams {
  const stdin = openInput(join(dir, 'stdin'), input);
  const stdout = openPipe(join(dir, 'stdout'));
  const stderr = openPipe(join(dir, 'stderr'));
  const childEnds = [stdin, stdout.childEnd, stderr.childEnd];
  return {
    childEnds,
    closeChildEnds() {
      for (const fd of childEnds) closeSync(fd);
    },
    stdout: stdout.reader,
    stderr: stderr.reader,
  };
}
