import { expect, test } from 'vitest';
import { mailEver } from '../support/faults.ts';
import { clockAt, MADE_AT, restoreHome, restoreJoinedClone, restoreRemote, restoreSlack } from '../support/format-1.ts';
import type { SlackDriver } from '../support/slack/server.ts';
import { makeChat, makeWorld, phone, WRITER } from '../support/team.ts';
import { until } from '../support/until.ts';
import type { World } from '../support/world.ts';

// test/fixtures/format-1/README.md says what each order is.
const scripts = {
  author: `await flag('go-on');
    if (order) write('chapters/2.md', read('chapters/2.md') + 'The second half.\\n');
    console.log('Written.');`,
  critic: WRITER,
  translator: `console.log('Translated from ' + read('translation.md'));`,
  typesetter: WRITER,
};

/** Five minutes after the old bot stopped, when no reminder and no schedule is due yet. */
function storedWorld(bundle: Parameters<typeof restoreRemote>[1] = 'signed.bundle') {
  const world = makeWorld({ agents: {}, scripts, gitEnv: clockAt(MADE_AT + 5 * 60_000) });
  restoreRemote(world, bundle);
  return world;
}

async function storedTeam() {
  const world = storedWorld();
  const chat = await makeChat('slack');
  restoreSlack(chat);
  return { world, chat, before: allPosts(chat), ...phone(chat) };
}

function formatOf(world: World) {
  return JSON.parse(world.file('.turnbot/state.json') ?? '').format;
}

function allPosts(chat: SlackDriver) {
  return [...chat.workspace.channels.values()].flatMap(({ id, name }) =>
    chat.posts(id).map((post) => ({ ...post, channel: name })),
  );
}

/** Only the signal that the old bot never saw is new, and of the old posts only the board has changed. */
async function expectNothingRepeated({ chat, before, command, sees, posts }: Awaited<ReturnType<typeof storedTeam>>) {
  await sees('coordinator', /Chapter 1 needs a map/);
  // Whatever the start had to say is out by the time that a later change has reached the board.
  await command('pause');
  await sees(undefined, /^Paused\. The current run/);
  await until(() => posts().some(({ isPinned, text }) => isPinned && /paused/i.test(text)));

  const isOld = ({ id }: { id: string }) => before.some((post) => post.id === id);
  const after = allPosts(chat);
  // A bot is known by its home's path, so the one that starts here rightly says that it follows another.
  const added = after.filter((post) => !isOld(post) && !/leads this team now/.test(post.text));
  expect(added.map(({ channel, text }) => `${channel}: ${text}`)).toEqual([
    expect.stringMatching(/^book: Paused/),
    expect.stringMatching(/^book-coordinator: Mail · \w{7} · Chapter 1 needs a map/),
  ]);
  expect(after.filter((post) => isOld(post) && !post.isPinned)).toEqual(before.filter(({ isPinned }) => !isPinned));
}

test('a bot migrates a record of format 1, repeats nothing, and catches up on what came while no bot ran', async () => {
  const team = await storedTeam();
  const { world, chat, channel, say } = team;
  restoreHome(world);
  const { tip, keptRefs } = world;
  const missed = say('author', 'End it at dawn');
  await world.start(chat);

  await expect.poll(() => chat.reactions(channel('author'), missed)).toContain('recorded');
  expect.soft(formatOf(world)).toBe(2);
  expect.soft(world.git('for-each-ref', 'refs/turnbot/teams/main/bot')).not.toBe('');
  await expectNothingRepeated(team);

  expect(mailEver(world, 'author').match(/End it at dawn/g)).toHaveLength(1);
  expect(mailEver(world, 'editor').match(/^\+Keep the chapters short/gm)).toHaveLength(1);
  expect(world.git('merge-base', tip, 'main')).toBe(tip);
  expect(world.keptRefs).toEqual(expect.arrayContaining(keptRefs));
  expect(world.turn).toBe('author 6');
});

