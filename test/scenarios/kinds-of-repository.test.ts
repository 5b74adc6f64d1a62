import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeWorld, runningTeam, WRITER } from '../support/team.ts';

/** What git 3 makes of every new repository. A git before 2.45 has no reftable, and passes that variable over. */
const GIT_3 = {
  GIT_DEFAULT_HASH: 'sha256',
  GIT_DEFAULT_REF_FORMAT: 'reftable',
  GIT_CONFIG_COUNT: '1',
  GIT_CONFIG_KEY_0: 'safe.bareRepository',
  GIT_CONFIG_VALUE_0: 'explicit',
};

test("with git 3's defaults, launched, joined and plain-git agents pass the turn", async () => {
  const { world, command, sees } = await runningTeam({
    gitEnv: GIT_3,
    team: { checkEvery: '1h' },
    agents: { author: { runner: 'committer' }, critic: {}, editor: {} },
    scripts: { committer: `${WRITER} git('add', '-A'); git('commit', '-m', 'A first draft');` },
  });
  expect(world.tip).toHaveLength(64);
  await command('relay author,critic,editor Chapter 1');
  await sees('critic', /Your turn/);

  const critic = world.clone('critic');
  await critic.turnbot('join', 'critic');
  critic.write({ 'report.md': 'Too slow.\n' });
  expect((await critic.turnbot('done', 'Read it')).said).toContain('The editor has the turn');
  world.clone('editor').push({ '.turnbot/TURN': 'none\n', 'edited.md': 'Faster.\n' }, 'Cut it');

  await sees(undefined, /Done · order 3 · \w{7} · Cut it/);
  expect(world.git('log', '--format=%s', 'main', '--', 'author')).toBe('A first draft');
  expect(world.file('report.md')).toBe('Too slow.');
  expect(world.git('fsck', '--strict', '--no-dangling')).toBe('');
});

test("with git 3's defaults, a new folder becomes a team, and so does the example", async () => {
  const world = makeWorld({ gitEnv: GIT_3, agents: { critic: {} } });
  const env = { TURNBOT_HOME: world.home };
  const cwd = join(world.dir, 'novel');
  world.gitIn(world.dir, 'init', '-q', cwd);
  expect((await world.spawn(['init'], { cwd, env }).result()).said).toContain('The team novel is founded');
  expect((await world.spawn(['status'], { cwd, env }).result()).said).toContain('The turn is free');

  const example = world.spawn(['start'], { env });
  example.child.stdin.write('/turn assign critic Read chapter 1\n');
  expect((await example.result()).said).toContain('Done · order 1');
});

const hasLfs = spawnSync('git', ['lfs', 'version']).status === 0;

test.runIf(hasLfs)(
  "a joined agent's large file reaches the remote with its content, not as a bare pointer",
  async () => {
    const world = makeWorld({ agents: { typesetter: {} }, files: { '.gitattributes': '*.pdf filter=lfs -text\n' } });
    const clone = world.clone('typesetter');
    clone.git('remote', 'set-url', 'origin', `file://${world.remote}`);
    clone.git('lfs', 'install', '--local');
    await world.owner('assign', 'typesetter', 'Set the book');
    await clone.turnbot('join', 'typesetter');
    clone.write({ 'book.pdf': 'The whole book.' });
    expect((await clone.turnbot('done', 'Set')).said).toContain('Order 1 is done');

    const oid = /^oid sha256:(\w+)$/m.exec(world.file('book.pdf'))[1];
    const stored = join(world.remote, 'lfs/objects', oid.slice(0, 2), oid.slice(2, 4), oid);
    expect(existsSync(stored) && readFileSync(stored, 'utf8')).toBe('The whole book.');
  },
);
