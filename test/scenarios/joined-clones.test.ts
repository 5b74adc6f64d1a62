import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeWorld } from '../support/team.ts';
import { page, testerAtWork } from '../support/tester-at-work.ts';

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

  test.each([
    ['cancelled', ['cancel']],
    ['blocked', ['order', 'skip', '1']],
  ])('lands nothing of a %s order with the next, and keeps it', async (fate, command) => {
    const { world, tester } = await testerAtWork();
    tester.write({ 'test/committed.js': 'bad\n' });
    tester.git('add', '-A');
    tester.git('commit', '-qm', 'Bad');
    tester.write({ 'test/draft.js': 'half\n' });
    if (fate === 'blocked') await tester.turnbot('done', '--blocked', 'Stuck');
    await world.owner(...command);
    await world.owner('assign', 'tester', 'Other');
    const [, ref] = /^This clone still held changes from order 1. They are kept here as (\S+),/.exec(
      (await tester.turnbot('inbox')).said,
    );
    tester.write({ 'test/new.js': 'new\n' });
    await tester.turnbot('done', 'Tested');
    expect(world.git('ls-tree', '--name-only', 'main:test')).toBe('new.js');
    expect(tester.git('ls-tree', '--name-only', `${ref}:test`)).toBe('committed.js\ndraft.js');
  });

  test('that is blocked in the middle of a rebase has all its commits kept', async () => {
    const { world, tester, bob } = await testerAtWork();
    for (const name of ['a', 'b']) {
      tester.write({ [`test/${name}.js`]: 'mine\n' });
      tester.git('add', '-A');
      tester.git('commit', '-qm', name);
    }
    bob.push({ 'test/a.js': 'his\n' });
    expect(() => tester.git('pull', '-q', '--rebase')).toThrow();
    await tester.turnbot('done', '--blocked', 'Stuck');
    const kept = world.git('for-each-ref', '--format=%(refname)', 'refs/turnbot/kept');
    expect([world.file('test/a.js', kept), world.file('test/b.js', kept)]).toEqual(['mine', 'mine']);
  });
});
