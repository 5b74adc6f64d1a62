import { describe, expect, test } from 'vitest';
import { makeWorld, runningTeam } from '../support/team.ts';
import { page, testerAtWork } from '../support/tester-at-work.ts';

const HAND_IN = { '.turnbot/TURN': 'none\n' };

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

  test.each(['--ff', '--no-ff'])(
    'on a branch that a joined agent takes in with merge %s never lands as its own',
    async (how) => {
      const { world, tester, bob } = await testerAtWork();
      bob.git('switch', '-qc', 'feature');
      bob.write({ 'test/bobs.js': 'his\n' });
      bob.git('add', '-A');
      bob.git('commit', '-qm', 'Unreviewed');
      bob.git('push', '-q', 'origin', 'feature');
      tester.git('fetch', '-q');
      tester.git('merge', '-q', '--no-edit', how, 'origin/feature');
      tester.write({ 'test/x.js': 'new\n' });
      const { said } = await tester.turnbot('done', 'Tested');
      expect(said).toMatch(/taken in Bob's work from another branch.*Unreviewed/);
      tester.git(.../`git (rebase [^`]+)`/.exec(said)[1].split(' '));
      await tester.turnbot('done', 'Tested');
      expect([world.file('test/x.js'), world.file('test/bobs.js')]).toEqual(['new', undefined]);
    },
  );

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
    world.clone('Carol').push({ 'reports/hers.md': 'hers\n' });
    world.clone('laptop').push({ 'reports/1.md': 'Weak.\n' });
    const alert = await sees('critic', /^@\S+ The critic pushed work for order 1[\s\S]*pushed as laptop/);
    expect((await press('critic', alert, 'Mark done')).text).toBe(
      "Marked done. What was pushed as laptop counts as the critic's.",
    );
    await command('undo 1 --yes');
    expect(['reports/1.md', 'src/fix.js', 'reports/hers.md'].map((path) => world.file(path))).toEqual([
      undefined,
      'his',
      'hers',
    ]);
  });

  test("are not the holder's through Mark done if it pushes under another name", async () => {
    const world = makeWorld({ agents: { dev: {} } });
    await world.owner('assign', 'dev', 'Work');
    world.clone('laptop').push({ 'own.js': 'own\n' }, 'Own\n\nTurnbot-Agent: dev');
    world.clone('Bob').push({ 'fix.js': 'his\n' });
    expect((await world.owner('done', '--order', '1', 'Finished')).said.trim()).toBe('Marked done.');
    await world.owner('undo', '1', '--yes');
    expect([world.file('own.js'), world.file('fix.js')]).toEqual([undefined, 'his']);
  });

  test('hand nothing in by bringing back an old line of TURN', async () => {
    const world = makeWorld({ agents: { dev: {}, qa: {} } });
    await world.owner('relay', 'dev,qa', 'Work');
    world.clone('dev').push(HAND_IN);
    await world.owner('fact', 'Settled');
    world.clone('Bob').push({ '.turnbot/TURN': 'dev 1\n' }, 'Revert');
    await world.owner('fact', 'Settled again');
    expect(world.turn).toBe('qa 2');
  });

  test.each([[[]], [['Bob']]])(
    "hand in only themselves if they squash the holder's, with %j under humans",
    async (humans) => {
      const world = makeWorld({ agents: { dev: {} }, team: { humans } });
      await world.owner('assign', 'dev', 'Work');
      const [dev, bob] = [world.clone('laptop'), world.clone('Bob')];
      bob.push({ 'fix.js': 'his\n' });
      dev.write({ 'own.js': 'own\n', ...HAND_IN });
      dev.git('add', '-A');
      dev.git('commit', '-qm', 'Add a parser\n\nTurnbot-Agent: dev');
      dev.git('push', '-q', 'origin', 'HEAD:pr');
      bob.git('fetch', '-q');
      bob.git('merge', '--squash', 'origin/pr');
      bob.git('commit', '-q', '--no-edit');
      bob.git('push', '-q');
      expect((await world.owner('undo', '1')).said).toContain('("Add a parser")');
      await world.owner('undo', '1', '--yes');
      expect([world.file('own.js'), world.file('fix.js')]).toEqual([undefined, 'his']);
    },
  );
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
