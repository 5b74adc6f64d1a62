import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, realpathSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

/** A path that does not exist when the process starts is passed over. */
export interface Confinement {
  /** Files or folders made unreadable. Prefer folders: a file that is replaced meanwhile shows again. */
  hidden: string[];
  /** Folders inside a hidden one that stay readable. */
  visible?: string[];
  /** Folders that stay readable and writable, also inside hidden ones. */
  writable?: string[];
  /** Nothing else is writable but a private temp folder, and there is no network. */
  isStrict?: boolean;
}

export interface Program {
  command: string[];
  cwd: string;
  env: Record<string, string>;
}

/** `tempDir` is the caller's to remove once the process has ended. */
export type ConfinedProgram = Program & { tempDir?: string };

interface Rule {
  path: string;
  access: 'hidden' | 'visible' | 'writable';
}

// Fixed places, because a PATH may hold a folder that an agent can write to.
const BUBBLEWRAP_PLACES = ['/usr/bin/bwrap', '/usr/local/bin/bwrap', '/run/current-system/sw/bin/bwrap'];
const SANDBOX_EXEC = '/usr/bin/sandbox-exec';
/** A read-only mount does not stop a connection to a socket, so strict mode replaces the folders where they live. */
const SOCKET_FOLDERS = ['/tmp', '/run'];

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

function realPaths(paths: string[] = []): string[] {
  return paths.filter((path) => existsSync(path)).map((path) => realpathSync(path));
}

/** Outer paths come first, so that the rule for an inner one overrides them. */
function rulesOf(confinement: Confinement, alsoVisible: string[] = []): Rule[] {
  const accessByPath = new Map<string, Rule['access']>(alsoVisible.map((path) => [path, 'visible']));
  for (const access of ['hidden', 'visible', 'writable'] as const) {
    for (const path of realPaths(confinement[access])) accessByPath.set(path, access);
  }
  const rules = [...accessByPath].map(([path, access]) => ({ path, access }));
  return rules.sort((a, b) => a.path.length - b.path.length);
}

/** The entries of the socket folders that hold the program, its arguments or its working folder. */
function neededEntries({ command, cwd, env }: Program): string[] {
  const named = [cwd, ...command, ...(env.PATH ?? '').split(delimiter)].filter((path) => path.startsWith('/'));
  const entries = [...named, ...realPaths(named)].map((path) => path.split('/').slice(0, 3).join('/'));
  return entries.filter((entry) => SOCKET_FOLDERS.includes(dirname(entry)) && existsSync(entry));
}

function withBubblewrap(program: Program, confinement: Confinement): ConfinedProgram {
  const { isStrict } = confinement;
  const args = ['--unshare-user', '--cap-drop', 'ALL'];
  if (isStrict) {
    args.push('--unshare-net', '--unshare-pid', '--unshare-ipc', '--ro-bind', '/', '/', '--dev', '/dev');
    args.push('--proc', '/proc', ...realPaths(SOCKET_FOLDERS).flatMap((folder) => ['--tmpfs', folder]));
  } else if (process.getuid?.() === 0) {
    // Root owns the disk devices, which hold the hidden files too. It needs SETFCAP to start a sandbox of its own.
    args.push('--bind', '/', '/', '--dev', '/dev', '--cap-add', 'CAP_SETFCAP');
  } else {
    args.push('--dev-bind', '/', '/');
  }

  const covers: string[] = [];
  for (const { path, access } of rulesOf(confinement, isStrict ? neededEntries(program) : [])) {
    if (access !== 'hidden') {
      args.push(access === 'writable' ? '--bind' : '--ro-bind', path, path);
    } else if (statSync(path).isDirectory()) {
      args.push('--tmpfs', path);
      covers.push(path);
    } else {
      args.push('--ro-bind', '/dev/null', path);
    }
  }
  // Last, because the mount points of inner folders are created in the covers.
  args.push(...covers.flatMap((path) => ['--remount-ro', path]));

  const bubblewrap = BUBBLEWRAP_PLACES.find((place) => existsSync(place)) ?? '/usr/bin/bwrap';
  return {
    command: [bubblewrap, ...args, '--chdir', realpathSync(program.cwd), '--', ...program.command],
    cwd: program.cwd,
    env: isStrict ? { ...program.env, TMPDIR: '/tmp' } : program.env,
  };
}

function withSandboxExec(program: Program, confinement: Confinement): ConfinedProgram {
  const tempDir = confinement.isStrict ? mkdtempSync(join(tmpdir(), 'turnbot-')) : undefined;
  const writable = [...(confinement.writable ?? []), ...(tempDir ? [tempDir] : [])];
  const rules = rulesOf({ ...confinement, writable });

  // The last matching rule wins. Paths go in as parameters, so that none is read as profile syntax.
  const profile = ['(version 1)', '(allow default)', '(deny sysctl-read (sysctl-name-prefix "kern.procargs"))'];
  profile.push('(deny process-info*)', '(allow process-info* (target same-sandbox))');
  if (confinement.isStrict) {
    profile.push('(deny network*)', '(deny file-write*)', '(allow file-write-data (subpath "/dev"))');
  }
  for (const [index, { access }] of rules.entries()) {
    const place = `(subpath (param "P${index}"))`;
    if (access === 'hidden') {
      // Metadata stays readable, since resolving the path of an inner folder looks at each of its parents.
      profile.push(`(deny file-read-data file-read-xattr file-write* file-link ${place})`);
      profile.push(`(deny network-outbound (remote unix-socket ${place}))`);
      continue;
    }
    profile.push(`(allow file-read-data file-read-xattr ${place})`);
    profile.push(`(${access === 'writable' ? 'allow' : 'deny'} file-write* file-link ${place})`);
    if (!confinement.isStrict) profile.push(`(allow network-outbound (remote unix-socket ${place}))`);
  }

  const parameters = rules.flatMap(({ path }, index) => ['-D', `P${index}=${path}`]);
  return {
    command: [SANDBOX_EXEC, ...parameters, '-p', profile.join('\n'), '--', ...program.command],
    cwd: program.cwd,
    env: tempDir ? { ...program.env, TMPDIR: tempDir } : program.env,
    tempDir,
  };
}
