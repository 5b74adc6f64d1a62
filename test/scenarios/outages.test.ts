import { expect, test } from 'vitest';
import { link, mailEver, receiver, redisServer } from '../support/faults.ts';
import { makeChat, makeWorld, phone, WRITER } from '../support/team.ts';
import { until } from '../support/until.ts';

const TEAM = {
  team: { checkEvery: '300ms', private: true },
  agents: { critic: { runner: 'writer' }, author: {} },
  scripts: { writer: WRITER },
};

test('a remote that hangs, vanishes or refuses is one alert each time, and no reply is lost or doubled', async () => {
  const world = makeWorld(TEAM);
  const chat = await makeChat('slack');
  const { command, sees, say, matching } = phone(chat);
  const route = link(world);
  const ntfy = await receiver();
  await world.start(chat, { ...route.env, TURNBOT_LEASE: '1s', TURNBOT_ALERT_URL: `${ntfy.url}/book` });
  const resolved = () => matching(undefined, /Resolved: The team's repository/);

  const causes = { hanging: /no answer within/, down: /Network is unreachable/, refusing: /denied/ };
  for (const [index, weather] of (['hanging', 'down', 'refusing'] as const).entries()) {
    route.set(weather);
    say('author', `Written while ${weather}.`);
    const alert = await sees(undefined, causes[weather]);
    expect(alert.notified).toEqual([chat.owner]);
    if (weather === 'hanging') expect((await command('status')).text).toContain('critic');
    route.set('well');
    await until(() => mailEver(world, 'author').includes(weather));
    await expect.poll(resolved).toHaveLength(index + 1);
  }
  expect(matching(undefined, /repository cannot be used/)).toHaveLength(3);
  expect(ntfy.at('/book').map(({ headers }) => headers.title)).toEqual(['book', 'book', 'book']);
  expect(mailEver(world, 'author').match(/Written while/g)).toHaveLength(3);
});

test('an idle team costs one query a check and no commit', async () => {
  const world = makeWorld(TEAM);
  const chat = await makeChat('slack');
  const route = link(world);
  await world.start(chat, route.env);
  await phone(chat).sees(undefined, /The turn is free/);
  const [tip, reads, startedAt] = [world.tip, route.reads(), Date.now()];
  await until(() => route.reads() >= reads + 5);
  const checksDue = Math.ceil((Date.now() - startedAt) / 300) + 1;
  expect(route.reads() - reads).toBeLessThanOrEqual(checksDue);
  expect(world.tip).toBe(tip);
});

test('a push whose answer is lost counts once, an outage is no stall, and a restart waits it out', async () => {
  const world = makeWorld({ ...TEAM, agents: { ...TEAM.agents, author: { stall: { pickUp: '1s' } } } });
  const chat = await makeChat('slack');
  const { command, sees, matching } = phone(chat);
  const route = link(world);
  const bot = await world.start(chat, route.env);

  route.set('losing-answers');
  expect((await command('assign critic Read')).text).toMatch(/^Order 1/);
  await sees(undefined, /Done · order 1/);
  route.set('well');
  await command('assign author Write');
  await sees('author', /Your turn · order 2/);
  route.set('down');
  await sees(undefined, /Network is unreachable/);
  const reads = route.reads();
  await until(() => route.reads() > reads + 8);
  expect(matching('author', /picked up/)).toEqual([]);

  route.set('well');
  await sees('author', /picked up/);
  expect(matching(undefined, /repository cannot be used/)).toHaveLength(1);
  expect(world.runs()).toHaveLength(1);
  expect(world.git('log', '--format=%s', 'main')).not.toMatch(/settle/i);

  await bot.stop();
  route.set('down');
  const restarted = world.launch(chat, route.env);
  await until(() => restarted.stderr.includes('I keep trying'));
  route.set('well');
  await expect.poll(() => restarted.stderr).toContain('ready on');
});

test('Redis may be absent, wiped, restarted or full, and each order still runs once', async () => {
  const world = makeWorld({ ...TEAM, scripts: { writer: `await flag('go-' + order); ${WRITER}` } });
  const chat = await makeChat('slack');
  const { command, sees, matching } = phone(chat);
  const redis = redisServer();
  await world.start(chat, { ...redis.env, ...link(world).env, TURNBOT_LEASE: '2s' });
  expect((await command('assign critic Read')).text).toMatch(/^Order 1/);
  await sees(undefined, /Redis cannot be reached/);

  await redis.start();
  await sees(undefined, /Resolved: Redis/);
  await until(() => world.runs().length === 1);
  await redis.call('flushall');
  world.flag('go-1');
  await sees(undefined, /Done · order 1/);

  await command('assign critic Read on');
  await until(() => world.runs().length === 2);
  await redis.stop();
  await redis.start();
  world.flag('go-2');
  await sees(undefined, /Done · order 2/);

  await redis.call('config', 'set', 'maxmemory', '1');
  await redis.call('flushall');
  await sees(undefined, /repo checks have stopped/);
  await redis.call('config', 'set', 'maxmemory', '0');
  await sees(undefined, /Resolved: The scheduled repo checks/);
  expect(world.runs().map(({ order }) => order)).toEqual([1, 2]);
  expect(matching(undefined, /repo checks have stopped/)).toHaveLength(1);
});

test('an agent whose run outlasted a wipe of Redis gets its next order', async () => {
  const redis = redisServer();
  await redis.start();
  const world = makeWorld({ agents: { critic: { runner: 'slow' } }, scripts: { slow: `await flag('go'); ${WRITER}` } });
  const chat = await makeChat('slack');
  await world.start(chat, redis.env);
  const { command, sees } = phone(chat);
  await command('relay critic,critic Read');
  await until(() => world.runs().length === 1);
  await redis.call('FLUSHALL');
  world.flag('go');
  await sees(undefined, /Done · order 2/);
  expect(world.runs().map(({ order }) => order)).toEqual([1, 2]);
});
