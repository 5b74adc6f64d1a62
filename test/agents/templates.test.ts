import { readdirSync, readFileSync } from 'node:fs';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { toolVerbs } from '../../src/mcp/tools.ts';
import { NOTE_FILES, ORDERS_FOLDER, SETTINGS_PATHS } from '../../src/record/layout.ts';
import { parseSettings } from '../../src/record/settings.ts';
import { verbs } from '../../src/verbs/registry.ts';

const TEMPLATES = readdirSync('agents');
const TOOLS = new Map(toolVerbs(verbs).map(({ name, args }) => [name, Object.keys(args.shape)]));
const LANGUAGE_CODES = ['pl', 'de'];

function settingsOf(template: string) {
  const files = readdirSync(`agents/${template}`).map((file): [string, string] => [
    file === 'team.yaml' ? '.turnbot/team.yaml' : `.turnbot/agents/${file}`,
    readFileSync(`agents/${template}/${file}`, 'utf8'),
  ]);
  return parseSettings(new Map(files));
}

test.each(TEMPLATES)('the %s team is valid, and each agent has its own emoji', (template) => {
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

test.each(TEMPLATES)('the %s team speaks only of tools, arguments, agents and records that exist', (template) => {
  const { agents, gates } = settingsOf(template);
  const words = [...TOOLS].flat(2).concat(
    agents.map(({ name }) => name),
    LANGUAGE_CODES,
  );
  const records = [...Object.values(NOTE_FILES), ORDERS_FOLDER, ...SETTINGS_PATHS];
  for (const { name, instruction } of agents) {
    const text = instruction.replace(/\s+/g, ' ');
    for (const [, code] of text.matchAll(/`([^`]+)`/g)) {
      const [first, second] = code.split(' ');
      expect(second && (TOOLS.has(first) || first === 'turnbot'), `${name}: ${code} is a command line`).toBeFalsy();
      if (first === '/turn') expect(verbs.map((verb) => verb.name)).toContain(second);
      if (/^[a-z,-]+$/.test(code)) expect(words, name).toEqual(expect.arrayContaining(code.split(',')));
      if (code.startsWith('.turnbot/')) expect(records, name).toContain(code.replace(/\/$/, ''));
      if (code.startsWith('facts/')) expect(code, name).toBe(gates.names?.list);
    }
    for (const [, tool, argument] of text.matchAll(/`(\w+)` with `([\w-]+)`/g)) {
      expect(TOOLS.get(tool), `${name}: ${tool}`).toContain(argument);
    }
    for (const [, argument, tool] of text.matchAll(/he `([\w-]+)` of `(\w+)`/g)) {
      expect(TOOLS.get(tool), `${name}: ${tool}`).toContain(argument);
    }
  }
});
