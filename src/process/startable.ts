import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import which from 'which';
import type { Program } from './confinement.ts';

/** Where `spawn` looks when it is given no PATH. */
const DEFAULT_PATH = '/usr/bin:/bin';

export function isOnPath(name: string, env: Program['env']): boolean {
  return which.sync(name, { path: env.PATH ?? DEFAULT_PATH, nothrow: true }) !== null;
}

function obstacleTo({ command: [name = ''], cwd, env }: Program): string | undefined {
  if (!existsSync(cwd)) return `the folder ${cwd} does not exist`;
  if (!name.includes('/')) return isOnPath(name, env) ? undefined : 'it is not installed, or not on the PATH';
  const file = resolve(cwd, name);
  if (!existsSync(file)) return 'there is no such file';
  return isOnPath(file, env) ? undefined : 'it is not executable (chmod +x)';
}

/** Inside a sandbox a missing program would look like any other failure, so it is looked for beforehand. */
export function checkStartable(program: Program): void {
  const obstacle = obstacleTo(program);
  if (obstacle) throw new Error(`Cannot start ${program.command[0]}: ${obstacle}.`);
}
