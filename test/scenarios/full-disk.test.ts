import { spawn, spawnSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { mailEver } from '../support/faults.ts';
import { makeChat, makeWorld, phone, WRITER } from '../support/team.ts';
import { until } from '../support/until.ts';
import { CLI, Program } from '../support/world.ts';

const DISK_BYTES = 4 * 1024 * 1024;
const canMount = spawnSync('unshare', ['-Urm', 'mount', '-t', 'tmpfs', 'disk', '/tmp']).status === 0;

test.runIf(canMount)('a full disk raises one alert, and the reply is recorded once there is room', async () => {
  const world = makeWorld({ agents: { critic: { runner: 'writer' } }, scripts: { writer: WRITER } });
  const chat = await makeChat('slack');
  const { say, sees, matching, command } = phone(chat);
  const disk = join(world.home, 'work');
  const script = `mkdir "$0" && mount -t tmpfs -o size=${DISK_BYTES} disk "$0" && exec "$@"`;
  const env = { ...world.env, ...chat.env, PATH: process.env.PATH, HOME: world.dir, WORLD_DIR: world.dir };
  const bot = new Program(
    spawn('unshare', ['-Urm', 'sh', '-c', script, disk, process.execPath, CLI, 'start'], { env }),
  );
  onTestFinished(async () => void (await bot.stop('SIGKILL')));
  await until(() => bot.stderr.includes('ready on'));

  const filler = `/proc/${bot.child.pid}/root${disk}/filler`;
  expect(() => writeFileSync(filler, Buffer.alloc(DISK_BYTES))).toThrow(/ENOSPC/);
  say('critic', 'Keep this.');
  const alert = await sees(undefined, /disk is full/);
  expect(alert.notified).toEqual([chat.owner]);

  rmSync(filler);
  await sees(undefined, /Resolved/);
  await command('assign critic Read');
  await sees(undefined, /Done · order 1/);
  expect(mailEver(world, 'critic').match(/Keep this/g)).toHaveLength(1);
  expect(matching(undefined, /cannot be/)).toHaveLength(1);
});
