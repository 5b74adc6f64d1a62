import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import which from 'which';
import { openSocketFolder } from '../process/socket-folder.ts';
import { type Launch, startTree, type Tree } from '../process/tree.ts';

interface PrivateRedisOptions {
  dir: string;
  /** Only its PATH is used, so the server holds no token. */
  env: Record<string, string | undefined>;
  registry?: string;
}

export interface PrivateRedis {
  /** The same after a restart of the server, which comes back empty. */
  socketPath: string;
  stop(): Promise<void>;
}

const SOCKET = 'redis.sock';
const SETTINGS = {
  port: '0',
  unixsocket: SOCKET,
  unixsocketperm: '700',
  save: '',
  appendonly: 'no',
  'maxmemory-policy': 'noeviction',
};
const START_LIMIT_MS = 20_000;
const FIRST_DELAY_MS = 25;
const LONGEST_DELAY_MS = 5000;

export async function startPrivateRedis({ dir, env, registry }: PrivateRedisOptions): Promise<PrivateRedis> {
  const settings = Object.entries(SETTINGS).flatMap(([name, value]) => [`--${name}`, value]);
  const launch: Launch = { command: [findServer(env.PATH ?? ''), ...settings], cwd: dir, env: {}, registry };
  const folder = await openSocketFolder(dir);
  let tree = startTree(launch);
  try {
    await untilReady(tree);
  } catch (error) {
    await tree.end();
    await folder.forget();
    throw error;
  }

  const stopping = new AbortController();
  const keepRunning = async (): Promise<void> => {
    let delayMs = FIRST_DELAY_MS;
    while (!stopping.signal.aborted) {
      const startedAt = performance.now();
      await Promise.allSettled([tree.exited]);
      if (performance.now() - startedAt > LONGEST_DELAY_MS) delayMs = FIRST_DELAY_MS;
      await Promise.allSettled([sleep(delayMs, undefined, { signal: stopping.signal })]);
      delayMs = Math.min(delayMs * 2, LONGEST_DELAY_MS);
      // If the folder was deleted, the server needs it back. A start that fails is tried again like any other death.
      if (!stopping.signal.aborted) await Promise.allSettled([mkdir(dir, { recursive: true, mode: 0o700 })]);
      if (stopping.signal.aborted) return;
      tree = startTree(launch);
      tree.stdout.resume();
      tree.stderr.resume();
    }
  };
  const supervision = keepRunning();
  const socketPath = join(folder.path, SOCKET);
  // A server whose socket was deleted lives on, but nobody can connect to it again.
  let wasMissing = false;
  const socketWatch = setInterval(() => {
    const isMissing = !existsSync(socketPath);
    if (isMissing && wasMissing) void tree.end();
    wasMissing = isMissing && !wasMissing;
  }, LONGEST_DELAY_MS).unref();

  return {
    socketPath,
    async stop(): Promise<void> {
      clearInterval(socketWatch);
      stopping.abort();
      await tree.end();
      await supervision;
      await folder.forget();
    },
  };
}

function findServer(path: string): string {
  const server = ['redis-server', 'valkey-server']
    .map((name) => which.sync(name, { path, nothrow: true }))
    .find(Boolean);
  if (server) return server;
  const install = process.platform === 'darwin' ? 'brew install redis' : 'sudo apt-get install redis-server';
  throw new Error(`Redis is not installed. Set REDIS_URL, or install it with: ${install}`);
}

/** Judged by this server's own log: a socket that answers could be that of a server that is about to die. */
function untilReady(tree: Tree): Promise<void> {
  return new Promise((resolve, reject) => {
    let lastLine = '';
    const fail = (): void => reject(new Error(`Redis did not start. ${lastLine}`.trim()));
    const timer = setTimeout(fail, START_LIMIT_MS).unref();
    const closings = [tree.stdout, tree.stderr].map((input) => {
      const log = createInterface({ input }).on('line', (line) => {
        lastLine = line.trim() || lastLine;
        if (!/ready to accept connections/i.test(line)) return;
        clearTimeout(timer);
        resolve();
      });
      return once(log, 'close');
    });
    Promise.all([tree.exited, ...closings]).then(fail, reject);
  });
}
