import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { startPrivateRedis } from '../../src/host/private-redis.ts';
import { env, firstLine, isRunning, startProgram } from '../process/fixtures.ts';
import { scratch } from '../support/scratch.ts';

function connect(path: string) {
  const client = new Redis({ path, retryStrategy: () => 10, maxRetriesPerRequest: null });
  client.on('error', () => undefined);
  onTestFinished(() => client.disconnect());
  const pid = async () => Number(/process_id:(\d+)/.exec(await client.info('server'))?.[1]);
  return { client, pid };
}

async function start(dir: string) {
  const redis = await startPrivateRedis({ dir, env, registry: scratch() });
  onTestFinished(redis.stop);
  return { ...redis, ...connect(redis.socketPath) };
}

test('the server has only a private socket, saves nothing, evicts nothing, and stops', async () => {
  const { client, socketPath, stop, pid } = await start(scratch());
  const settings = { port: '0', save: '', appendonly: 'no', 'maxmemory-policy': 'noeviction' };
  for (const [name, value] of Object.entries(settings)) {
    expect(Object.values(await client.config('GET', name))).toContain(value);
  }
  expect(statSync(socketPath).mode & 0o777).toBe(0o700);

  const server = await pid();
  await stop();
  expect(isRunning(server)).toBe(false);
});

test('a folder whose path is too long for a socket still holds the socket', async () => {
  const dir = join(scratch(), 'Application Support '.repeat(8));
  const { client } = await start(dir);
  expect(await client.ping()).toBe('PONG');
  expect(existsSync(join(dir, 'redis.sock'))).toBe(true);
});

test('a server that dies comes back on the same socket', async () => {
  const { client, pid } = await start(scratch());
  await client.set('key', 'value');
  process.kill(await pid(), 'SIGKILL');
  await expect.poll(() => client.get('key')).toBeNull();
});

test('the server does not outlive a process that is killed', async () => {
  const bot = startProgram(`
    import { startPrivateRedis } from './src/host/private-redis.ts';
    console.log((await startPrivateRedis(${JSON.stringify({ dir: scratch(), env })})).socketPath);
  `);
  const server = await connect(await firstLine(bot.stdout)).pid();
  expect(isRunning(server)).toBe(true);
  bot.kill('SIGKILL');
  await expect.poll(() => isRunning(server)).toBe(false);
});

test('a missing server gives the command that installs it', async () => {
  const starting = startPrivateRedis({ dir: scratch(), env: { PATH: scratch() } });
  await expect(starting).rejects.toThrow(/install it with: (brew|sudo apt-get) install redis/);
});

test('Valkey is used where there is no Redis, and a failed start gives its last words', async () => {
  const bin = scratch();
  writeFileSync(join(bin, 'valkey-server'), '#!/bin/sh\necho "Out of luck" >&2; exit 1', { mode: 0o755 });
  const starting = startPrivateRedis({ dir: scratch(), env: { PATH: bin } });
  await expect(starting).rejects.toThrow('Redis did not start. Out of luck');
});
