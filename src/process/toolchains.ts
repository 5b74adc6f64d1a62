// Which parts of a home's hidden folders a program needs in order to run.

import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, relative, sep } from 'node:path';
import which from 'which';
import { isInside, realPaths } from './confinement.ts';

type Env = Record<string, string>;

/** Version managers and package managers, whose programs reach all over their folder. */
const MANAGER =
  /^\.?(nvm|fnm|n|volta|nodenv|bun|deno|pnpm|yarn|pyenv|pipx|uv|rye|pixi|(mini|ana)?conda\d?|(micro)?mamba|rustup|cargo|rbenv|rvm|gem|asdf|mise|sdkman|jenv|goenv|gvm|ghcup|opam|dotnet|swiftly|juliaup|tinytex|linuxbrew)$/i;
/** Where those are installed, from the home. */
const MANAGERS_LIVE_IN = [
  '',
  '.local',
  '.local/share',
  '.local/state',
  '.config',
  'Library',
  'Library/Application Support',
];
/** Beside a `bin` folder, what its programs load. `~/.local/share` is no such place: it has every program's data. */
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg'];
const CREDENTIAL_FILE = /^(credentials?(\..*)?|\.?(npmrc|netrc|pypirc|condarc|env)|pip\.conf|auth(\..*)?|.*token.*)$/i;

/** A manager finds its folder in the home, unless one of these says where it is. Agents have a home of their own. */
const ROOT_VARIABLES = {
  RUSTUP_HOME: '.rustup',
  PYENV_ROOT: '.pyenv',
  RBENV_ROOT: '.rbenv',
  VOLTA_HOME: '.volta',
  NVM_DIR: '.nvm',
  ASDF_DATA_DIR: '.asdf',
  MISE_DATA_DIR: '.local/share/mise',
};

export function toolchainVariables(home: string): Env {
  const roots = Object.entries(ROOT_VARIABLES).map(([name, folder]) => [name, join(home, folder)] as const);
  return Object.fromEntries(roots.filter(([, folder]) => existsSync(folder)));
}

/** A folder that cannot be read has nothing that a program could use. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

function managerOf(home: string, path: string): string | undefined {
  const parts = relative(home, path).split(sep);
  const depth = parts.findIndex(
    (name, at) => MANAGER.test(name) && MANAGERS_LIVE_IN.includes(parts.slice(0, at).join('/')),
  );
  return depth < 0 ? undefined : join(home, ...parts.slice(0, depth + 1));
}

/** A folder that only happens to have a `bin`, such as `~/.docker`, shows no more than that. */
function partsFor(home: string, path: string): string[] {
  const manager = managerOf(home, path);
  // Cargo's programs are stand-ins for rustup's.
  if (manager) return basename(manager) === '.cargo' ? [manager, join(home, '.rustup')] : [manager];
  const [packages] = /^.*?\/(node_modules|vendor)(?=\/)/.exec(path) ?? [];
  if (packages) return [packages];
  const folder = isFolder(path) ? path : dirname(path);
  if (!/^s?bin$/.test(basename(folder))) return [path];
  return [folder, ...BESIDE_BIN.map((name) => join(dirname(folder), name))];
}

function interpreterOf(program: string): string[] {
  if (!existsSync(program) || !statSync(program).isFile()) return [];
  const start = Buffer.alloc(256);
  try {
    const file = openSync(program, 'r');
    readSync(file, start);
    closeSync(file);
  } catch {
    // A program may be allowed to run and not to be read. It is no script then.
    return [];
  }
  return /^#![ \t]*(\/\S+)/.exec(start.toString())?.slice(1, 2) ?? [];
}

/** The paths that these commands name, with their programs and interpreters. */
export function pathsOfCommands(commands: string[][], env: Env): string[] {
  return commands.flatMap(([name = '', ...args]) => {
    const program = which.sync(name, { path: env.PATH, nothrow: true }) ?? name;
    const named = args.map((word) => word.replace(/^--?[\w-]+=/, ''));
    return [program, ...interpreterOf(program), ...named].filter((path) => isAbsolute(path));
  });
}

/** The PATH's folders, and the programs in those that a user fills, which are often links to somewhere else. */
export function pathsOfPath(home: string, env: Env): string[] {
  const folders = (env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const linking = folders.filter(
    (folder) => folder === '/usr/local/bin' || (isInside(folder, home) && !managerOf(home, folder)),
  );
  return [...folders, ...linking.flatMap((folder) => namesIn(folder).map((name) => join(folder, name)))];
}

/** What must be readable for these paths to be used, and the credential files in that. Only `hidden` is looked at. */
export function toolchainsOf(
  home: string,
  paths: string[],
  hidden: string[],
): { parts: string[]; credentials: string[] } {
  const isHidden = (path: string): boolean => hidden.some((folder) => isInside(path, folder));
  const reached = [...new Set([...paths, ...realPaths(paths)])].filter((path) => isHidden(path) && existsSync(path));
  const parts = [...new Set(reached.flatMap((path) => partsFor(home, path)))].filter(isHidden);
  const managers = parts.filter((part) => managerOf(home, part) === part);
  const versions = managers.flatMap((manager) =>
    ['versions', 'versions/node'].flatMap((list) =>
      namesIn(join(manager, list)).map((name) => join(manager, list, name)),
    ),
  );
  const folders = [...managers, ...versions].flatMap((folder) => [folder, join(folder, 'etc')]);
  const credentials = folders.flatMap((folder) =>
    namesIn(folder).flatMap((name) => (CREDENTIAL_FILE.test(name) ? join(folder, name) : [])),
  );
  return { parts, credentials };
}
