import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeChat, makeWorld, PLATFORMS, phone } from '../support/team.ts';
import { Clone } from '../support/world.ts';

test.each(PLATFORMS)('a day and a night in the life of a book, in %s', async (platform) => {
  // The writer has a folder of chapters, and turns it into a team.
  const world = makeWorld({ agents: { unused: {} } });
  const writer = new Clone(world, join(world.dir, 'book'), 'ada', { ...world.env, TURNBOT_REPO: undefined });
  cpSync('assets/example/book', writer.dir, { recursive: true });
  writer.git('init', '-q', '-b', 'main');
  writer.git('add', '-A');
  writer.git('commit', '-qm', 'My chapters');
  expect((await writer.turnbot('init', '--template', 'book', '--runner', 'example-script')).code).toBe(0);
  const remote = `${writer.dir}.git`;
  Object.assign(world, { remote });
  world.env.TURNBOT_REPO = remote;
  const chat = await makeChat(platform);
  const bot = await world.start(chat);
  const { command, say, sees, press, matching, posts } = phone(chat);

  // Three of his agents are conversations that run elsewhere.
  for (const agent of ['coordinator', 'fact-checker', 'translator']) await command(`agent replace ${agent} external`);
  await command('fact The keeper wrote with his left hand.');
  await command('name Elżbieta Wójcik');
  const cloud = world.clone('coordinator');
  expect((await cloud.turnbot('join', 'coordinator')).stdout).toContain('You are coordinator');

  // S2: a second coordinator is turned away.
  const laptop = world.clone('coordinator');
  expect((await laptop.turnbot('join', 'coordinator')).stderr).toMatch(/seat is held by/);

  // By day. S1: the fact checker finishes and tells nobody.
  say(undefined, 'Have chapter 2 checked, please');
  expect((await cloud.turnbot('wait')).stdout).toContain('Have chapter 2 checked');
  await cloud.turnbot('assign', 'fact-checker', 'Check chapter 2');
  world
    .clone('fact-checker')
    .push({ 'reports/fact-checker/2.md': 'The dates hold.\n', '.turnbot/TURN': 'none\n' }, 'The dates hold');
  await sees('coordinator', /Done · order 1 · \w{7} · The dates hold/);

  // S4: the coordinator's conversation is replaced, and the news goes to the new one.
  expect((await laptop.turnbot('join', 'coordinator', '--take-over')).stdout).toContain('The dates hold');
  expect((await cloud.turnbot('inbox')).stderr).toContain('has been replaced');

  // S3 and S6: a spent budget is one alert, and one tap frees it.
  await command('agent budget coordinator 0');
  expect((await laptop.turnbot('assign', 'editor', 'Tidy chapter 2')).stdout).toContain('held');
  await press('coordinator', await sees('coordinator', /spent its budget/), 'Wake');
  await sees('coordinator', /Done · order 2/);

  // S7: an order that is given while the bot is down is not lost.
  await bot.stop();
  await laptop.turnbot('assign', 'typesetter', 'Set a proof');
  await world.start(chat);
  await sees('coordinator', /Done · order 3/);
  expect(matching('typesetter', /Your turn · order 3/)).toHaveLength(1);

  // By night. S5: the translator does not exist. S8: the rest runs with no entry.
  await command('agent edit translator --set stall.pickUp=200ms');
  await command('pause');
  await command('assign translator Translate chapter 1');
  await command('relay author,critic,typesetter The next chapter');
  await command('resume');
  await sees(undefined, /Done · order 7/);
  const missing = await sees('translator', /Nobody has joined as the translator/);

  // In the morning.
  const digest = await command('digest');
  expect(digest.text).toMatch(/6 orders finished · 1 open\nLost to stalls[\s\S]*Order 4 waits for the translator/);
  await press('translator', missing, 'Skip');
  const chapters = () => world.git('ls-tree', '--name-only', 'main', 'chapters/').split('\n');
  expect(chapters()).toHaveLength(4);
  await press(undefined, await command('undo 5'), 'Undo');
  expect(chapters()).toHaveLength(3);

  const everything = [
    undefined,
    'coordinator',
    'editor',
    'author',
    'critic',
    'fact-checker',
    'translator',
    'typesetter',
  ].flatMap(posts);
  expect(everything.filter(({ notified }) => notified.length > 0)).toHaveLength(2);
});
