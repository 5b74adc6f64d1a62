import { expect, test } from 'vitest';
import { ledgerOf, mailEver, untilListening } from '../support/faults.ts';
import { BOT } from '../support/slack/workspace.ts';
import { makeChat, makeWorld, PLATFORMS, phone, runningTeam } from '../support/team.ts';
import { until } from '../support/until.ts';

test.each(PLATFORMS)('in %s each reply counts once and each signal goes out once, whatever fails', async (platform) => {
  const { world, chat, bot, command, sees, say, channel, matching, press } = await runningTeam({
    platform,
    agents: { critic: { stall: { pickUp: '100ms' } }, editor: {}, author: {} },
  });
  const replies = () => mailEver(world, 'editor').match(/(?<=^\+)Reply \d+/gm) ?? [];
  await command('assign editor Edit');
  const signal = await sees('editor', /Your turn · order 1/);
  await untilListening(world, platform, 4);
  // Under all the noise that follows, only the ledger can show that the signal has gone out.
  await until(() => ledgerOf(world).chats[platform].posted >= 2);
  const first = say('editor', 'Reply 1');
  await until(() => replies().length === 1);

  await bot.stop('SIGKILL');
  say('editor', 'Reply 2', { thread: signal.id });
  for (let count = 0; count < 210; count++) chat.sayAsBot(channel('editor'), 'Noise');
  say('editor', 'Reply 3');
  const deleted = channel('author');
  chat.deleteChannel(deleted);
  await world.owner('assign', 'author', 'Write');
  await world.owner('cancel', '1');
  await world.start(chat);
  await until(() => replies().length === 3 && chat.channel('book', 'author'));
  await sees('author', /Your turn · order 2/);

  chat.redeliver(first);
  chat.dropSockets();
  say('editor', 'Reply 4', { thread: first });
  await until(() => replies().length >= 4);
  expect(replies()).toEqual(['Reply 1', 'Reply 2', 'Reply 3', 'Reply 4']);

  const renamed = channel('editor');
  chat.renameChannel(renamed, 'desk');
  chat.deleteChannel(channel('critic'));
  await command('cancel');
  await command('assign critic Read');
  await until(() => chat.channel('book', 'critic'));
  const alert = await sees('critic', /Nobody has joined/);
  await press('critic', alert, 'Skip');
  await sees('critic', /^Closed: Nobody has joined/);

  for (const failure of ['lost-response', 'rate-limit', 'server-error'] as const) chat.failNext(failure);
  await command('assign editor Edit again');
  await until(() => chat.posts(renamed).some(({ text }) => text.includes('order 4')));
  const { tip } = world;
  expect((await press('critic', alert, 'Wake')).text).toMatch(/settled in the meantime/);
  expect(world.tip).toBe(tip);
  const signals = chat.posts(renamed).filter(({ text }) => text.includes('Your turn'));
  expect(signals.map(({ text }) => text)).toEqual(['Your turn · order 1 · Edit', 'Your turn · order 4 · Edit again']);
  expect(matching('critic', /Your turn/)).toHaveLength(1);
});

test('a first start replays nothing of a channel that is there, and an archived one comes back', async () => {
  const world = makeWorld({ agents: { critic: {} } });
  const chat = await makeChat('slack');
  const { command, sees, say, channel } = phone(chat);
  chat.say(chat.workspace.createChannel('book-critic', true, [chat.owner, BOT.user]).id, 'From long ago.');
  await world.start(chat);
  await untilListening(world, 'slack', 2);
  chat.archiveChannel(channel('critic'));
  await command('assign critic Read');
  await sees('critic', /Your turn/);
  say('critic', 'From today.');
  await until(() => mailEver(world, 'critic').includes('From today.'));
  expect(mailEver(world, 'critic')).not.toContain('long ago');
});
