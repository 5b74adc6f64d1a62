import { readdirSync, readFileSync } from 'node:fs';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { parseSettings } from '../../src/record/settings.ts';

function settingsOf(template: string) {
  const files = readdirSync(`agents/${template}`).map((file): [string, string] => [
    file === 'team.yaml' ? '.turnbot/team.yaml' : `.turnbot/agents/${file}`,
    readFileSync(`agents/${template}/${file}`, 'utf8'),
  ]);
  return parseSettings(new Map(files));
}

test.each(['book', 'software', 'blank'])('the %s team is valid, and each agent has its own emoji', (template) => {
  const { agents, coordinator } = settingsOf(template);
  expect(agents.map(({ name }) => name)).toContain(coordinator);
  expect(new Set(agents.map(({ emoji }) => emoji)).size).toBe(agents.length);
  for (const { emoji } of agents) expect(emoji).toMatch(/^\p{Emoji_Presentation}$/u);
});

test.each([
  ['book', 'chapters/01-żółć.md', ['author', 'author-gpt', 'editor']],
  ['book', 'reports/critic/01.md', ['critic']],
  ['book', 'sources/letter.md', ['fact-checker']],
  ['book', '.turnbot/facts.md', []],
  ['book', '.turnbot/decisions.md', []],
  ['software', 'src/app.ts', ['developer']],
  ['software', 'src/app.test.ts', ['developer', 'tester']],
  ['software', 'tests/app.py', ['developer', 'tester']],
  ['software', 'pkg/app_test.go', ['developer', 'tester']],
])('in the %s team, %s belongs to %j', (template, path, owners) => {
  const allowed = settingsOf(template).agents.filter(({ owns }) => !owns || picomatch.isMatch(path, owns));
  expect(allowed.map(({ name }) => name).sort()).toEqual(owners);
});
