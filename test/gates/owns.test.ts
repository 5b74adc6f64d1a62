import { expect, test } from 'vitest';
import { checkOwns } from '../../src/gates/owns.ts';

test.each([
  [['reports/critic/**'], 'reports/critic/.hidden/a.md', true],
  [['reports/critic/**'], 'reports/critical.md', false],
  [['./reports/critic/'], 'reports/critic/a.md', true],
  [['reports'], 'reports-old/a.md', false],
  [['rozdziały/żółć*'], 'rozdziały/żółć 1.md'.normalize('NFD'), true],
  [['**', '!secrets'], 'secrets/a', false],
  [['!secrets/**'], 'a.md', true],
  [[], 'a.md', false],
  [undefined, 'a.md', true],
])('owning %j, a change to %s passes: %s', (owns, path, passes) => {
  expect(checkOwns({ name: 'critic', owns }, [path]).map((finding) => finding.path)).toEqual(passes ? [] : [path]);
});
