import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { configPath, type HostConfig, readConfig } from '../../src/host/config.ts';
import { parseTurn } from '../../src/record/documents.ts';
import { RecordError } from '../../src/record/layout.ts';
import { parseSettings } from '../../src/record/settings.ts';
import type { Settings } from '../../src/rules/settings.ts';
import { scratch } from '../support/scratch.ts';

const HEAD = 'format: 1\nname: book\n';
const TEAM = `${HEAD}coordinator: tłumacz-ź\nstall:\n  pickUp: 2m\n  silence: off\n`;
const AGENT = '---\nrunner: claude\nowns: [rozdziały/ch-*.md]\n---\nTranslate.\n';
const CONFIG = 'runners:\n  my-script:\n    command: [prog, --retries, 0.10, true]\n';

function read(team: string, agent = '', name = 'critic'): Settings {
  return parseSettings(
    new Map([
      ['.turnbot/team.yaml', team],
      [`.turnbot/agents/${name}.md`, agent],
    ]),
  );
}

function configOf(text: string): HostConfig {
  const home = scratch();
  writeFileSync(configPath(home), text);
  return readConfig(home);
}

function mistakeOf(reading: () => unknown): string {
  try {
    reading();
  } catch (error) {
    if (error instanceof RecordError) return error.message;
    throw error;
  }
  return 'no mistake';
}

const SAVED: Record<string, (text: string) => string> = {
  'as it is': (text) => text,
  'with CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'with CR': (text) => text.replaceAll('\n', '\r'),
  'with a BOM': (text) => `\uFEFF${text}`,
  'with blank lines': (text) => `\n${text.replaceAll('\n', '\n\n')}`,
  'with trailing spaces': (text) => text.replaceAll('\n', ' \t\n'),
  'with no final newline': (text) => text.trimEnd(),
  'with no-break spaces': (text) => text.replaceAll(' ', '\u00a0'),
  'with names in capitals': (text) =>
    text.replace(/tłumacz-ź|claude|my-script|off|none/g, (name) => name.toUpperCase()),
  'with decomposed names': (text) => text.normalize('NFD'),
};

test.each(Object.entries(SAVED))('every file reads the same %s', (_, save) => {
  const name = save('tłumacz-ź').replace('\uFEFF', '').trim();
  expect(read(save(TEAM), save(AGENT), name)).toMatchObject({
    name: 'book',
    coordinator: 'tłumacz-ź',
    agents: [
      {
        name: 'tłumacz-ź',
        runner: 'claude',
        owns: ['rozdziały/ch-*.md'],
        instruction: 'Translate.',
        pickUpMs: 120_000,
        silenceMs: Number.POSITIVE_INFINITY,
      },
    ],
  });
  expect(configOf(save(CONFIG)).runners).toEqual({
    'my-script': { command: ['prog', '--retries', '0.10', 'true'], reads: [], mcp: {} },
  });
  expect(parseTurn(save('tłumacz-ź 42\n'), ['tłumacz-ź'])).toEqual({ kind: 'agent', agent: 'tłumacz-ź', order: 42 });
  expect(parseTurn(save('none\n'), [])).toEqual({ kind: 'none' });
});

test('digits stay as they were written, and numbers may stand in quotes', () => {
  const settings = read('format: "1"\nname: 007\nowners: [123456789012345678]\nbudget: "5"\ndailyCap: { usd: 5.50 }');
  expect(settings).toMatchObject({
    name: '007',
    owners: ['123456789012345678'],
    dailyCap: { usd: 5.5 },
    agents: [{ budget: 5 }],
  });
});

