import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lockFolder } from '../../src/host/home-lock.ts';
import { firstLine, startProgram } from '../process/fixtures.ts';
import { scratch } from '../support/scratch.ts';

test.each(['home', 'żółć '.repeat(25)])('a folder is locked until it is released (%#)', async (name) => {
  const dir = join(scratch(), name);
  const lock = await lockFolder(dir);
  expect(lock).toBeDefined();
  expect(await lockFolder(dir)).toBeUndefined();

  await lock?.release();
  const next = await lockFolder(dir);
  expect(next).toBeDefined();
  await next?.release();
});

test('a stopped process keeps its lock, and a killed one loses it at once', async () => {
  const dir = scratch();
  const holder = startProgram(`
    import { lockFolder } from './src/host/home-lock.ts';
    console.log(await lockFolder(${JSON.stringify(dir)}) ? 'held' : 'refused');
    process.stdin.resume();
  `);
  expect(await firstLine(holder.stdout)).toBe('held');

  holder.kill('SIGSTOP');
  expect(await lockFolder(dir)).toBeUndefined();

  holder.kill('SIGKILL');
  await once(holder, 'exit');
  const lock = await lockFolder(dir);
  expect(lock).toBeDefined();
  await lock?.release();
  expect(readdirSync(join(dir, 'lock'))).toEqual([]);
});

test('of many that ask at the same moment, exactly one gets the lock', async () => {
  const dir = scratch();
  const locks = await Promise.all(Array.from({ length: 12 }, () => lockFolder(dir)));
  expect(locks.filter(Boolean)).toHaveLength(1);
  await locks.find(Boolean)?.release();
});
