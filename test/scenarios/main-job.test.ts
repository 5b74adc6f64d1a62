import { describe, expect, test } from 'vitest';
import { makeChat, makeWorld, PLATFORMS, phone, runningTeam, WRITER } from '../support/team.ts';
import { createTerminalDriver } from '../support/terminal-driver.ts';
import { until } from '../support/until.ts';

describe.each(PLATFORMS)('in %s', (platform) => {
  test('an order is recorded, signalled, done and landed in one push, and a restart repeats nothing', async () => {
    const { world, chat, bot, command, sees, posts, channel, matching } = await runningTeam({
      platform,
      agents: { coordinator: { runner: 'boss' }, tłumacz: { runner: 'translator', owns: ['rozdziały/**'] } },
      scripts: {
        boss: `if (order) turnbot('assign', 'tlumacz', 'Przełóż rozdział 1 <!channel> @everyone'); console.log('Handed on.');`,
        translator: `note('turn', git('ls-remote', 'origin', 'main') && read('.turnbot/TURN'));
          write('rozdziały/żółć 1.md', 'Żółć.\\n'); console.log('Details.\\nGotowe @here.');`,
      },
    });
    expect((await command('assign coordinator Get chapter 1 translated')).text).toBe(
      'Order 1: the coordinator has the turn.',
    );

    const signal = await sees('tłumacz', /Your turn · order 2 · Przełóż rozdział 1/);
    const done = await sees('coordinator', /Done · order 2/);
    expect(signal).toMatchObject({ sender: 'coordinator', notified: [] });
    expect(done).toMatchObject({ sender: 'tłumacz', notified: [] });
    expect(await world.noted('turn')).toBe('tłumacz 2\n');
    const [, commit] = /· ([0-9a-f]{7}) · Gotowe/.exec(done.text) ?? [];
    expect(world.file('rozdziały/żółć 1.md', commit)).toBe('Żółć.');
    expect(world.file('.turnbot/orders/0/2.md')).toContain('## Result\n\nDetails.\nGotowe @here.');
    expect(world.git('log', '--format=%s', 'main')).toMatch(/^tłumacz: order 2 done\nGotowe @here\.$/m);
    expect((await sees(undefined, /Everything you ordered is finished/)).notified).toEqual([chat.owner]);
    await sees('coordinator', /^(\S+ )?Handed on/);

    const channels = [channel(), channel('coordinator'), channel('tłumacz')];
    const before = posts('tłumacz').length;
    expect(await bot.stop()).toBe(0);
    await world.start(chat);
    await command('assign Tłumacz Again');
    await sees(undefined, /Done · order 3/);
    expect([channel(), channel('coordinator'), channel('tłumacz')]).toEqual(channels);
    expect(posts('tłumacz')).toHaveLength(before + 1);
    expect(matching(undefined, /Done · order 1/)).toHaveLength(1);
    expect(world.complaints).not.toContain('"level"');
  });

  test('the 11th signal is held with one alert, and a reply refills that agent alone', async () => {
    const { world, chat, command, sees, say, matching, channel } = await runningTeam({
      platform,
      agents: { editor: { runner: 'chatty' }, critic: { budget: 1 }, author: {} },
      acp: {
        chatty: `export default async ({ prompt, call, say }) => {
          if (!prompt.includes('## Order')) return say('Thank you.');
          for (let number = 1; number <= 12; number++) await call('mail', { agent: 'author', text: 'Note ' + number });
          await call('done', { summary: 'Sent my notes.' });
        };`,
      },
    });
    await world.clone('critic', { TURNBOT_AGENT: 'critic' }).turnbot('mail', 'author', 'One of mine');
    await command('assign editor Send notes');
    const alert = await sees('editor', /has spent its budget/);
    await sees(undefined, /Done · order 1/);
    await sees('author', /Note 10$/);
    expect(alert.notified).toEqual([chat.owner]);
    expect((await world.status()).of('editor')).toMatchObject({ budgetLeft: 0, held: 2 });

    chat.sayAsBot(channel('editor'), 'Go on');
    say('editor', 'Go on', { user: chat.stranger });
    await sees('editor', /Only an owner/);
    expect(matching('author', /Note/)).toHaveLength(10);

    const reply = say('editor', 'Go on, and *thanks*');
    await sees('author', /Note 12$/);
    await sees('editor', /Thank you/);
    await sees('editor', /Resolved: The editor has spent/);
    await expect.poll(() => chat.reactions(channel('editor'), reply)).toEqual(['recorded', 'read']);
    const status = await world.status();
    expect(status.of('editor')).toMatchObject({ budgetLeft: 10, held: 0, unread: 0 });
    expect(status.of('critic')).toMatchObject({ budgetLeft: 0 });
    expect(matching('author', /Note/).map(({ text }) => Number(/\d+$/.exec(text)))).toEqual([
      1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12,
    ]);
    expect(matching('editor', /spent its budget/)).toHaveLength(1);
    expect(world.git('log', '-p', '--', '.turnbot/mail/editor')).toContain('Go on, and');
  });

  test('bad input is refused with what to type, and changes nothing', async () => {
    const { world, chat, command, channel, sees, press } = await runningTeam({
      platform,
      agents: { critic: { stall: { pickUp: '100ms' } }, editor: {} },
    });
    await command('assign critic Read');
    const alert = await sees('critic', /Nobody has joined/);
    const { tip } = world;

    expect((await command('assign critik Read')).text).toBe('There is no agent "critik". Did you mean critic?');
    expect((await command('assign critic')).text).toMatch(/The text is missing. Type: \/turn assign/);
    expect((await command('cancel 7')).text).toMatch(/There is no order 7/);
    expect((await chat.command(channel(), 'pause', { user: chat.stranger })).text).toMatch(/Only an owner/);
    expect((await chat.press(channel('critic'), alert, 'Skip', { user: chat.stranger })).text).toMatch(/Only an owner/);
    expect(world.tip).toBe(tip);

    expect((await press('critic', alert, 'Skip')).text).toBe('Order 1 is skipped.');
    await sees('critic', /^Closed: Nobody has joined/);
  });

  test('a wrong token or no owner ends the start with the fix, and the branch is untouched', async () => {
    const world = makeWorld({ agents: { critic: {} } });
    const chat = await makeChat(platform);
    const { tip } = world;
    const token = platform === 'slack' ? 'SLACK_BOT_TOKEN' : 'DISCORD_TOKEN';
    const wrong = await world.launch(chat, { [token]: 'xoxb-not-the-right-one' }).result();
    const nobody = await world.launch(chat, { TURNBOT_OWNERS: '' }).result();
    expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining(token) });
    expect(wrong.said).not.toContain('not-the-right-one');
    expect(nobody).toMatchObject({ code: 1, stderr: expect.stringContaining('TURNBOT_OWNERS') });
    expect(world.tip).toBe(tip);
  });
});

