// While a command runs, Claude's Linux sandbox mounts over names in the clone, making an empty file for each.
import { constants, lstatSync, type Stats } from 'node:fs';
import { lstat, mkdir, open, readdir, realpath, rm } from 'node:fs/promises';
import { join } from 'node:path';

const NAMES = [
  '.bash_profile',
  '.bashrc',
  '.claude/',
  '.gitconfig',
  '.gitmodules',
  '.idea',
  '.mcp.json',
  '.profile',
  '.ripgreprc',
  '.vscode',
  '.zprofile',
  '.zshrc',
];

/** A placeholder is read-only, which no file that git or an editor writes is. */
function isEmptyAndReadOnly(found: Stats | undefined): boolean {
  return found?.isFile() === true && found.size === 0 && !(found.mode & constants.S_IWUSR);
}

export function isPlaceholder(clone: string, path: string): boolean {
  const isListed = NAMES.some((name) => (name.endsWith('/') ? path.startsWith(name) : path === name));
  return isListed && isEmptyAndReadOnly(lstatSync(join(clone, path), { throwIfNoEntry: false }));
}

/** Otherwise `git add -A` fails on the mounts. */
export async function ignorePlaceholders(clone: string): Promise<void> {
  const info = join(await realpath(clone), '.git', 'info');
  await mkdir(info, { recursive: true });
  if ((await realpath(info)) !== info) throw new Error(`${info} is a link. Delete the clone to have it made anew.`);
  const { O_RDWR, O_CREAT, O_APPEND, O_NOFOLLOW } = constants;
  const exclude = await open(join(info, 'exclude'), O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW);
  try {
    const lines = NAMES.map((name) => `/${name}\n`).join('');
    if (!(await exclude.readFile('utf8')).includes(lines)) await exclude.write(`\n${lines}`);
  } finally {
    await exclude.close();
  }
}

async function namesIn(clone: string, folder: string): Promise<string[]> {
  const found = await lstat(join(clone, folder)).catch(() => undefined);
  const names = found?.isDirectory() ? await readdir(join(clone, folder)) : [];
  return names.map((name) => join(folder, name));
}

/** A kill leaves them behind, `.git/config.lock` among them. */
export async function removePlaceholders(clone: string): Promise<void> {
  for (const name of [...NAMES, ...(await namesIn(clone, '.claude')), ...(await namesIn(clone, '.git'))]) {
    const path = join(clone, name);
    const found = await lstat(path).catch(() => undefined);
    if (isEmptyAndReadOnly(found)) await rm(path, { force: true });
  }
}
