import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeWorld, runningTeam } from '../support/team.ts';

const page = (edits: Record<number, string> = {}) =>
  Array.from({ length: 30 }, (_, index) => `${edits[index + 1] ?? `line ${index + 1}`}\n`).join('');
const HAND_IN = { '.turnbot/TURN': 'none\n' };

/** A team with no bot, whose tester has joined and holds order 1. */
async function testerAtWork(options = {}) {
  const world = makeWorld({ agents: { tester: { owns: ['test/**'] } }, ...options });
  const tester = world.clone('laptop');
  await tester.turnbot('join', 'tester');
  await world.owner('assign', 'tester', 'Test');
  await tester.turnbot('inbox');
  return { world, tester, bob: world.clone('Bob') };
}

describe("a colleague's commit", () => {
  test("during a joined agent's turn is not the agent's, and outlasts an undo", async () => {
    const { world, tester, bob } = await testerAtWork({ files: { 'src/a.js': 'old\n' } });
    bob.push({ 'src/a.js': 'hotfix\n', 'test/bobs.js': 'his\n' }, 'Hotfix');
    tester.write({ 'test/x.js': 'new\n' });
    expect((await tester.turnbot('done', 'Tested')).said).toContain('Order 1 is done');
    expect([world.file('src/a.js'), world.file('test/x.js')]).toEqual(['hotfix', 'new']);

    await world.owner('undo', '1', '--yes');
    expect(['src/a.js', 'test/bobs.js', 'test/x.js'].map((path) => world.file(path))).toEqual([
      'hotfix',
      'his',
      undefined,
    ]);
    await world.owner('assign', 'tester', 'Again');
    expect((await tester.turnbot('inbox')).said).toMatch(/Undone since your last order[\s\S]*Order 1: Tested/);
    expect(world.file('.turnbot/orders/0/2.md')).toContain('Order 1: Tested');
  });

  test("between an agent's commits in one file stays, is not shown as the agent's, and is not held against it", async () => {
    const world = makeWorld({ agents: { critic: {} }, files: { 'a.txt': page() } });
    await world.owner('assign', 'critic', 'Edit');
    const critic = world.clone('critic');
    critic.push({ 'a.txt': page({ 1: 'agent first' }) });
    world.clone('Bob').push({ 'a.txt': page({ 1: 'agent first', 15: '<<<<<<< by Bob' }) });
    critic.push({ 'a.txt': page({ 1: 'agent first', 15: '<<<<<<< by Bob', 30: 'agent last' }), ...HAND_IN });

    const shown = (await world.owner('show', '1')).said;
    expect(shown).toMatch(/· done[\s\S]*first[\s\S]*last/);
    expect(shown).not.toContain('Bob');
    await world.owner('undo', '1', '--yes');
    expect(`${world.file('a.txt')}\n`).toBe(page({ 15: '<<<<<<< by Bob' }));
  });

  test('on a branch that the agent merges is not its own, but what the agent slips into that merge is', async () => {
    const world = makeWorld({ agents: { critic: { owns: ['reports/**'] } } });
    await world.owner('assign', 'critic', 'Read');
    const [critic, bob] = [world.clone('critic'), world.clone('Bob')];
    bob.git('switch', '-qc', 'feature');
    bob.write({ 'src/feature.js': 'his\n' });
    bob.git('add', '-A');
    bob.git('commit', '-qm', 'A feature');
    critic.push({ 'reports/1.md': 'Fine.\n' });
    critic.git('fetch', '-q', bob.dir, 'feature');
    critic.git('merge', '-q', '--no-commit', 'FETCH_HEAD');
    critic.write({ 'README.md': 'Slipped in.\n', ...HAND_IN });
    critic.git('commit', '-qam', 'Merge the feature');
    critic.git('push', '-q');

    const shown = (await world.owner('show', '1')).said;
    expect(shown).toContain('README.md: critic may change only');
    expect(shown).not.toContain('feature.js');
    await world.owner('order', 'revert', '1');
    expect(['README.md', 'reports/1.md', 'src/feature.js'].map((path) => world.file(path))).toEqual([
      'A book.',
      undefined,
      'his',
    ]);
  });

  test.each([
    ['a file where the agent makes a folder', { notes: 'his\n' }, { 'notes/a.md': 'mine\n' }],
    ['a file in a folder that the agent turns into a file', { 'docs/new.md': 'his\n' }, { docs: null }],
  ])('that adds %s is a conflict, which a second done does not get past', async (_name, his, mine) => {
    const { world, tester, bob } = await testerAtWork({ agents: { tester: {} }, files: { 'docs/old.md': 'old\n' } });
    tester.write(mine);
    if ('docs' in mine) tester.write({ docs: 'mine\n' });
    bob.push(his);
    expect(await tester.turnbot('done', 'Done')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('conflicts with'),
    });
    expect((await tester.turnbot('done', 'Done')).stderr).toContain('a conflict left this file behind');
    expect(world.file(Object.keys(his)[0])).toBe('his');
  });

  test('that a force-push has removed does not come back with the work of an agent that had it', async () => {
    const { world, tester, bob } = await testerAtWork({ agents: { tester: {} } });
    const before = world.tip;
    bob.push({ 'secret.txt': 'oops\n' });
    tester.git('pull', '-q');
    tester.write({ 'test/x.js': 'new\n' });
    tester.git('add', '-A');
    tester.git('commit', '-qm', 'A test');
    world.git('update-ref', 'refs/heads/main', before);
    expect((await tester.turnbot('done', 'Tested')).said).toContain('Order 1 is done');
    expect([world.file('secret.txt'), world.file('test/x.js')]).toEqual([undefined, 'new']);
  });
});

