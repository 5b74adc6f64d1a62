import { join } from 'node:path';
import { expect, test } from 'vitest';
import { matcherOf } from '../../src/gates/globs.ts';
import { savedVars, saveSecret } from '../../src/host/environment.ts';
import { teamNameFrom } from '../../src/setup/new-team.ts';
import { proposeOwns } from '../../src/setup/propose-owns.ts';
import { readImport } from '../../src/setup/read-import.ts';
import { saveVars } from '../../src/setup/save-vars.ts';
import { scratch } from '../support/scratch.ts';
import { put } from '../support/world.ts';

const survey = {
  files: new Set(['plan.md', 'chapters/1.md', 'src/auth/a.ts', 'rozdziały/1.md', 'old (v1)/a.md']),
  folders: new Set(['chapters', 'src', 'src/auth', 'rozdziały', 'old (v1)']),
  changedBy: new Map(),
};

test.each([
  ['Write chapters/*.md, following nothing else.', ['chapters/**']],
  ['Read plan.md, then edit **chapters/**.', ['chapters/**']],
  ['Do not change `chapters`, but update plan.md.', ['plan.md']],
  ['Write good chapters and/or essays.', []],
  ['Poprawiasz pliki w rozdziały/.', ['rozdziały/**']],
  ['Save it in ../outside/ or /etc/.', []],
])('the instruction "%s" gives the author %j', (instruction, globs) => {
  expect(proposeOwns('author', instruction, survey).map(({ glob }) => glob)).toEqual(globs);
});

test('a proposed pattern matches a folder whose name has pattern characters', () => {
  const globs = proposeOwns('author', 'Edit `old (v1)/`.', survey).map(({ glob }) => glob);
  expect(matcherOf(globs)('old (v1)/a.md')).toBe(true);
});

test.each([
  [['Team.md'], 'Team.md: an agent cannot be called'],
  [['Fact checker.md', 'fact_checker.txt'], 'would both be "fact-checker"'],
  [['README.md', 'cover.png'], 'holds no instruction'],
])('a folder with %j is refused', (names, message) => {
  const folder = scratch();
  for (const name of names) put(join(folder, name), 'Text.\n');
  expect(() => readImport(folder)).toThrow(message);
});

test('a team is named after its folder or URL', () => {
  expect(['git@example.com:book.git', '/home/ada/My Book/', '/___'].map(teamNameFrom)).toEqual([
    'book',
    'my-book',
    'my-team',
  ]);
});

test('saved variables come back unchanged, beside those that were there', () => {
  const home = scratch();
  saveSecret(home, 'env', '# Mine\r\nexport A=old\r\nKEPT=yes');
  const vars = { A: "/home/ada/Ada's book.git#main", B: 'a "b" \\n $c' };
  saveVars(home, vars);
  expect(savedVars(home)).toEqual({ ...vars, KEPT: 'yes' });
});
