import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { delimiter, resolve } from 'node:path';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode, type LiveProcess, listProcesses, sendSignal } from './process-table.ts';
import type { RealStreams } from './real-streams.ts';
import { clearOrphans, type NotedTree, noteTree } from './registry.ts';
import { type ConfinedProgram, type Confinement, confine } from './sandbox.ts';
import { MARKER_PREFIX, unwatch, watch } from './watchdog.ts';

export interface Launch {
  command: string[];
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>;
  /** Ignored where the host has no sandbox, so ask `hasSandbox` first. */
  confinement?: Confinement;
  /** The folder where live trees are noted, for `endOrphans`. */
  registry?: string;
  /** In place of Node's own pipes. */
  streams?: RealStreams;
}

interface Exit {
  code: number | null;
  signal: string | null;
}

/** A process and all that it starts. When the main process exits, the rest is ended. */
export interface Tree {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** The exit of the main process. Rejects if it could not be started. */
  exited: Promise<Exit>;
  /** Resolves once nothing of the tree runs. May be called any number of times. */
  end(): Promise<void>;
}

const GRACE_MS = 1000;
/** A process that is stuck in the kernel, or that became another user's, cannot be ended at all. */
const GIVE_UP_MS = 10_000;

let treeCount = 0;

export function startTree(launch: Launch): Tree {
  const marker = `${MARKER_PREFIX}${++treeCount}`;
  let program: ConfinedProgram;
  let child: ChildProcess;
  try {
    checkStartable(launch);
    program = launch.confinement ? confine(launch, launch.confinement) : launch;
    const [file = '', ...args] = program.command;
    watch(marker, 'starting');
    const env = { ...program.env, [marker]: '1' };
    child = spawn(file, args, { cwd: program.cwd, env, stdio: launch.streams?.childEnds, detached: true });
  } catch (error) {
    unwatch(marker);
    return unstarted(Promise.reject(error));
  } finally {
    launch.streams?.closeChildEnds();
  }

  const exited = new Promise<Exit>((resolve, reject) => {
    child.once('exit', (code, signal) => resolve({ code, signal }));
    child.once('error', (cause) => {
      reject(new Error(`Cannot start ${launch.command[0]}: ${errorCode(cause)}.`, { cause }));
    });
  });
  const leader = child.pid;
  if (leader === undefined) {
    unwatch(marker);
    return unstarted(exited);
  }
  watch(marker, leader);
  const leftovers = [launch.registry && noteTree(launch.registry, marker, leader), program.tempDir];

  const endAndForget = async (): Promise<void> => {
    await endMembers({ marker, leader });
    unwatch(marker);
    for (const path of leftovers) if (path) await rm(path, { recursive: true, force: true });
  };
  let ending: Promise<void> | undefined;
  const end = (): Promise<void> => {
    ending ??= endAndForget();
    return ending;
  };
  exited.then(end).catch((error) => process.emitWarning(`Could not clear up after ${launch.command[0]}: ${error}`));
  const { stdin, stdout, stderr } = streamsOf(launch.streams ?? child);
  // A program is free not to read its input.
  stdin.on('error', () => stdin.destroy());
  return { stdin, stdout, stderr, exited, end };
}

type Streams = Pick<Tree, 'stdin' | 'stdout' | 'stderr'>;

/** A stream that is missing takes anything and gives nothing. */
function streamsOf({ stdin, stdout, stderr }: { [Name in keyof Streams]?: Streams[Name] | null }): Streams {
  return {
    stdin: stdin ?? new PassThrough().resume(),
    stdout: stdout ?? new PassThrough().end(),
    stderr: stderr ?? new PassThrough().end(),
  };
}

/** Ends the trees that dead processes noted in this folder. Those of a live process are left alone. */
export function endOrphans(registry: string): Promise<void> {
  return clearOrphans(registry, endMembers);
}

/** Inside a sandbox a missing program would look like any other failure, so it is looked for beforehand. */
function checkStartable({ command: [name = ''], cwd, env }: Launch): void {
  if (!existsSync(cwd)) throw new Error(`Cannot start ${name}: the folder ${cwd} does not exist.`);
  const isPath = name.includes('/');
  const folders = isPath ? [''] : (env.PATH ?? '/usr/bin:/bin').split(delimiter);
  const places = folders.map((folder) => resolve(cwd, folder, name));
  const files = places.filter((place) => existsSync(place) && statSync(place).isFile());
  if (files.length === 0) {
    const reason = isPath ? 'there is no such file' : 'it is not installed, or not on the PATH';
    throw new Error(`Cannot start ${name}: ${reason}.`);
  }
  if (!files.some((file) => statSync(file).mode & 0o111)) {
    throw new Error(`Cannot start ${name}: it is not executable (chmod +x).`);
  }
}

function unstarted(exited: Promise<Exit>): Tree {
  // Marks the rejection as handled, for a caller that looks at `exited` only later.
  const settled = Promise.allSettled([exited]);
  return {
    ...streamsOf({}),
    exited,
    end: async () => {
      await settled;
    },
  };
}

async function endMembers({ marker, leader }: NotedTree): Promise<void> {
  const startedAt = performance.now();
  const warned = new Set<number>();
  let groups = new Set(leader === undefined ? [] : [leader]);
  for (let pauseMs = 2; ; pauseMs = Math.min(pauseMs * 2, 50)) {
    groups = groupsOfTree(await listProcesses(), marker, groups);
    const elapsedMs = performance.now() - startedAt;
    if (groups.size === 0) return;
    for (const group of groups) {
      if (elapsedMs > GRACE_MS) sendSignal(-group, 'SIGKILL');
      else if (!warned.has(group)) sendSignal(-group, 'SIGTERM');
      warned.add(group);
    }
    if (elapsedMs > GIVE_UP_MS) return;
    await sleep(pauseMs);
  }
}

/** A tree starts its own session and no group spans two sessions, so a member's whole group belongs to the tree. */
function groupsOfTree(processes: LiveProcess[], marker: string, knownGroups: Set<number>): Set<number> {
  const members = new Set(
    processes.filter(({ group, environment }) => knownGroups.has(group) || environment.includes(`${marker}=`)),
  );
  for (const member of members) {
    for (const other of processes) {
      if (other.parent === member.pid || other.group === member.group) members.add(other);
    }
  }
  const groups = new Set([...members].map(({ group }) => group));
  // A bot that was restarted from inside an earlier tree carries that tree's marker.
  const self = processes.find(({ pid }) => pid === process.pid);
  if (self) groups.delete(self.group);
  // To kill(2), -1 means every process and 0 the caller's own group.
  return new Set([...groups].filter((group) => group > 1));
}
