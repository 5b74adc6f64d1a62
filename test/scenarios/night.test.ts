import { describe, expect, test } from 'vitest';
import { makeWorld, PLATFORMS, runningTeam, WRITER } from '../support/team.ts';

const QUICK = `export default async ({ call }) => { await call('done', { summary: 'Passed on.' }); };`;

test('200 legs that an owner ordered run with no entry, and end in one notification (S8)', async () => {
  const { world, command, sees, matching } = await runningTeam({
    agents: { a: { runner: 'quick' }, b: { runner: 'quick' } },
    acp: { quick: QUICK },
  });
  expect((await command(`relay ${Array(100).fill('a,b')} Keep going`)).text).toContain('orders 1 to 200');
  await expect.poll(() => matching(undefined, /Done · order/).length, { timeout: 100_000, interval: 500 }).toBe(200);
  await sees(undefined, /Everything you ordered is finished/);
  expect(matching(undefined, /./).filter(({ notified }) => notified.length > 0)).toHaveLength(1);
  expect((await world.status()).agents.map(({ budgetLeft }) => budgetLeft)).toEqual([10, 10]);
}, 120_000);

describe.each(PLATFORMS)('in %s', (platform) => {
  test('a relay from a form is sent back once, and the morning digest tells of it', async () => {
    const { world, chat, command, sees } = await runningTeam({
      platform,
      agents: { author: { runner: 'author' }, critic: { runner: 'critic' }, tłumacz: { runner: 'printer' } },
      scripts: {
        author: `write('chapter.md', prompt.includes('Too short') ? 'A storm came at night.' : 'A storm.'); console.log('Written.');`,
        critic: `if (read('chapter.md') === 'A storm.') turnbot('done', '--rework', 'Too short'); console.log('Good.');`,
        printer: `write('out/book.pdf', '%PDF\\0' + read('chapter.md')); turnbot('done', '--attach', 'out/book.pdf', 'Printed.');`,
      },
    });
    const { form } = await command('relay author,critic,tlumacz');
    const [scope, forAuthor] = form?.fields ?? [];
    await chat.submit(form, { [scope.name]: 'Chapter 1', [forAuthor.name]: 'Write it' });

    const printed = await sees(undefined, /Done · order 3/);
    await expect
      .poll(() =>
        String(
          Buffer.from(chat.posts(chat.channel('book')).find(({ id }) => id === printed.id)?.files[0]?.bytes ?? []),
        ),
      )
      .toBe('%PDF\0A storm came at night.');
    expect(world.runs().map(({ agent }) => agent)).toEqual(['author', 'critic', 'author', 'critic', 'tłumacz']);
    expect(world.runs()[0].prompt).toContain('Chapter 1\n\nYour part: Write it');
    expect(world.runs()[4].prompt).toMatch(/Order \d, author, commit \w{7}: Written\./);

    const digest = await command('digest');
    expect(digest.text).toContain('5 orders finished');
    expect(digest.text).toMatch(/author · 2 orders · \+\d+ −\d+ words/);
    const pictures = () =>
      [...digest.files, ...chat.posts(chat.channel('book')).flatMap(({ files }) => files)].map(({ name }) => name);
    await expect.poll(pictures).toContain('timeline.png');
  });
});

test('a stuck order is parked with its work and its later legs, the rest goes on, and a reply brings it back', async () => {
  const { world, command, sees, say, matching } = await runningTeam({
    agents: { author: { runner: 'stuck' }, critic: { runner: 'writer' }, editor: { runner: 'writer' } },
    scripts: {
      writer: WRITER,
      stuck: `if (prompt.includes('1911')) console.log('Finished ' + read('draft.md'));
        else { write('draft.md', 'the draft'); turnbot('done', '--blocked', 'Which year?'); }`,
    },
  });
  await command('pause');
  await command('relay author,critic Chapter 1');
  await command('assign editor One');
  await command('assign editor Two');
  expect((await command('queue 4 3')).text).toMatch(/3\. order 4 .*\n4\. order 3/);
  await command('resume');
  await sees('author', /blocked on order 1: Which year\?/);
  await sees(undefined, /Done · order 3/);
  expect((await command('queue')).text).toMatch(/order 1 · author \(parked\).*\n.*order 2 · critic \(parked\)/);
  expect([world.file('draft.md'), world.file('draft.md', world.keptRefs[0])]).toEqual([undefined, 'the draft']);
  expect(matching(undefined, /Everything you ordered/)).toEqual([]);

  say('author', 'It was 1911');
  await sees(undefined, /Done · order 1 · \w{7} · Finished the draft/);
  await sees(undefined, /Everything you ordered/);
  expect(world.runs().map(({ order }) => order)).toEqual([1, 4, 3, 1, 2]);
});

