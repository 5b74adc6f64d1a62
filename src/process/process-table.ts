import { execFile, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

export interface LiveProcess {
  pid: number;
  parent: number;
  group: number;
  /** Empty where it may not be read. On macOS the arguments are part of it. */
  environment: string;
}

export const HAS_PROC = process.platform === 'linux';
/** Every process, with its environment, uncut. Without a dash, the `ps` of macOS and of Linux both read it so. */
export const PS_EVERYTHING = 'axeww';
/** Positions in /proc/<pid>/stat, counted from the field after the program's name. */
const STAT = { state: 0, parent: 1, group: 2, startTicks: 19, codeStart: 23, envStart: 47, envEnd: 48 };
/** Matches no zombie. */
const PS_ROW = /^ *(\d+) +(\d+) +(\d+) +[^Z\s]\S* (.*)$/gm;
const GONE_OR_FOREIGN = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM'];

export function errorCode(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

/** Zombies are left out: they can do nothing, and in a container nobody may ever reap them. */
export function listProcesses(): Promise<LiveProcess[]> {
  return HAS_PROC ? listFromProc() : listFromPs();
}

/** Tells a process from every other that had or will have its pid. Undefined once it has ended. */
export function birthOf(pid: number): string | undefined {
  if (HAS_PROC) {
    const stat = readStat(pid);
    return stat && `${readProc('sys/kernel/random/boot_id')?.trim()} ${stat[STAT.startTicks]}`;
  }
  const { stdout } = spawnSync('/bin/ps', ['-o', 'state=,lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { TZ: 'UTC' },
  });
  return /^[^Z\s]\S*\s+(.+)/.exec(stdout.trim())?.[1];
}

/** A negative target is a process group. */
export function sendSignal(target: number, signal: NodeJS.Signals): void {
  try {
    process.kill(target, signal);
  } catch (error) {
    if (!GONE_OR_FOREIGN.includes(errorCode(error))) throw error;
  }
}

function readProc(path: string): string | undefined {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch (error) {
    if (GONE_OR_FOREIGN.includes(errorCode(error))) return undefined;
    throw error;
  }
}

function readStat(pid: number): string[] | undefined {
  const stat = readProc(`${pid}/stat`);
  if (!stat) return undefined;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields[STAT.state] === 'Z' ? undefined : fields;
}

async function listFromProc(): Promise<LiveProcess[]> {
  const seen = new Set<number>();
  const processes: LiveProcess[] = [];
  // A process can fork and exit between the listing and the reading; the next pass finds its child.
  for (let pass = 0; pass < 3; pass++) {
    const pids = readdirSync('/proc').map(Number);
    for (const pid of pids.filter((pid) => pid > 0 && !seen.has(pid))) {
      seen.add(pid);
      const found = await readProcess(pid);
      if (found) processes.push(found);
    }
  }
  return processes;
}

async function readProcess(pid: number): Promise<LiveProcess | undefined> {
  let stat = readStat(pid);
  // Group 0 holds the kernel's threads.
  if (!stat || stat[STAT.group] === '0') return undefined;
  let environment = readProc(`${pid}/environ`);
  // In the middle of an exec the environment reads as empty.
  for (let attempt = 0; environment === '' && attempt < 50; attempt++) {
    stat = readStat(pid);
    if (!stat) return undefined;
    if (stat[STAT.codeStart] !== '0' && stat[STAT.envStart] === stat[STAT.envEnd]) break;
    await sleep(1);
    environment = readProc(`${pid}/environ`);
  }
  return { pid, parent: Number(stat[STAT.parent]), group: Number(stat[STAT.group]), environment: environment ?? '' };
}

async function listFromPs(): Promise<LiveProcess[]> {
  const columns = 'pid=,ppid=,pgid=,state=,command=';
  const { stdout } = await promisify(execFile)('/bin/ps', [PS_EVERYTHING, '-o', columns], { maxBuffer: 2 ** 28 });
  return [...stdout.matchAll(PS_ROW)].map(([, pid, parent, group, environment = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    environment,
  }));
}
