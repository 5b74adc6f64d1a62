import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { untilListening } from '../support/faults.ts';
import { makeChat, makeWorld, phone, runningTeam, WRITER } from '../support/team.ts';
import { until } from '../support/until.ts';
import { put } from '../support/world.ts';

const TEAM = { agents: { critic: { runner: 'writer' }, editor: {} }, scripts: { writer: WRITER } };

test("two teams share a repository, also after one's branch is merged into the other's", async () => {
  const world = makeWorld(TEAM);
  const ada = world.clone('Ada');
  ada.git('switch', '-qc', 'back');
  ada.write({ '.turnbot/team.yaml': 'format: 1\nname: film\ncheckEvery: 1s\n' });
  ada.git('commit', '-qam', 'A second team');
  ada.git('push', '-qu', 'origin', 'back');
  const chat = await makeChat('slack');
  const bot = await world.start(chat, { TURNBOT_REPO: `${world.remote}#main,${world.remote}#back` });
  await until(() => bot.stderr.match(/ready on/g).length === 2);
  const [book, film] = [phone(chat), phone(chat, 'film')];
  await film.command('assign critic Watch');
  await film.sees(undefined, /Done · order 1/);
  await book.command('relay critic,critic Read');
  await book.sees(undefined, /Done · order 2/);

  ada.git('pull', '-q');
  ada.git('merge', '-q', '-s', 'ours', 'origin/main');
  ada.git('push', '-q');
  const seenFromOutside = await world
    .spawn(['log'], { env: { ...world.env, TURNBOT_REPO: `${world.remote}#back` } })
    .result();
  expect(seenFromOutside.said).toContain('Watch');
  expect(seenFromOutside.said).not.toContain('Read');
  expect((await film.command('assign critic Watch on')).text).toMatch(/^Order 2/);
  await film.sees(undefined, /Done · order 2/);
  expect([film.matching('critic', /out of turn/), film.matching(undefined, /undone/)]).toEqual([[], []]);
  expect(bot.stderr).not.toContain('stood down');
});

test.each(['', '#main'])(
  'the bot and a joined agent follow a default branch that is renamed, given the address%s',
  async (suffix) => {
    const world = makeWorld(TEAM);
    const chat = await makeChat('slack');
    const { command, sees, matching } = phone(chat);
    const env = { TURNBOT_REPO: world.remote + suffix };
    const bot = await world.start(chat, env);
    const editor = world.clone('laptop');
    await editor.turnbot('join', 'editor');
    await command('relay critic,editor,critic Read');
    await sees('editor', /Your turn/);
    await untilListening(world, 'slack', 3);

    world.git('branch', '-m', 'main', 'trunk');
    editor.write({ 'edited.md': 'Faster.\n' });
    expect((await editor.turnbot('done', 'Cut it')).said).toContain('Order 2 is done');
    await sees(undefined, /Done · order 3/);
    await bot.stop();
    world.git('branch', '-m', 'trunk', 'stable');
    await world.start(chat, env);
    await command('assign critic Read on');
    await sees(undefined, /Done · order 4/);
    expect([matching(undefined, /Done/).length, matching(undefined, /Turn: |turn is free/).length]).toEqual([4, 1]);
    expect([world.git('branch', '--format=%(refname:short)'), world.file('edited.md', 'stable')]).toEqual([
      'stable',
      'Faster.',
    ]);
    expect((await editor.turnbot('log')).said).toContain('finished order 4');
  },
);

test('a team whose own branch is merged and deleted does not move into the default branch', async () => {
  const world = makeWorld({ ...TEAM, team: { checkEvery: '300ms' } });
  world.git('branch', 'agents');
  const chat = await makeChat('slack');
  const { command, sees } = phone(chat);
  await world.start(chat, { TURNBOT_REPO: `${world.remote}#agents` });
  await command('fact Recorded');
  world.git('branch', '-M', 'agents', 'main');
  const { tip } = world;
  await sees(undefined, /It has no such branch/);
  expect((await command('pause')).text).toContain('cannot be used');
  expect([world.tip, (await world.owner('health')).code]).toEqual([tip, 1]);
});

test('an ssh that never answers ends when git gives up on it, and when the bot is killed', async () => {
  const { world, chat, bot: first } = await runningTeam(TEAM);
  await first.stop();
  const ssh = join(world.dir, 'ssh');
  put(ssh, `#!/bin/sh\n[ -e "$0.hangs" ] || exec sh -c "$2"\ntrap '' TERM INT\nwhile :; do sleep 1; done\n`);
  const env = {
    TURNBOT_REPO: `forge:${world.remote}`,
    GIT_SSH_COMMAND: ssh,
    GIT_SSH_VARIANT: 'simple',
    TURNBOT_LEASE: '1s',
  };
  const bot = await world.start(chat, env);
  const hanging = () =>
    execFileSync('ps', ['-axww', '-o', 'pid=,command='], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.includes(`/bin/sh ${ssh} `));
  put(`${ssh}.hangs`, '');
  await phone(chat).sees(undefined, /no answer within/);
  const early = await until(() => hanging().length > 0 && hanging());
  await expect.poll(() => hanging().filter((line) => early.includes(line))).toEqual([]);
  await until(() => hanging().length > 0);
  await bot.stop('SIGKILL');
  await expect.poll(hanging).toEqual([]);
});

test('a rename makes no forgery of what a joined agent wrote before it', async () => {
  const world = makeWorld(TEAM);
  await world.owner('assign', 'editor', 'Edit');
  const editor = world.clone('laptop');
  await editor.turnbot('join', 'editor');
  await editor.turnbot('done', 'Edited');
  world.git('branch', '-m', 'main', 'trunk');
  await world.owner('fact', 'Renamed');
  expect(world.git('log', '-1', '--format=%b', 'trunk')).toMatch(/"kind":"done"/);
  expect((await world.owner('log')).said).not.toMatch(/undone|rules/);
  expect(world.git('log', '-1', '--format=%b', 'trunk')).not.toContain('undone');
});

test('a team stays on its branch when a copy of it becomes the default', async () => {
  const world = makeWorld(TEAM);
  await world.owner('fact', 'Before');
  world.git('branch', 'trunk', 'main');
  world.git('symbolic-ref', 'HEAD', 'refs/heads/trunk');
  rmSync(join(world.home, 'work'), { recursive: true });
  await world.owner('assign', 'editor', 'Edit');
  expect([world.file('.turnbot/TURN', 'main'), world.file('.turnbot/TURN', 'trunk')]).toEqual(['editor 1', 'none']);
});
