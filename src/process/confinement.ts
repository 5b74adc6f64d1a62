import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';

/** A path that does not exist when the process starts is passed over. */
export interface Confinement {
  /** Files or folders made unreadable. Prefer folders: a file that is replaced meanwhile shows again. */
  hidden: string[];
  /** Folders inside a hidden one that stay readable. */
  visible?: string[];
  /** Folders that stay readable and writable, also inside hidden ones. */
  writable?: string[];
  /** A folder that keeps the entries it has at the start, so that a hidden one which comes or is replaced never shows. */
  frozen?: string;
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

export interface Rule {
  path: string;
  access: 'hidden' | 'visible' | 'writable';
}

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function realPaths(paths: string[] = []): string[] {
  return paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path));
}

/** Outer paths come first, so that the rule for an inner one overrides them. */
export function rulesOf(confinement: Confinement, alsoVisible: string[] = []): Rule[] {
  const accessByPath = new Map<string, Rule['access']>(alsoVisible.map((path) => [path, 'visible']));
  for (const access of ['hidden', 'visible', 'writable'] as const) {
    for (const path of realPaths(confinement[access])) accessByPath.set(path, access);
  }
  const rules = [...accessByPath].map(([path, access]) => ({ path, access }));
  return rules.sort((a, b) => a.path.length - b.path.length);
}

/** The symbolic links that a path leads through, each by its real place. */
export function linksOn(path: string): string[] {
  const parent = dirname(path);
  if (parent === path || !existsSync(path)) return [];
  const place = join(realpathSync.native(parent), basename(path));
  const beyond = lstatSync(place).isSymbolicLink()
    ? [place, ...linksOn(resolve(dirname(place), readlinkSync(place)))]
    : [];
  return [...linksOn(parent), ...beyond];
}