describe('commits that name nobody', () => {
  test("are a joined agent's if they were made in its clone", async () => {
    const { world, tester, bob } = await testerAtWork();
    tester.push({ 'src/oops.js': 'mine\n' });
    bob.push({ 'src/fix.js': 'his\n' });
    const { stderr } = await tester.turnbot('done', 'Tested');
    expect(stderr).toContain('src/oops.js: tester may change only');
    expect(stderr).not.toContain('fix.js');

    tester.push({ 'src/oops.js': null, 'test/x.js': 'new\n' });
    expect((await tester.turnbot('done', 'Tested')).said).toContain('Order 1 is done');
    await world.owner('undo', '1', '--yes');
    expect([world.file('test/x.js'), world.file('src/fix.js')]).toEqual([undefined, 'his']);
  });

  test('count with an unnamed hand-in by their author, and the owner is asked about one that breaks owns', async () => {
    const { world, command, sees, press, matching } = await runningTeam({
      agents: { critic: { owns: ['reports/**'] } },
      team: { humans: ['Ada'] },
    });
    const laptop = world.clone('laptop');
    for (const [order, label] of [
      [1, "Someone else's"],
      [2, "The critic's"],
    ] as const) {
      await command('assign critic Read');
      laptop.push({ [`reports/${order}.md`]: 'Weak.\n' });
      world.clone('Bob').push({ [`reports/bob-${order}.md`]: 'His.\n' });
      laptop.push({ [`src/${order}.js`]: 'Whose?\n' });
      laptop.push(HAND_IN, 'Read it');
      const question = await sees(
        'critic',
        new RegExp(`cannot tell whose change.*order ${order}, and also changed src/${order}.js`),
      );
      expect([world.turn, matching('critic', /did not pass/)]).toEqual(['none', []]);
      await press('critic', question, label);
    }
    await sees('critic', /Order 2 did not pass the gates: src\/2.js/);
    await sees(undefined, /Done · order 1/);
    await command('undo 1 --yes');
    expect(['reports/1.md', 'reports/bob-1.md', 'src/1.js'].map((path) => world.file(path))).toEqual([
      undefined,
      'His.',
      'Whose?',
    ]);
  });

  test("inside owns are a sign of life, and Mark done makes those alone the holder's", async () => {
    const { world, command, sees, press } = await runningTeam({
      agents: { critic: { owns: ['reports/**'] } },
      team: { stall: { pickUp: 'off', silence: '400ms' } },
    });
    await command('assign critic Read');
    world.clone('Bob').push({ 'src/fix.js': 'his\n' });
    world.clone('laptop').push({ 'reports/1.md': 'Weak.\n' });
    const alert = await sees('critic', /^@\S+ The critic pushed work for order 1[\s\S]*pushed as laptop/);
    expect((await press('critic', alert, 'Mark done')).text).toBe('Marked done.');
    await command('undo 1 --yes');
    expect([world.file('reports/1.md'), world.file('src/fix.js')]).toEqual([undefined, 'his']);
  });
});

test('what an agent pushed before its order was reassigned is gated with that order, and reverted with it', async () => {
  const world = makeWorld({ agents: { author: { owns: ['chapters/**'] }, editor: {} } });
  await world.owner('assign', 'author', 'Write');
  world.clone('author').push({ 'chapters/1.md': 'Mine.\n', 'README.md': 'Not mine.\n' });
  await world.owner('order', 'reassign', '1', 'editor');
  const editor = world.clone('editor', { TURNBOT_AGENT: 'editor' });
  expect((await editor.turnbot('done', 'Looks fine')).stderr).toContain(
    'README.md: author, who had this order before,',
  );

  expect((await world.owner('order', 'revert', '1')).said).toContain('its work is taken out');
  expect([world.file('chapters/1.md'), world.file('README.md')]).toEqual([undefined, 'A book.']);
});

