import { readdirSync, readFileSync } from 'node:fs';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { parse } from 'yaml';

function agentsOf(template: string) {
  const files = readdirSync(`agents/${template}`).filter((file) => file.endsWith('.md'));
  return files.map((file) => {
    const [, frontMatter] = readFileSync(`agents/${template}/${file}`, 'utf8').split(/^---\n/m);
    return { name: file.replace(/\.md$/, ''), ...parse(frontMatter) };
  });
}

test.each(['book', 'software', 'blank'])(
  'the %s team has its coordinator, and each agent its own emoji',
  (template) => {
    const agents = agentsOf(template);
    const team = parse(readFileSync(`agents/${template}/team.yaml`, 'utf8'));
    expect(agents.map(({ name }) => name)).toContain(team.coordinator);
    expect(new Set(agents.map(({ emoji }) => emoji)).size).toBe(agents.length);
    for (const { emoji } of agents) expect(emoji).toMatch(/^\p{Emoji_Presentation}$/u);
  },
);

test.each([
  ['book', 'chapters/01-żółć.md', ['author', 'author-gpt', 'editor']],
  ['book', 'reports/critic/01.md', ['critic']],
  ['book', 'sources/letter.md', ['fact-checker']],
  ['book', 'facts/facts.md', []],
  ['book', 'facts/decisions.md', []],
  ['software', 'src/app.ts', ['developer']],
  ['software', 'src/app.test.ts', ['developer', 'tester']],
  ['software', 'tests/app.py', ['developer', 'tester']],
  ['software', 'pkg/app_test.go', ['developer', 'tester']],
])('in the %s team, %s belongs to %j', (template, path, owners) => {
  const allowed = agentsOf(template).filter(({ owns }) => !owns || picomatch.isMatch(path, owns));
  expect(allowed.map(({ name }) => name).sort()).toEqual(owners);
});