describe('a mistake names the file, the line and the cause', () => {
  test.each([
    ['budgte: 5', 'line 3: budgte: there is no such setting. Did you mean budget?'],
    ['stall:\n  pickup: 2m', 'line 4: stall.pickup: there is no such setting. Did you mean pickUp?'],
    ['budget: many', 'line 3: budget: give a number'],
    ['budget: 1.5', 'line 3: budget: give a whole number'],
    ['budget: -1', 'line 3: budget: give at least 0'],
    ['checkEvery: 15', 'line 3: checkEvery: give a time with its unit, such as 30s, 2m or 1h'],
    ['checkEvery: 1ms', 'line 3: checkEvery: give at least 100ms'],
    ['checkEvery: 99999999999d', 'line 3: checkEvery: give at most 24d'],
    ['name: other', 'line 3: this setting is given twice'],
    ['coordinator: boss', 'line 3: coordinator: the team has no agent "boss"'],
    ['owners: U1, U2', 'line 3: owners: write a list in brackets, as in [a, b]'],
    ['humans: [“Ada”]', 'line 3: humans: use straight quotes, as in "chapters/**"'],
    ['humans: [""]', 'line 3: humans: it cannot be empty'],
    ['timeZone: Warsaw', 'line 3: timeZone: give a zone such as Europe/Warsaw'],
    ['notifyWhenDone: maybe', 'line 3: notifyWhenDone: give true or false'],
    ['gates:\n  names:\n    in: [a]', 'line 4: gates.names.list: this setting is required'],
    ['gates:\n  names:\n    in: ["a", **/*.md]', 'line 5: a pattern that begins with * needs quotes, as in "**/*.md"'],
    ['stall:\n\tpickUp: 2m', 'line 4: indent with spaces, not tabs'],
    ['stall: 2m', 'line 3: stall: give settings as "key: value", with a space after the colon'],
    ['<<<<<<< HEAD\nbudget: 5', 'line 3: it holds conflict markers'],
    ['---\nbudget: 5', 'line 3: remove this --- line'],
    ['```', 'line 3: remove the lines with ```'],
    ['humans: [Micha\uFFFD]', 'line 3: it is not saved as UTF-8'],
    ['__proto__: { budget: 99 }', 'line 3: __proto__: there is no such setting.'],
  ])('in team.yaml: %j', (more, mistake) => {
    expect(mistakeOf(() => read(HEAD + more))).toBe(`.turnbot/team.yaml, ${mistake}`);
  });

  test.each([
    ['\n---\nrunner: claude\nown: [a]\n---\n', 'line 4: own: there is no such setting. Did you mean owns?'],
    ['---\nrunner: claude\n', 'line 1: the front matter has no closing --- line'],
    ['# Critic\n---\nowns: [a]\n---\n', 'line 3: settings must stand between two --- lines, at the top of the file'],
    ['Read.\n<<<<<<< HEAD\n', 'line 2: it holds conflict markers'],
    [Buffer.from(AGENT, 'utf16le').toString(), 'line 1: it is not saved as UTF-8'],
  ])("in an agent's file: %#", (file, mistake) => {
    expect(mistakeOf(() => read(HEAD, file))).toBe(`.turnbot/agents/critic.md, ${mistake}`);
  });

  test.each([
    ['', '.turnbot/TURN is empty'],
    ['\ncritic 1\ncritic 2\n', '.turnbot/TURN, line 3: it must have one line only'],
    ['<<<<<<< HEAD\ncritic 1\n', '.turnbot/TURN, line 1: it holds conflict markers'],
    ['editor 1', '.turnbot/TURN, line 1: the team has no agent "editor"'],
    [`critic${' '.repeat(1e6)}x`, '.turnbot/TURN must have one short line only'],
  ])('in TURN: %#', (file, reason) => {
    expect(parseTurn(file, ['critic'])).toEqual({ kind: 'broken', reason });
  });

  test('in config.yaml', () => {
    expect(() => configOf(`${CONFIG}  My-Script: { acp: [b] }`)).toThrow(/line 4: runners.My-Script: another runner/);
    expect(() => configOf('runners:\n  a: { comand: [b] }')).toThrow(/line 2: .* Did you mean command\?/);
    expect(() => configOf('runners:\n  a: { command: node b }')).toThrow(/line 2: runners.a.command: give a list/);
  });

  test('a newer format is told before anything that it may have added', () => {
    expect(mistakeOf(() => read('format: 3\nname: book\nlanes: 3'))).toMatch(/line 1: .*Upgrade turnbot/);
  });
});

describe('pushed settings', () => {
  const bomb = Array.from({ length: 30 }, (_, at) => `a${at + 1}: &a${at + 1} ["", *a${at}, *a${at}, *a${at}]`);
  test.each(
    Object.entries({
      'an alias bomb': `${HEAD}a0: &a0 x\n${bomb.join('\n')}`,
      'an alias of itself': `${HEAD}humans: &a ["", *a]`,
      'deep brackets': `${HEAD}humans: ${'['.repeat(30_000)}`,
      'deep lists': `${HEAD}humans:\n${'- '.repeat(15_000)}`,
      'a huge file': `${HEAD}${'a: b\n'.repeat(1e6)}`,
      'a map for a format': 'format: { toString: 1, valueOf: 1 }\nname: book',
      'a tag': `${HEAD}!!merge <<: 5`,
      'a list for a key': `${HEAD}? [a]\n: b`,
      'an older YAML': `%YAML 1.1\n---\n${HEAD}<<: 5`,
    }),
  )('%s is a mistake like any other', (_, team) => {
    expect(mistakeOf(() => read(team))).toMatch(/^\.turnbot\/team\.yaml.{5,120}$/);
  });

  test("any value anywhere gives settings or a mistake in the product's own words", () => {
    const keys = [
      'format',
      'name',
      'humans',
      'budget',
      'stall',
      'checkEvery',
      'timeZone',
      'quietHours',
      'dailyCap',
      'gates',
      'notifyWhenDone',
      'owns',
      'emoji',
      'web',
      'constructor',
    ];
    const inner = fc.constantFrom('pickUp', 'usd', 'tokens', 'names', 'quotes', 'list', 'in', 'timeout', 'toString');
    const value = fc.oneof(
      fc.anything({ key: inner, maxDepth: 2 }).map((any) => JSON.stringify(any)),
      fc.string({ unit: fc.constantFrom(...'[]{}:,-?*&!|>%@`"\'#\\\n \ta1.~') }),
    );
    const property = fc.property(fc.constantFrom(...keys), value, (key, written) => {
      const line = `${key}: ${written}\n`;
      const team = HEAD.replace(new RegExp(`${key}: .*\n`), '') + line;
      for (const reading of [() => read(team), () => read(HEAD, `---\n${line}---\n`)]) {
        expect(mistakeOf(reading)).not.toMatch(/Invalid|expected|Too (big|small)/);
      }
    });
    fc.assert(property, { seed: 20270104, numRuns: 300 });
  });
});