describe("a joined agent's clone", () => {
  test('gets both versions of a conflict, and after five conflicts the owner decides', async () => {
    const { world, tester, bob } = await testerAtWork({ files: { 'test/a.js': 'old\n' } });
    const conflict = async (round: number) => {
      tester.write({ 'test/a.js': `mine ${round}\n` });
      bob.push({ 'test/a.js': `his ${round}\n` });
      return (await tester.turnbot('done', 'Tested')).stderr;
    };
    expect(await conflict(1)).toContain('Your clone is now on the newest version');
    expect(readFileSync(join(tester.dir, 'test/a.js'), 'utf8')).toMatch(/^<{7} .*\nhis 1\n={7}\nmine 1\n>{7} /);
    expect(tester.git('rev-parse', 'HEAD')).toBe(world.tip);
    expect((await tester.turnbot('done', 'Tested')).stderr).toContain('test/a.js:1: it holds conflict markers');

    for (const round of [2, 3, 4]) expect(await conflict(round)).toContain('Then call again');
    expect(world.file('.turnbot/orders/0/1.md')).toMatch(/^round: 2\n.*\nconflicts: 4$/m);
    expect(await conflict(5)).toContain('the owners are asked to decide');
    expect([world.turn, world.file('test/a.js')]).toEqual(['none', 'his 5']);

    await world.owner('order', 'retry', '1');
    tester.write({ 'test/a.js': 'both\n' });
    expect((await tester.turnbot('done', 'Tested')).said).toContain('Order 1 is done');
  });

  test.each(['join', 'TURNBOT_AGENT'])(
    "on a side branch, after %s, says what would land on the team's branch",
    async (how) => {
      const world = makeWorld({ agents: { dev: {} } });
      await world.owner('assign', 'dev', 'Build');
      const dev = world.clone('laptop', how === 'join' ? {} : { TURNBOT_AGENT: 'dev' });
      if (how === 'join') await dev.turnbot('join', 'dev');
      dev.git('switch', '-qc', 'feature/x');
      dev.write({ 'x.js': 'new\n' });
      dev.git('add', '-A');
      dev.git('commit', '-qm', 'Add x');
      dev.git('push', '-qu', 'origin', 'feature/x');
      const side = world.git('rev-parse', 'feature/x');

      expect((await dev.turnbot('done', 'Built')).stderr).toMatch(/would land 1 commit on main:\n- Add x\n.*\n- x.js/);
      expect(world.file('x.js')).toBeUndefined();
      expect((await dev.turnbot('done', 'Built')).said).toContain('Order 1 is done');
      expect([world.file('x.js'), world.turn]).toEqual(['new', 'none']);
      expect([world.git('rev-parse', 'feature/x'), dev.git('rev-parse', 'feature/x')]).toEqual([side, side]);
      expect(dev.git('status', '--short', '--branch')).toBe('## main...origin/main');
    },
  );

  test("that cannot be brought up to date is told git's own reason", async () => {
    const world = makeWorld({ agents: { dev: {} } });
    const dev = world.clone('dev', { TURNBOT_AGENT: 'dev' });
    dev.git('config', 'merge.verifySignatures', 'true');
    await world.owner('assign', 'dev', 'Build');
    const { said } = await dev.turnbot('inbox');
    expect(said).toMatch(/not brought up to date. Git says: .*signature/);
    expect(said).not.toContain('changes of its own');
  });

  test('that lacks the filter of a file does not land it in plain, and one without file contents can merge', async () => {
    const world = makeWorld({
      agents: { dev: {} },
      files: { '.gitattributes': '*.key filter=crypt\n', 'a.txt': page() },
    });
    world.git('config', 'uploadpack.allowFilter', 'true');
    const dev = world.clone('dev', { TURNBOT_AGENT: 'dev' }, '--filter=blob:none');
    await world.owner('assign', 'dev', 'Build');
    await dev.turnbot('inbox');
    world.clone('Bob').push({ 'a.txt': page({ 30: 'his' }) });
    dev.write({ 'db.key': 'plain\n', 'a.txt': page({ 1: 'mine' }) });
    expect((await dev.turnbot('done', 'Built')).stderr).toContain(
      'db.key: .gitattributes says to store it through the filter "crypt"',
    );

    dev.git('config', 'filter.crypt.clean', 'tr a-z A-Z');
    expect((await dev.turnbot('done', 'Built')).said).toContain('Order 1 is done');
    expect([world.file('db.key'), `${world.file('a.txt')}\n`]).toEqual(['PLAIN', page({ 1: 'mine', 30: 'his' })]);
  });
});
