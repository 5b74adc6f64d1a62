import { spawnSync } from 'node:child_process';
import { withBubblewrap } from './bubblewrap.ts';
import type { ConfinedProgram, Confinement, Program } from './confinement.ts';
import { withSandboxExec } from './sandbox-exec.ts';

let isUsable: boolean | undefined;

export async function hasSandbox(): Promise<boolean> {
  return probe();
}

/** The same program inside the sandbox, or unchanged where the host has none. */
export function confine(program: Program, confinement: Confinement): ConfinedProgram {
  return probe() ? wrap(program, confinement) : program;
}

function probe(): boolean {
  if (isUsable === undefined) {
    const trial = { command: ['/bin/sh', '-c', ':'], cwd: '/', env: {} };
    // Containers often allow one kind of namespace and forbid another. On macOS the profile makes no such difference.
    const [file = '', ...args] = wrap(trial, { hidden: [], isStrict: process.platform === 'linux' }).command;
    isUsable = spawnSync(file, args, { env: {}, stdio: 'ignore', timeout: 10_000 }).status === 0;
  }
  return isUsable;
}

function wrap(program: Program, confinement: Confinement): ConfinedProgram {
  return process.platform === 'darwin' ? withSandboxExec(program, confinement) : withBubblewrap(program, confinement);
}
