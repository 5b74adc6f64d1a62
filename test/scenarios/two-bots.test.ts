import { expect, test } from 'vitest';
import { link, mailEver, processesWith, shiftedClock, untilListening } from '../support/faults.ts';
import { makeChat, makeWorld, phone, runningTeam, WRITER } from '../support/team.ts';
import { until } from '../support/until.ts';
import type { Program } from '../support/world.ts';

const says = (bot: Program, words: RegExp) => until(() => words.test(bot.stderr));
const TEAM = { agents: { critic: { runner: 'writer' }, author: {} }, scripts: { writer: WRITER } };

test('a standby with a wrong clock keeps out, replaces a frozen leader, and is replaced when it is killed', async () => {
  const world = makeWorld(TEAM);
  const chat = await makeChat('slack');
  const { command, sees, matching, say } = phone(chat);
  const lease = { TURNBOT_LEASE: '2s' };
  const cloud = await world.start(chat, lease);
  await command('assign author Write');
  await sees('author', /Your turn · order 1/);
  await command('assign critic Read');
  const laptop = world.launch(chat, { ...lease, ...shiftedClock(5), TURNBOT_HOME: world.newHome('laptop') });
  await says(laptop, /standing by/);
  await untilListening(world, 'slack', 3);
  expect(chat.connections()).toBe(1);

  cloud.child.kill('SIGSTOP');
  world.clone('author').push({ 'draft.md': 'A draft.\n', '.turnbot/TURN': 'none\n' });
  await sees(undefined, /leads this team now/);
  await sees(undefined, /Done · order 2/);
  // Slack gives every other one to the frozen bot's socket.
  for (const number of [1, 2, 3, 4]) say('author', `Reply ${number}.`);
  await until(() => mailEver(world, 'author').match(/Reply \d/g)?.length === 4);
  const { tip } = world;

  cloud.child.kill('SIGCONT');
  await says(cloud, /stood down.*standing by/s);
  expect(world.tip).toBe(tip);
  await expect.poll(() => chat.connections()).toBe(1);

  await laptop.stop('SIGKILL');
  await until(() => matching(undefined, /leads this team now/).length === 2);
  await command('assign critic Read again');
  await sees(undefined, /Done · order 3/);
  expect(world.runs().map(({ order }) => order)).toEqual([2, 3]);
  expect(matching(undefined, /Done · order/)).toHaveLength(3);
  expect(matching('critic', /Your turn/)).toHaveLength(2);
  expect(mailEver(world, 'author').match(/Reply \d/g)).toHaveLength(4);
});

test('--take-over and a clean shutdown wait for no lease, and the replaced bot can neither write nor act', async () => {
  const world = makeWorld({ ...TEAM, team: { checkEvery: '1h', private: true } });
  // Each bot has a chat of its own here, so that the test chooses which of them hears a command.
  const [first, second] = [await makeChat('slack'), await makeChat('discord')];
  const lease = { TURNBOT_LEASE: '1h' };
  const cloud = await world.start(first, { ...lease, ...link(world).env, ...shiftedClock(-7) });
  await phone(first).command('assign author Write');
  await phone(first).command('assign critic Read');
  await untilListening(world, 'slack', 3);
  const laptop = await world.start(second, { ...lease, TURNBOT_HOME: world.newHome('laptop') }, '--take-over');
  await phone(second).sees(undefined, /leads this team now/);
  world.clone('author').push({ '.turnbot/TURN': 'none\n' });
  await phone(second).sees(undefined, /Done · order 2/);

  phone(first).say('author', 'A late reply.');
  await says(cloud, /stood down.*standing by/s);
  expect(mailEver(world, 'author')).toBe('');
  expect(phone(first).matching('critic', /Your turn/)).toEqual([]);

  expect(await laptop.stop()).toBe(0);
  await phone(first).sees(undefined, /leads this team now/);
  await until(() => mailEver(world, 'author').includes('A late reply.'));
  expect(world.runs()).toHaveLength(1);
});

test('a leader that slept through a take-over does not post the signal that was waiting', async () => {
  const { world, chat, bot, command, matching, sees } = await runningTeam({ agents: { critic: {} } });
  await sees(undefined, /The turn is free/);
  const attempts = () => chat.calls.get('chat.postMessage') ?? 0;
  const before = attempts();
  chat.failNext('rate-limit', 1);
  await command('assign critic Read');
  await until(() => attempts() > before);
  bot.child.kill('SIGSTOP');

  await world.start(chat, { TURNBOT_HOME: world.newHome('laptop') }, '--take-over');
  await sees('critic', /Your turn/);
  bot.child.kill('SIGCONT');
  await says(bot, /standing by/);
  expect(matching('critic', /Your turn/)).toHaveLength(1);
});

test('a leader whose remote hangs ends its agent and leaves the chat to the standby, which began before it', async () => {
  const world = makeWorld({
    team: { private: true },
    agents: { critic: { runner: 'slow' } },
    scripts: { slow: `await flag('go'); ${WRITER}` },
  });
  const chat = await makeChat('discord');
  const { command, sees, matching } = phone(chat);
  const route = link(world);
  const lease = { TURNBOT_LEASE: '2s' };
  const earlier = await world.start(chat, { ...lease, ...route.env });
  const laptop = world.launch(chat, { TURNBOT_LEASE: '3s', TURNBOT_HOME: world.newHome('laptop') });
  await says(laptop, /standing by/);
  laptop.child.kill('SIGSTOP');
  await earlier.stop('SIGKILL');
  const cloud = await world.start(chat, { ...lease, ...route.env });
  const beat = world.git('rev-parse', 'refs/turnbot/teams/main/standby');
  laptop.child.kill('SIGCONT');
  await command('assign critic Read');
  await until(() => world.runs().length === 1 && world.git('rev-parse', 'refs/turnbot/teams/main/standby') !== beat);
  const reads = route.reads();
  await until(() => route.reads() > reads + 1);

  route.set('hanging');
  await says(cloud, /stood down/);
  await until(() => world.runs().length === 2);
  expect(processesWith(`${world.dir}/slow.mjs`)).toBe(1);
  world.flag('go');
  await sees(undefined, /Done · order 1/);
  route.set('well');
  await says(cloud, /standing by/);
  expect(matching(undefined, /Done · order 1/)).toHaveLength(1);
  expect(matching('critic', /Your turn/)).toHaveLength(1);
});
