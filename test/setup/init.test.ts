import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { put } from '../support/world.ts';
import { newcomer } from './newcomer.ts';

test('an empty repository with staged files and an awkward name gets a team and a remote', async () => {
  const { world, turnbot, repository } = newcomer();
  const dir = repository('Moja Książka (2)');
  put(join(dir, 'draft.md'), 'Mine.\n');
  world.gitIn(dir, 'add', 'draft.md');

  expect(await turnbot(dir, ['init', '--template', 'novel'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('blank, book, software'),
  });
  expect(existsSync(`${dir}.git`)).toBe(false);

  const { code, said } = await turnbot(dir, ['init', '--template', 'Book']);
  expect(said).toContain('The team moja-książka-2 is founded');
  expect(said).toContain('not committed');
  expect(code).toBe(0);
  expect(world.gitIn(`${dir}.git`, 'show', 'main:.turnbot/TURN')).toBe('none');
  expect(world.gitIn(dir, 'status', '--porcelain')).toBe('A  draft.md');
});

test('init changes nothing while the remote is unreachable, and builds on one that is ahead', async () => {
  const { world, turnbot, repository, commit } = newcomer();
  const dir = repository('book');
  const remote = join(world.dir, 'shared.git');
  commit(dir, { 'a.md': 'One.\n', 'b.md': 'One.\n' });
  world.gitIn(dir, 'remote', 'add', 'origin', remote);
  expect(await turnbot(dir, ['init'])).toMatchObject({ code: 1, stderr: expect.stringContaining('Check the address') });
  expect(existsSync(join(dir, '.turnbot'))).toBe(false);

  repository('shared.git', '--bare');
  commit(dir, { 'a.md': 'Two.\n' });
  world.gitIn(dir, 'push', '-q', 'origin', 'main');
  world.gitIn(dir, 'reset', '-q', '--hard', 'HEAD~');
  put(join(dir, 'a.md'), 'Unsaved.\n');
  const { code, said } = await turnbot(dir, ['init']);
  expect({ code, said }).toMatchObject({ code: 0, said: expect.stringContaining('changes in the way') });
  expect(world.gitIn(remote, 'show', 'main:a.md')).toBe('Two.');
  expect(world.gitIn(remote, 'show', 'main:.turnbot/TURN')).toBe('none');
  expect(readFileSync(join(dir, 'a.md'), 'utf8')).toBe('Unsaved.\n');
});

test('a team moves in from a folder of instructions and scripts, and can be joined', async () => {
  const { world, turnbot, repository, commit } = newcomer();
  const dir = repository('book');
  commit(dir, { 'chapters/1.md': 'Text.\n', 'reports/old.md': 'Old.\n', 'translations/pl.md': 'Tekst.\n' });
  commit(dir, { 'print [a5]/book.tex': 'Set.\n' }, 'Składacz');
  const old = {
    '01 Fact Checker.TXT': '\uFEFFRead chapters/ and write your findings to `reports/facts/`.\r\nBe brief.\r\n',
    'Coordinator.md': '---\nname: boss\n---\nKeep everyone busy. Never edit chapters/1.md.\n',
    'Składacz.md': 'Składasz książkę.\n',
    'Translator.md': 'Translate faithfully.\n',
    'README.md': 'Notes.\n',
    'checks/no todo.sh': '! grep -Hn TODO "$@" </dev/null\r\n',
    'checks/names.txt': 'Ada\n',
  };
  for (const [path, text] of Object.entries(old)) put(join(world.dir, 'old', path), text);

  const { said } = await turnbot(dir, ['init', '--from', '../old']);
  expect(said).toContain('with coordinator, fact-checker, składacz, translator.');
  expect(said).toContain('translations/**  (matches its name)');
  expect(said).toContain('print \\[a5\\]/**  (it has committed there)');
  expect(said).toContain('coordinator: anything');
  expect(said).toContain('Left out: README.md, checks/names.txt.');
  expect(said).toContain('`turnbot join fact-checker`');
  expect(readFileSync(join(dir, '.turnbot/agents/fact-checker.md'), 'utf8')).toBe(
    '---\nrunner: external\nowns: [ reports/facts/** ]\n---\n\nRead chapters/ and write your findings to `reports/facts/`.\nBe brief.\n',
  );
  expect(readFileSync(join(dir, '.turnbot/gates/no todo.sh'), 'utf8')).toMatch(/^#!\/usr\/bin\/env bash\n[^\r]*$/);
  expect((await turnbot(dir, ['join', 'coordinator'])).stdout).toContain('Keep everyone busy.');
});
