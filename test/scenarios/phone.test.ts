import { describe, expect, test } from 'vitest';
import { PLATFORMS, runningTeam, WRITER } from '../support/team.ts';
import { until } from '../support/until.ts';

describe.each(PLATFORMS)('in %s', (platform) => {
  test('replies count in every shape', async () => {
    const { world, chat, command, say, sees, press, channel } = await runningTeam({
      platform,
      agents: { coordinator: {}, critic: {} },
    });
    const mail = (agent: string, id: number) => until(() => world.file(`.turnbot/mail/${agent}/${id}.md`));
    await command('assign critic Read chapter 1');
    const signal = await sees('critic', /Your turn/);

    const first = say('critic', 'Only the first half', { thread: signal.id });
    expect(await mail('critic', 1)).toMatch(/Only the first half\n\nIn reply to:\n> .*Read chapter 1/);
    chat.editMessage(channel('critic'), first, 'Only the second half');
    expect(await mail('critic', 2)).toContain('Correction to an earlier message: Only the second half');
    say(undefined, '', { files: [{ name: 'Żółć.txt', bytes: Buffer.from('A long paste') }] });
    expect(await mail('coordinator', 3)).toContain('Attached: .turnbot/files/3/Żółć.txt');
    expect(world.file('.turnbot/files/3/Żółć.txt')).toBe('A long paste');
    say('critic', 'The scan', { files: [{ name: 'scan.tif', bytes: new Uint8Array(10 * 1024 * 1024 + 1) }] });
    await sees('critic', /scan.tif is larger than 10 MB/);
    expect(await mail('critic', 4)).toContain('The scan');

    await world.clone('critic', { TURNBOT_AGENT: 'critic' }).turnbot('ask', 'Which year?', '--choices', '1911|1912');
    await press('critic', await sees('critic', /Which year/), '1912');
    expect(await mail('critic', 6)).toContain('> Which year?\n\n1912');

    await chat.shortcut(channel('critic'), say('critic', 'The keeper was left-handed'), 'Save as fact');
    expect(world.file('.turnbot/facts.md')).toMatch(/^- \d{4}-\d\d-\d\d, \S.*: The keeper was left-handed$/m);
  });

  test('the team is changed, read and corrected from chat alone', async () => {
    const { world, chat, command, sees, press, posts } = await runningTeam({
      platform,
      agents: { editor: { runner: 'editor' } },
      files: { 'chapter.md': 'The lamp was dim that night.\n' },
      scripts: {
        writer: WRITER,
        editor: `write('chapter.md', 'The lamp was bright that night.\\n'); console.log('Brighter.');`,
      },
    });
    const board = await sees(undefined, /The turn is free/);
    await chat.submit((await command('assign')).form, { agent: 'editor', text: 'Brighten it\nAll of it.' });
    await sees(undefined, /Done · order 1/);
    expect((await command('show 1')).text).toContain('The lamp was [-dim-]{+bright+} that night.');
    expect((await command('show Chapter.md')).text).toContain('was bright');
    expect((await command('log editor')).text).toMatch(
      /owner gave order 1 to editor: Brighten it\n.*editor finished order 1/,
    );
    const question = await command('undo 1');
    expect(world.file('chapter.md')).toContain('bright');
    await press(undefined, question, 'Undo');
    expect(world.file('chapter.md')).toContain('dim');
    expect((await command('digest')).text).toMatch(/editor · 1 order\n1 \(undone\): Brighter/);

    await chat.submit((await command('agent add')).form, {
      name: 'Indexer',
      runner: 'writer',
      owns: 'indexer/**, *.{md,txt}',
      instruction: '---\nMake the index.',
    });
    await until(() => world.file('.turnbot/state.json')?.includes('"agent":"indexer","id"'));
    const { form } = await command('agent edit', 'indexer');
    expect(form?.fields.find(({ name }) => name === 'owns')?.value).toBe('indexer/**, *.{md,txt}');
    await chat.submit(form, { agent: 'indexer', runner: 'writer', instruction: 'Make a short index.' });
    expect((await command('config budget lots')).text).toMatch(/Nothing was changed: budget: give a number/);
    await command('config Budget 3');
    await command('assign indexer Index it');
    await sees(undefined, /Done · order 2/);
    expect(world.runs('indexer')[0].prompt).toContain('Make a short index.');

    const [old, notes] = [chat.channel('book', 'indexer'), chat.createChannel('notes')];
    expect((await command('agent bind indexer #notes')).text).toContain("now the indexer's channel");
    await until(() => chat.posts(old).some(({ text }) => text.includes('I no longer listen here')));
    chat.say(notes, 'Hello');
    await until(() => chat.posts(notes).some(({ text }) => text.includes('I have read my mail')));
    await command('agent remove editor');
    await expect
      .poll(() => posts().find(({ id }) => id === board.id))
      .toMatchObject({ isPinned: true, text: expect.stringMatching(/free\s+\S+ indexer · idle · budget 3\/3$/) });
  });
});

