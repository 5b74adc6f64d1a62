import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { link, mailEver, receiver, untilListening } from '../support/faults.ts';
import { makeChat, makeWorld, phone, WRITER } from '../support/team.ts';
import { until } from '../support/until.ts';

const TEAM = { agents: { critic: { runner: 'writer' } }, scripts: { writer: WRITER } };

test('teams are added and removed from chat, keep their own owners, and do not wait for each other', async () => {
  const world = makeWorld(TEAM);
  const chat = await makeChat('slack');
  const [book, film] = [phone(chat), phone(chat, 'film')];
  const [filmRemote, twinRemote] = [join(world.dir, 'film.git'), join(world.dir, 'twin.git')];
  world.found(filmRemote, { ...TEAM, team: { name: 'film', private: true, owners: [chat.stranger] } });
  world.found(twinRemote, TEAM);
  const route = link(world, filmRemote);
  const env = { ...route.env, TURNBOT_REPO: world.remote };
  const bot = await world.start(chat, env);
  const asFilmOwner = (line: string) => chat.command(film.channel(), line, { user: chat.stranger });

  expect((await book.command(`team add ${twinRemote}`)).text).toMatch(/also called book/);
  expect((await book.command(`team add ${world.dir}/none.git`)).text).toMatch(/cannot be used/);
  expect((await book.command(`team add ${route.env.TURNBOT_REPO}`)).text).toBe('I now serve the team film.');
  await until(() => bot.stderr.includes('film: ready'));
  expect((await film.command('pause')).text).toMatch(/Only an owner/);
  expect((await asFilmOwner(`team add ${twinRemote}`)).text).toMatch(/Only the bot's own owners/);

  await bot.stop();
  route.set('hanging');
  const again = await world.start(chat, env);
  expect((await film.command('pause')).text).toMatch(/a channel of the team that you mean/);
  await book.command('assign critic Read');
  await book.sees(undefined, /Done · order 1/);
  route.set('well');
  await until(() => again.stderr.includes('film: ready'));
  await asFilmOwner(`relay ${Array(400).fill('critic')} Watch`);
  await film.sees(undefined, /Done · order 1 /);
  await book.command('assign critic Read on');
  await book.sees(undefined, /Done · order 2/);
  expect(film.matching(undefined, /Done · order 400/)).toEqual([]);

  await asFilmOwner('team remove');
  expect((await book.command('team remove')).text).toMatch(/my only team/);
  const health = JSON.parse((await world.owner('health')).stdout);
  expect(health.teams).toMatchObject([{ team: 'book', role: 'leading' }]);
});

test('two bots that each lead a team in one Slack lose no reply to each other', async () => {
  const world = makeWorld({ agents: { critic: {} }, team: { private: true } });
  const chat = await makeChat('slack');
  const film = join(world.dir, 'film.git');
  world.found(film, { agents: { critic: {} }, team: { name: 'film' } });
  const route = link(world);
  await world.start(chat, { ...route.env, TURNBOT_LEASE: '3s' });
  await untilListening(world, 'slack', 2);
  const both = { TURNBOT_HOME: world.newHome('laptop'), TURNBOT_REPO: `${world.remote},${film}` };
  await world.start(chat, { ...both, TURNBOT_LEASE: '6s' });
  await until(() => world.git('for-each-ref', 'refs/turnbot/teams/main/standby-in-chat'));
  const reads = route.reads();
  await until(() => route.reads() > reads + 1);

  for (const number of [1, 2, 3, 4]) phone(chat).say('critic', `Reply ${number}.`);
  await expect.poll(() => mailEver(world, 'critic').match(/Reply \d/g)).toHaveLength(4);
});

test('a nudge and a signed webhook are heard at once, and a quiet bot reports its health', async () => {
  const world = makeWorld({ agents: { critic: {} }, team: { checkEvery: '1h', private: true } });
  const chat = await makeChat('slack');
  const { sees } = phone(chat);
  const route = link(world);
  const monitor = await receiver();
  const secret = 'the-webhook-secret';
  const settings = {
    TURNBOT_WEBHOOK_SECRET: secret,
    TURNBOT_HEARTBEAT_URL: `${monitor.url}/beat`,
    TURNBOT_LEASE: '2s',
  };
  const bot = await world.start(chat, { ...route.env, ...settings });
  const { url, token } = JSON.parse(readFileSync(join(world.home, 'secrets/http.json'), 'utf8'));
  const body = JSON.stringify({ repository: { full_name: 'remote' } });
  const hook = async (headers: Record<string, string>) =>
    (await fetch(`${url}/push`, { method: 'POST', body, headers: { 'content-type': 'application/json', ...headers } }))
      .status;
  const signedWith = (key: string) => ({
    'x-hub-signature-256': `sha256=${createHmac('sha256', key).update(body).digest('hex')}`,
  });

  await world.owner('assign', 'critic', 'Read');
  await sees('critic', /Your turn · order 1/);
  world.clone('critic').push({ '.turnbot/TURN': 'none\n' });
  expect(await hook(signedWith('another-secret'))).toBe(401);
  expect(await hook(signedWith(secret))).toBe(202);
  await sees(undefined, /Done · order 1/);

  const get = (path: string) => fetch(`${url}${path}`, { headers: { authorization: `Bearer ${token}` } });
  expect((await fetch(`${url}/metrics`)).status).toBe(401);
  expect(await (await get('/metrics')).text()).toContain('turnbot_orders_written{team="book"} 1');
  expect(await (await get('/healthz')).json()).toMatchObject({ ok: true, redis: true, chat: { slack: true } });
  expect((await world.owner('health')).code).toBe(0);

  const [tip, reads, beats] = [world.tip, route.reads(), monitor.at('/beat').length];
  expect(await hook({ 'x-gitlab-token': secret })).toBe(202);
  await until(() => monitor.at('/beat').length > beats && route.reads() > reads);
  expect([world.tip, route.reads()]).toEqual([tip, reads + 1]);
  expect(bot.stderr).toBe('book: ready on slack.\n');
});
