// The sandbox of Linux.
import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import {
  type ConfinedProgram,
  type Confinement,
  isInside,
  linksOn,
  type Program,
  type Rule,
  realPaths,
  rulesOf,
} from './confinement.ts';
import { namesIn } from './toolchains.ts';

// Fixed places, because a PATH may hold a folder that an agent can write to.
const BUBBLEWRAP_PLACES = ['/usr/bin/bwrap', '/usr/local/bin/bwrap', '/run/current-system/sw/bin/bwrap'];
/** A read-only mount does not stop a connection to a socket, so strict mode replaces the folders where they live. */
const SOCKET_FOLDERS = ['/tmp', '/run'];
const MAX_FROZEN_ENTRIES = 300;

/** The entries of the socket folders that hold the program, its arguments or its working folder. */
function neededEntries({ command, cwd, env }: Program): string[] {
  const named = [cwd, ...command, ...(env.PATH ?? '').split(delimiter)].filter((path) => path.startsWith('/'));
  const entries = [...named, ...realPaths(named)].map((path) => path.split('/').slice(0, 3).join('/'));
  return entries.filter((entry) => SOCKET_FOLDERS.includes(dirname(entry)) && existsSync(entry));
}

/** Each entry costs a mount, so a folder with very many is left as it is. So is one that is hidden whole. */
function freezable({ frozen, hidden }: Confinement): string | undefined {
  const [folder] = realPaths(frozen === undefined ? [] : [frozen]);
  if (folder === undefined || ['/', ...SOCKET_FOLDERS].includes(folder)) return undefined;
  const isHidden = realPaths(hidden).some((path) => isInside(folder, path));
  return isHidden || namesIn(folder).length > MAX_FROZEN_ENTRIES ? undefined : folder;
}

function entriesOf(folder: string, leftOut: Rule[], bind: string): string[] {
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name);
    if (leftOut.some((rule) => rule.path === path)) return [];
    const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? ['--symlink', readlinkSync(path), path] : [bind, path, path];
  });
}

/** A path that stays readable may lead through links which lie in a hidden folder. */
function linksToRestore({ visible = [], writable = [] }: Confinement, rules: Rule[]): string[] {
  const linked = [...visible, ...writable].filter((path) => existsSync(path) && realpathSync.native(path) !== path);
  const isHidden = (link: string): boolean => rules.findLast(({ path }) => isInside(link, path))?.access === 'hidden';
  return [...new Set(linked.flatMap(linksOn))].filter(isHidden);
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

  const rules = rulesOf(confinement, isStrict ? neededEntries(program) : []);
  const frozen = freezable(confinement);
  const covers: string[] = [];
  const apply = ({ path, access }: Rule): void => {
    if (access !== 'hidden') {
      args.push(access === 'writable' ? '--bind' : '--ro-bind', path, path);
    } else if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
      args.push('--tmpfs', path);
      covers.push(path);
    } else {
      // It reads as empty. Programs such as git stop at a settings file that they may not read.
      args.push('--dev-bind', '/dev/null', path);
    }
  };
  const isInFrozen = ({ path }: Rule): boolean => frozen !== undefined && path !== frozen && isInside(path, frozen);
  for (const rule of rules.filter((one) => !isInFrozen(one))) apply(rule);
  if (frozen) {
    const leftOut = rules.filter(({ path, access }) => access === 'hidden' && dirname(path) === frozen);
    args.push('--tmpfs', frozen, ...entriesOf(frozen, leftOut, isStrict ? '--ro-bind-try' : '--bind-try'));
    covers.push(frozen);
    for (const rule of rules.filter((one) => isInFrozen(one) && !leftOut.includes(one))) apply(rule);
  }
  const links = linksToRestore(confinement, rules).filter((link) => dirname(link) !== frozen);
  args.push(...links.flatMap((link) => ['--symlink', readlinkSync(link), link]));
  // Last, because the mount points of inner folders are created in the covers.
  args.push(...covers.flatMap((path) => ['--remount-ro', path]));

  const bubblewrap = BUBBLEWRAP_PLACES.find((place) => existsSync(place)) ?? '/usr/bin/bwrap';
  return {
    command: [bubblewrap, ...args, '--chdir', realpathSync(program.cwd), '--', ...program.command],
    cwd: program.cwd,
    env: isStrict ? { ...program.env, TMPDIR: '/tmp' } : program.env,
  };
}