test('orders, alerts, seats, schedules, facts and kept work of format 1 all carry on', async () => {
  const { world, chat, before, command, sees, say, press, matching, posts } = await storedTeam();
  restoreHome(world);
  const editor = restoreJoinedClone(world);
  const oldPost = (pattern: RegExp) => {
    const post = before.find(({ text, isPinned }) => !isPinned && pattern.test(text));
    if (!post) throw new Error(`The fixture has no post that matches ${pattern}`);
    return post;
  };
  const answerTo = async (line: string) => (await command(line)).text;
  await world.start(chat);

  expect(await answerTo('schedule list')).toMatch(/digest[\s\S]*Read it at night|Read it at night[\s\S]*digest/);
  expect(await answerTo('show .turnbot/facts.md')).toContain('The keeper wrote with his left hand.');
  expect(await answerTo('show .turnbot/decisions.md')).toContain('The book is in the past tense.');
  expect(await answerTo('log critic')).toMatch(/order 1\b.*Reviewed\./i);
  expect(await answerTo('digest')).toContain('2 orders finished');
  expect(await answerTo('show 2')).toContain('A storm came at night.');
  expect((await press('author', oldPost(/work on order 3 is kept/), 'Show it')).text).toContain('abandoned preface');
  expect((await press('typesetter', oldPost(/failed the gates 3 times/), 'Show it')).text).toContain('Garamond');

  await press('editor', oldPost(/Which year was the storm/), '1912');
  const inbox = await editor.turnbot('inbox');
  for (const unread of ['Keep the chapters short', 'Mind the commas', '1912']) expect(inbox.said).toContain(unread);
  expect((await world.clone('editor', { TURNBOT_AGENT: 'editor' }).turnbot('mail', 'critic', 'Hello')).code).toBe(1);

  await press(undefined, oldPost(/changes the team's settings/), 'Approve');
  expect((await world.status()).of('critic').budgetLeft).toBe(25);

  world.flag('go-on');
  await sees(undefined, /Done · order 7/);
  expect(world.file('chapters/2.md')).toBe('The first half.\nThe second half.');
  expect(world.runs('critic')[0]?.prompt).toMatch(/Order 6, author, commit \w{7}: Written\./);

  await press('typesetter', oldPost(/failed the gates 3 times/), 'Accept');
  await sees(undefined, /Done · order 5/);
  expect(world.file('colophon.md')).toBe('Set in Garamond.');

  say('translator', 'Into Polish');
  await sees(undefined, /Done · order 4 · \w{7} · Translated from A draft\./);
  expect(world.file('translation.md')).toBe('A draft.');

  expect(matching('critic', /order 8/)).toEqual([]);
  say('coordinator', 'Go on');
  await sees('coordinator', /Done · order 8/);

  await command('assign editor Tidy up');
  await editor.turnbot('inbox');
  editor.write({ 'index.md': 'Storm, 1.\n' });
  expect(await editor.turnbot('done', 'Tidied')).toMatchObject({ code: 0 });
  await sees(undefined, /Done · order 9/);

  await command('undo 1 --yes');
  await command('undo 2 --yes');
  expect([world.file('reports/1.md'), world.file('chapters/1.md')]).toEqual([undefined, undefined]);

  const alerts = before.filter(({ buttons }) => buttons.includes('Snooze')).map(({ id }) => id);
  const alertTexts = () => allPosts(chat).flatMap(({ id, text }) => (alerts.includes(id) ? text : []));
  await expect.poll(alertTexts).toEqual(Array(5).fill(expect.stringMatching(/^\W*(Resolved|Trying again|Closed)/)));
  expect(posts().filter(({ text }) => /rules do not allow|has been undone/.test(text))).toEqual([]);
  expect(world.runs().flatMap(({ order }) => order ?? [])).toEqual([6, 7, 4, 8]);
});

test('with no bot, the CLI with the key migrates the record, and a bot in a new home then repeats nothing', async () => {
  const team = await storedTeam();
  const { world, chat } = team;
  expect(await world.owner('fact', 'The lamp burned oil.')).toMatchObject({ code: 0 });
  expect.soft(formatOf(world)).toBe(2);
  expect(world.file('.turnbot/facts.md')).toMatch(/left hand[\s\S]*burned oil/);

  await world.start(chat);
  await expectNothingRepeated(team);
});

test('without the key, a signed record of format 1 can only be read, and one that was never signed is migrated', async () => {
  const signed = storedWorld();
  const { tip } = signed;
  const joined = restoreJoinedClone(signed);
  expect(await joined.turnbot('status')).toMatchObject({ code: 0, stdout: expect.stringContaining('order 6') });
  const refusal = await joined.turnbot('mail', 'coordinator', 'Too early');
  expect.soft(refusal).toMatchObject({ code: 1, stderr: expect.stringMatching(/upgrade the bot/i) });
  expect.soft(signed.tip).toBe(tip);

  const neverSigned = storedWorld('never-signed.bundle');
  const editor = neverSigned.clone('editor', { TURNBOT_AGENT: 'editor' });
  expect(await editor.turnbot('mail', 'coordinator', 'On my way')).toMatchObject({ code: 0 });
  expect.soft(formatOf(neverSigned)).toBe(2);
  expect((await editor.turnbot('inbox')).stdout).toMatch(/Draft chapter 1[\s\S]*Mind the commas/);
  editor.write({ 'chapters/1.md': 'A storm.\n' });
  expect(await editor.turnbot('done', 'Drafted')).toMatchObject({ code: 0 });
  expect([neverSigned.file('chapters/1.md'), neverSigned.turn]).toEqual(['A storm.', 'none']);
});
