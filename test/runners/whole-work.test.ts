import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shellTeam } from '../support/shell-team.ts';
import { runningTeam } from '../support/team.ts';
import type { World } from '../support/world.ts';
import { acpScript } from './acp-team.ts';

const changedSince = (world: World, tip: string) =>
  world.git('diff', '--name-status', tip, 'main', '--', ':!.turnbot').replaceAll('\t', ' ');

test('files that a sparse checkout hides are not deleted, in that order or the next', async () => {
  const { world, run } = await shellTeam({ files: { 'ch/1.md': 'One\n', 'docs/x.md': 'X\n', 'docs/y.md': 'Y\n' } });
  const { tip } = world;
  await run('git sparse-checkout set docs; test ! -e ch/1.md; echo More >> docs/x.md; git commit -qam Docs');
  await run('test -e ch/1.md; git sparse-checkout set --no-cone /docs; rm docs/y.md');
  await run('test -e ch/1.md; echo New > new.md');
  expect(changedSince(world, tip)).toBe('M docs/x.md\nD docs/y.md\nA new.md');
});

test('an ignored file that was added by force lands, and a commit in a linked work tree is kept', async () => {
  const { world, run, sees } = await shellTeam({ files: { '.gitignore': '*.log\n' } });
  const { tip } = world;
  await run('echo Meant > meant.log; echo Noise > noise.log; git add -f meant.log');
  expect(changedSince(world, tip)).toBe('A meant.log');

  await run(
    'git worktree add -q --detach "$WORLD_DIR/try"; cd "$WORLD_DIR/try"; echo Idea > idea.md; git add -A; git commit -qm Idea',
  );
  const [ref] = /refs\/turnbot\/kept\/\w+-\w+/.exec((await sees('author', /left more in its clone/)).text);
  expect(world.file('idea.md', ref)).toBe('Idea');
});

test('files that were stored before their attributes were set stay as they are until the agent changes them', async () => {
  const { world, run } = await shellTeam({ files: { 'win.txt': 'a\r\n', 'id.c': '$Id: old $\n' } });
  await run('true');
  const bob = world.clone('Bob');
  bob.write({ '.gitattributes': '*.txt text\n*.c ident\n*.u16 working-tree-encoding=UTF-16LE\n' });
  bob.git('add', '.gitattributes');
  bob.git('commit', '-qm', 'Attributes');
  bob.git('push', '-q');
  const { tip } = world;
  await run('echo One > one.md');
  await run('touch win.txt id.c; echo Two > two.md');
  expect(changedSince(world, tip)).toBe('A one.md\nA two.md');
  await run('echo a > win.txt');
  expect(world.git('cat-file', '-s', 'main:win.txt')).toBe('2');
});

test('a name that is not UTF-8 is a finding, committed or not, and leaves the clone with its order', async () => {
  const { world, assign, run, sees, command } = await shellTeam();
  const { tip } = world;
  const write = String.raw`echo Żal > "$(printf '\277al')"`;
  for (const script of [write, `${write}; git add -A; git commit -qm Name || :`]) {
    await sees(
      'author',
      new RegExp(`order ${await assign(script)} has failed the gates 3 times[\\s\\S]*not valid UTF-8`),
    );
    await command('cancel');
    await run('echo More >> next.md');
  }
  expect(changedSince(world, tip)).toBe('A next.md');
  const kept = join(world.home, 'kept');
  const folder = join(
    kept,
    readdirSync(kept).find((name) => name.includes('files')),
  );
  expect(readFileSync(join(folder, readdirSync(folder)[0]), 'utf8')).toBe('Żal\n');
});

test('a conflict in a binary file, or with markers of another size, is in view and stops done until it is settled', async () => {
  const { world, command, sees } = await runningTeam({
    agents: { author: { runner: 'model' } },
    files: {
      '.gitattributes': 'long.md conflict-marker-size=32\nshort.md conflict-marker-size=4\n',
      'a.png': '\0old',
      'long.md': 'Old\n',
      'short.md': 'Old\n',
    },
    acp: {
      model: acpScript(`write('a.png', '\\0mine'); write('long.md', 'Mine\\n'); write('short.md', 'Mine\\n');
        note('waiting'); await flag('go');
        await done();
        note('second', (await done()).text);
        (await import('node:fs')).renameSync('a.png~your-work', 'a.png');
        write('long.md', '<<<<<<<<<<<< Both >>>>>>>>>>>>\\n====\\n'); write('short.md', 'Both\\n');
        await done();`),
    },
  });
  await command('assign author Draw');
  await world.noted('waiting');
  world.clone('Bob').push({ 'a.png': '\0his', 'long.md': 'His\n', 'short.md': 'His\n' });
  world.flag('go');
  await sees(undefined, /Done · order 1/);
  expect(await world.noted('second')).toMatch(
    /a.png~your-work: a conflict left[\s\S]*long.md:1: it holds[\s\S]*short.md:1: it holds/,
  );
  expect(world.file('a.png')).toBe('\0mine');
});