test('with no token the same job runs in the terminal', async () => {
  const world = makeWorld({ agents: { critic: { runner: 'writer' } }, scripts: { writer: WRITER } });
  const bot = world.launch(undefined);
  const terminal = createTerminalDriver({ input: bot.child.stdin, output: bot.child.stdout });
  const { command, sees, say } = phone(terminal);
  await until(() => terminal.channel('book', 'critic'));
  await command('assign critic Read chapters 1-10');
  expect((await sees(undefined, /Done · order 1 · \w{7} · Wrote 1.md/)).sender).toBe('critic');
  say('critic', 'Thank you');
  expect((await bot.result()).stdout).toContain('I have read my mail.');
  expect(world.file('critic/1.md')).toBe('Some work.');
});

test('with nothing configured, the example team does real work from a piped line', async () => {
  const world = makeWorld({ agents: { critic: {} } });
  const bot = world.launch(undefined, { TURNBOT_REPO: undefined, TURNBOT_KEY: undefined });
  bot.child.stdin.write('/turn relay author,critic,typesetter Chapters 1-3\n');
  const { code, stdout, stderr } = await bot.result();
  expect(code).toBe(0);
  expect(stderr).toContain('scripts, not models');
  expect(stdout).toMatch(/typesetter +Done · order 3/);
  expect(world.gitIn(`${world.home}/example/book.git`, 'ls-tree', '-r', '--name-only', 'main')).toContain(
    'reports/critic/openings.md',
  );
});
