// The sandbox of Linux.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { type ConfinedProgram, type Confinement, type Program, realPaths, rulesOf } from './confinement.ts';

// Fixed places, because a PATH may hold a folder that an agent can write to.
const BUBBLEWRAP_PLACES = ['/usr/bin/bwrap', '/usr/local/bin/bwrap', '/run/current-system/sw/bin/bwrap'];
/** A read-only mount does not stop a connection to a socket, so strict mode replaces the folders where they live. */
const SOCKET_FOLDERS = ['/tmp', '/run'];

/** The entries of the socket folders that hold the program, its arguments or its working folder. */
function neededEntries({ command, cwd, env }: Program): string[] {
  const named = [cwd, ...command, ...(env.PATH ?? '').split(delimiter)].filter((path) => path.startsWith('/'));
  const entries = [...named, ...realPaths(named)].map((path) => path.split('/').slice(0, 3).join('/'));
  return entries.filter((entry) => SOCKET_FOLDERS.includes(dirname(entry)) && existsSync(entry));
}

export function withBubblewrap(program: Program, confinement: Confinement): ConfinedProgram {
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
