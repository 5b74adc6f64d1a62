import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdir, rename, rm } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from '../process/process-table.ts';
import { openSocketFolder } from '../process/socket-folder.ts';

export interface FolderLock {
  release(): Promise<void>;
}

const TIE_CHECKS = 20;
const TIE_PAUSE_MS = 25;

/**
 * Undefined while another live process holds the folder.
 *
 * Each contender listens on a socket of its own, and wins if it then finds no other that answers. The kernel answers
 * for a stopped process and not for a dead one, also across containers, where a pid would mean nothing.
 */
export async function lockFolder(dir: string): Promise<FolderLock | undefined> {
  const claims = resolve(dir, 'lock');
  const folder = await openSocketFolder(claims);
  const name = `${Date.now()}-${randomBytes(4).toString('hex')}`;
  const server = createServer((socket) => socket.destroy()).unref();
  const release = async (): Promise<void> => {
    server.close();
    await rm(join(claims, name), { force: true });
  };

  let isHeld = false;
  try {
    // Between bind and listen a socket looks dead, so it gets its name only afterwards.
    await once(server.listen(join(folder.path, `.${name}`)), 'listening');
    await rename(join(claims, `.${name}`), join(claims, name));
    isHeld = await isAlone(folder.path, name);
  } finally {
    if (!isHeld) await release();
    await folder.forget();
  }
  return isHeld ? { release } : undefined;
}

/** Of contenders that see each other, the later ones give way and the earliest waits for them to do so. */
async function isAlone(folder: string, ownName: string): Promise<boolean> {
  for (let check = 0; check < TIE_CHECKS; check++) {
    const rivals: string[] = [];
    for (const name of await readdir(folder)) {
      if (name === ownName || name.startsWith('.')) continue;
      if (await answers(join(folder, name))) rivals.push(name);
      else await rm(join(folder, name), { force: true });
    }
    if (rivals.length === 0) return true;
    if (rivals.some((name) => name < ownName)) return false;
    await sleep(TIE_PAUSE_MS);
  }
  return false;
}

function answers(path: string): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(path, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', (error) => resolve(!['ECONNREFUSED', 'ENOENT', 'ENOTSOCK'].includes(errorCode(error))));
  });
}
