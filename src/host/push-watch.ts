import { createHash } from 'node:crypto';
import { existsSync, type FSWatcher, mkdirSync, watch, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { type Address, localPathOf } from '../record/address.ts';
import { branchRef, listRefs, type Repository } from '../record/remote.ts';
import { workDir } from './environment.ts';

/** A watch only makes things sooner, so a host that has none to spare goes on without. */
function watchFolder(folder: string, onChange: (name: string | null) => void): FSWatcher | undefined {
  try {
    const watcher = watch(folder, { persistent: false }, (_event, name) => onChange(name));
    return watcher.on('error', () => watcher.close());
  } catch {
    return undefined;
  }
}

/** Tells what the branch of a remote on this machine has moved to. */
export function watchLocalRemote(
  address: Address,
  repo: Repository,
  onPush: (tip: string) => void,
): FSWatcher | undefined {
  const path = localPathOf(address);
  if (path === undefined) return undefined;
  const tables = join(path, 'reftable/tables.list');
  const file = existsSync(tables) ? tables : join(path, branchRef(repo));
  const readTip = async (): Promise<string | undefined> =>
    file === tables ? (await listRefs(repo)).get(branchRef(repo)) : (await readFile(file, 'utf8')).trim();
  const tell = async (): Promise<void> => {
    // A ref that was packed has no file.
    const tip = await readTip().catch(() => undefined);
    if (tip) onPush(tip);
  };
  // It may have moved just before the watch began.
  void tell();
  return watchFolder(dirname(file), (name) => {
    if (name === basename(file)) void tell();
  });
}

function nudgesDir(home: string): string {
  return join(workDir(home), 'nudges');
}

export function nudgeName(team: string): string {
  return createHash('sha256').update(team).digest('hex').slice(0, 12);
}

/** Tells a bot on this host to look at a team now. A file needs no listener, and so no token. */
export function nudge(home: string, team: string): void {
  if (existsSync(nudgesDir(home))) writeFileSync(join(nudgesDir(home), nudgeName(team)), String(Date.now()));
}

export function watchNudges(home: string, onNudge: (name: string | null) => void): FSWatcher | undefined {
  mkdirSync(nudgesDir(home), { recursive: true });
  return watchFolder(nudgesDir(home), onNudge);
}
