import { expect, test } from 'vitest';
import { cable, processesWith, redisServer } from '../support/faults.ts';
import { makeChat, makeWorld, phone, WRITER } from '../support/team.ts';
import { until } from '../support/until.ts';
import type { World } from '../support/world.ts';

async function startWorker(world: World, name: string, env: Record<string, string>, ...args: string[]) {
  const own = { TURNBOT_HOME: world.newHome(name), TURNBOT_KEY: world.env.TURNBOT_KEY, MACHINE: name };
  const worker = world.spawn(['worker', ...args], { env: { ...own, TURNBOT_LEASE: '2s', ...env } });
  await until(() => worker.stderr.includes('This worker runs'));
  return worker;
}

test('a run moves on when its worker is cut off or killed, and is never there twice', async () => {
  const world = makeWorld({
    agents: { critic: { runner: 'slow' } },
    scripts: {
      slow: `write(process.env.MACHINE + '.md', 'Begun.'); note('on-' + process.env.MACHINE, true);
        await flag('go'); ${WRITER}`,
    },
  });
  const chat = await makeChat('slack');
  const { command, sees, matching } = phone(chat);
  const redis = redisServer();
  await redis.start();
  const wire = await cable(redis.socket);
  const copies = () => processesWith(`${world.dir}/slow.mjs`);
  await Promise.all([world.start(chat, redis.env, '--runners', 'none'), startWorker(world, 'one', wire.env)]);
  await command('assign critic Read');
  await world.noted('on-one');

  const two = await startWorker(world, 'two', redis.env);
  wire.cut();
  await world.noted('on-two');
  expect(copies()).toBe(1);

  wire.mend();
  await two.stop('SIGKILL');
  await until(() => world.runs().length === 3);
  expect(copies()).toBe(1);
  world.flag('go');
  await sees(undefined, /Done · order 1/);
  expect(world.file('one.md')).toBe('Begun.');
  expect(matching(undefined, /Done · order 1/)).toHaveLength(1);
});

test('a conversation stays with its worker and waits for a free place there', async () => {
  const world = makeWorld({
    agents: { critic: { runner: 'talker' }, author: { runner: 'slow' } },
    scripts: { slow: `await flag('go'); console.log('I have finished.');` },
    acp: { talker: `export default async ({ say }) => say('Heard on ' + process.env.MACHINE + '.');` },
  });
  const chat = await makeChat('slack');
  const { say, sees, matching } = phone(chat);
  const redis = redisServer();
  await redis.start();
  const [, one] = await Promise.all([
    world.start(chat, redis.env, '--runners', 'none'),
    startWorker(world, 'one', redis.env, '--concurrency', '1'),
  ]);
  say('critic', 'First');
  await sees('critic', /Heard on one/);
  say('author', 'Take your time');
  await until(() => world.runs().length === 1);

  await startWorker(world, 'two', redis.env, '--runners', 'talker');
  say('critic', 'Second');
  await until(() => redis.call('keys', '*-runs-*:wait'));
  expect(matching('critic', /Heard on/)).toHaveLength(1);
  world.flag('go');
  await expect.poll(() => matching('critic', /Heard on one/)).toHaveLength(2);

  expect(await one.stop()).toBe(0);
  say('critic', 'Third');
  await sees('critic', /Heard on two/);
});
