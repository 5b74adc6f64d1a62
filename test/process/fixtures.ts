import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { buildSync } from 'esbuild';
import { onTestFinished } from 'vitest';
import { birthOf } from '../../src/process/process-table.ts';
import type { Launch } from '../../src/process/tree.ts';
import { scratch } from '../support/scratch.ts';

export const env = { PATH: process.env.PATH ?? '' };

export function shell(script: string, cwd = '/'): Launch {
  return { command: ['sh', '-c', script], cwd, env };
}

export function isRunning(pid: number): boolean {
  return birthOf(pid) !== undefined;
}

export async function firstLine(stream: Readable): Promise<string> {
  const [line] = await once(createInterface({ input: stream }), 'line');
  return line;
}

/** Runs a module, whose imports are relative to the project, in a process that the test may kill. */
export function startProgram(source: string) {
  const outfile = join(scratch(), 'program.mjs');
  const resolveDir = join(import.meta.dirname, '../..');
  const stdin = { contents: source, resolveDir };
  // A CommonJS dependency requires Node's modules.
  const banner = { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" };
  buildSync({ stdin, outfile, banner, bundle: true, platform: 'node', format: 'esm' });
  const child = spawn(process.execPath, [outfile], { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}
