import { type ChildProcess, spawn } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import type { ConfinedProgram, Confinement } from './confinement.ts';
import { endMembers } from './end-members.ts';
import { errorCode } from './process-table.ts';
import type { RealStreams } from './real-streams.ts';
import { clearOrphans, noteTree } from './registry.ts';
import { confine } from './sandbox.ts';
import { checkStartable } from './startable.ts';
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