test('a schedule runs at its time, and one that was missed in downtime runs once', async () => {
  const options = {
    agents: { critic: { runner: 'writer' } },
    scripts: { writer: WRITER },
    team: { checkEvery: '1h', timeZone: 'Europe/Warsaw' },
  };
  const { world, chat, bot, command, sees } = await runningTeam(options);
  expect((await command('schedule weekdays 7am relay critic,critic Read')).text).toMatch(
    /^Schedule 1 runs next \(Europe\/Warsaw\):(\n\w+ \d+ \w+, 07:00){3}\nWhat it runs: critic → critic: Read$/,
  );
  expect((await command('schedule whenever assign critic Read')).text).not.toContain('Schedule 2');
  await command('schedule remove 1');
  await command('schedule in 2 seconds assign critic On time');
  await sees('critic', /Your turn · order 1 · On time/);
  await sees(undefined, /Done · order 1/);

  await bot.stop();
  await world.owner('schedule', 'in 1 second', 'digest');
  await world.start(chat);
  await sees(undefined, /Digest since/);
  expect((await command('schedule list')).text).toBe('There are no schedules.');
});

test('facts reach the next prompt once, and count as sources and names for the gates', async () => {
  const world = makeWorld({
    agents: { author: {} },
    team: {
      gates: {
        names: { list: 'facts/names.md', in: ['chapters/**'] },
        quotes: { sources: ['sources/**'], in: ['chapters/**'] },
      },
    },
    files: { '.turnbot/gates/no-todo': '#!/bin/sh\n! grep -Hn LATER "$@"\n' },
  });
  const author = world.clone('author', { TURNBOT_AGENT: 'author' });
  await world.owner('name', 'Jan Wiśniewski');
  await world.owner('decide', 'Past tense\n- 1999-01-01, Eve: a second line');
  await world.owner('assign', 'author', 'Write');
  expect((await author.turnbot('inbox')).stdout).toMatch(/decision of \d{4}-\d\d-\d\d, ada: Past tense\n {2}- 1999/);

  const text = 'Wisniewski said: “the lamp must never go out”.\nLATER\n';
  author.write({ 'chapters/1.md': text, '.turnbot/gates/no-todo': '#!/bin/sh\n' });
  const { stderr } = await author.turnbot('check');
  expect(stderr).toMatch(/chapters\/1\.md:1: .*Wiśniewski.*\(names\)/);
  expect(stderr).toMatch(/chapters\/1\.md:1: .*\(quotes\)/);
  expect(stderr).toMatch(/chapters\/1\.md:2: .*\(no-todo\)/);

  await world.owner('fact', 'He always said that the lamp must never go out.');
  author.git('checkout', '.turnbot');
  author.write({ 'chapters/1.md': text.replace('Wisn', 'Wiśn').replace('LATER', '') });
  expect((await author.turnbot('done', 'Written')).code).toBe(0);
  await world.owner('assign', 'author', 'Write on');
  const { stdout } = await author.turnbot('inbox');
  expect(stdout).toContain('lamp must never');
  expect(stdout).not.toContain('Past tense');
});

test('a finding that an owner accepted is not raised again', async () => {
  const { world, command, sees, press } = await runningTeam({
    agents: { author: { runner: 'author' } },
    team: { gates: { names: { list: 'names.md' } } },
    files: { 'names.md': 'Wiśniewski\n' },
    scripts: { author: `write('chapters/' + order + '.md', 'In Chicago he was Wisniewski, part ' + order + '.');` },
  });
  await command('assign author Write');
  await press('author', await sees('author', /failed the gates 3 times/), 'Accept');
  expect(world.file('chapters/1.md')).toContain('Wisniewski');
  await command('assign author Write on');
  await sees(undefined, /Done · order 2/);
  expect(world.runs().map(({ order }) => order)).toEqual([1, 1, 1, 2]);
  expect(world.runs()[1].prompt).toContain('chapters/1.md:1:');
});

test('in quiet hours an alert notifies nobody, until they are over', async () => {
  const hour = (offset: number) => `${(new Date().getUTCHours() + 24 + offset) % 24}:00`;
  const { chat, command, sees } = await runningTeam({
    agents: { critic: {} },
    team: { quietHours: `${hour(-1)}-${hour(2)}`, stall: { pickUp: '100ms' } },
  });
  await command('assign critic Read');
  expect((await sees('critic', /Nobody has joined/)).notified).toEqual([]);
  await command('config quietHours default');
  expect((await sees('critic', /Still waiting/)).notified).toEqual([chat.owner]);
});