test('a command survives a phone keyboard', async () => {
  const { world, chat, command, channel } = await runningTeam({ agents: { tłumacz: {}, critic: {} } });
  await command('pause');
  await command('Assign @Critic: “One”');
  chat.renameChannel(channel('tłumacz'), 'polish');
  await command('assign #polish Two & a half');
  await command('assign —first tlumacz Three');
  await command('assign Four --first', 'critic');
  expect((await command('queue')).text).toBe(
    [
      '1. order 3 · tłumacz · Three',
      '2. order 1 · critic · One',
      '3. order 2 · tłumacz · Two & a half',
      '4. order 4 · critic · Four --first',
    ].join('\n'),
  );
  expect((await command('')).form?.title).toBe('Give an order');
  expect(world.turn).toBe('none');
});

test("a newcomer's slips are caught, and what must be decided can be read in chat", async () => {
  const { world, command, sees, press } = await runningTeam({
    team: { quietHours: '3:00-3:00' },
    agents: { author: { runner: 'dawdler' }, critic: {}, 'fact-checker': {} },
    scripts: { dawdler: `write('draft.md', 'Half a page.\\n'); note('begun', true); await flag('never');` },
  });
  const answerTo = async (line: string) => (await command(line)).text;
  for (const line of ['relay author critic Chapter 1', 'schedule 23:00 relay author critic Chapter 1']) {
    expect(await answerTo(line)).toBe('Put commas between the agents, as in: /turn relay author,critic <what to do>');
  }
  expect(await answerTo('assign fact checker Dates')).toContain('Did you mean fact-checker?');
  expect(await answerTo('stop')).toContain('Did you mean pause, cancel, or agent stop?');
  expect(await answerTo('config stall')).toMatch(/^stall.pickUp 2 minutes, or 10 .*\nstall.silence 20 minutes\n/);
  expect(await answerTo('config')).toMatch(/^name book\n.*\nbudget 10\n.*quietHours 03:00-03:00\n/s);
  expect(await answerTo('agent add --runner dawdlr "Index Maker" Make it')).toMatch(/index-maker is on.*mean dawdler/s);
  expect(await answerTo('wake')).toBe('All budgets are full again.');

  expect(await answerTo('relay author,critic Chapter 1')).toMatch(/1 to 2: author → critic.*joined as the critic/s);
  await world.noted('begun');
  const cancelled = await command('cancel');
  expect(cancelled.text).toBe('Order 1 is cancelled. Its relay goes on with the critic, in order 2.');
  expect((await press(undefined, cancelled, 'Cancel the rest')).text).toBe('Order 2 is cancelled.');
  const kept = await press('author', await sees('author', /is kept as/), 'Show it');
  expect(kept.text).toMatch(/Unfinished work.*draft.md\n\{\+Half a page/s);

  world.clone('critic').push({ 'aside.md': 'A remark.\n' });
  expect((await sees('critic', /out of turn/)).text).toMatch(/aside.md\n\{\+A remark/);
  await command('agent replace critic');
  expect(await answerTo('status')).toContain('critic · absent');
});
