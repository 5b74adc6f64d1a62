import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { typedName } from '../../src/rules/names.ts';
import { checkArguments } from '../../src/verbs/invoke.ts';
import { legsOf } from '../../src/verbs/legs.ts';
import { parse } from '../../src/verbs/parse.ts';
import { verbs } from '../../src/verbs/registry.ts';
import { type Words, wordsOfArgv, wordsOfLine } from '../../src/verbs/words.ts';

const SEED = 20270104;
const AGENTS = ['author', 'author-gpt', 'critic', 'tłumacz'];

/** The verb and its arguments, or the refusal's words. */
function understand(words: Words, channel?: string): Record<string, unknown> | string {
  const namesAgent = (word: string): boolean => word.startsWith('#') || typedName(AGENTS, word, 'book') !== undefined;
  const typed = parse(words, { verbs, prefix: '/turn', namesAgent: channel ? namesAgent : undefined });
  const parsed = typed.kind === 'refused' ? typed : checkArguments(typed, '/turn', channel);
  if (parsed.kind === 'parsed') return { verb: parsed.verb.name, ...parsed.given };
  return parsed.why === 'other' ? parsed.message : parsed.why;
}

const chat = (line: string, channel?: string): ReturnType<typeof understand> => understand(wordsOfLine(line), channel);
const shell = (...argv: string[]): ReturnType<typeof understand> => understand(wordsOfArgv(argv));

describe('a phone keyboard', () => {
  test.each([
    'assign --first critic Read it',
    'Assign —first critic Read it',
    'ASSIGN: –First critic “Read it”',
    'assign critic „Read it” —first',
    'assign\u00a0‘critic’  --first=yes «Read it»',
  ])('%s', (line) => {
    expect(chat(line)).toEqual({ verb: 'assign', first: true, agent: 'critic', text: 'Read it' });
  });

  test.each([
    'Tłumacz',
    '@tłumacz',
    'tlumacz:',
    '“TLUMACZ”,',
    '#book-tłumacz',
    '#book-tlumacz-9f3a',
    '#tlumacz',
    'tłumacz?',
  ])('%s names the tłumacz', (typed) => {
    expect(typedName(AGENTS, typed, 'Book')).toBe('tłumacz');
  });

  test('a name that could be two agents, or only resembles a channel, is none', () => {
    expect(typedName(['żona', 'zóna'], 'zona', 'book')).toBeUndefined();
    expect(typedName(['żona', 'zona'], '#book-żona', 'book')).toBe('żona');
    expect(typedName(AGENTS, 'author-book-gpt', 'book')).toBeUndefined();
    expect(typedName(AGENTS, '#my-ksiazka-critic', 'My Książka')).toBe('critic');
  });

  test.each(['cancel 42', 'cancel #42', 'Cancel order 42.', 'cancel Order #42', 'cancel --order=#42'])('%s', (line) => {
    expect(chat(line)).toEqual({ verb: 'cancel', order: 42 });
  });

  test.each([
    'relay --rounds 3 author,critic,tlumacz Read it, twice',
    'relay author, critic, tlumacz —rounds 3 Read it, twice',
    'relay author , critic ,tlumacz “Read it, twice” --rounds 3',
    'relay “author critic tlumacz” --rounds=3 Read it, twice',
  ])('%s', (line) => {
    const { agents, text, rounds } = Object(chat(line));
    expect(rounds).toBe(3);
    expect(legsOf(agents, text)).toEqual(
      ['author', 'critic', 'tlumacz'].map((agent) => ({ agent, text: 'Read it, twice' })),
    );
  });
});

test("in an agent's channel the agent is that one, unless the first word names another", () => {
  expect(chat('assign Read it', 'critic')).toMatchObject({ agent: 'critic', text: 'Read it' });
  expect(chat('assign #42 was wrong', 'critic')).toMatchObject({ agent: 'critic', text: '#42 was wrong' });
  expect(chat('assign # Plan\nRead it', 'critic')).toMatchObject({ agent: 'critic', text: '# Plan\nRead it' });
  expect(chat('assign @Author: Write', 'critic')).toMatchObject({ agent: '@Author:', text: 'Write' });
  expect(chat('agent budget 20', 'critic')).toMatchObject({ agent: 'critic', signals: 20 });
  expect(chat('wake', 'critic')).toEqual({ verb: 'wake', agent: 'critic' });
});

describe("users' text stays their text", () => {
  test.each([
    'Line one\n\n  - indented  twice\n--first',
    '- a list',
    '-5 degrees',
    '— Dzień dobry — powiedział.',
    '—text like this',
    '-- he said',
    '"Quoted" and then more',
    '“Quoted”,',
    '"--first" is an option',
    '"Quoted" --first and more',
    "'Tis a pity",
    'Try it with --first',
  ])('in chat: %j', (text) => {
    expect(chat(`assign critic ${text}`)).toEqual({ verb: 'assign', agent: 'critic', text });
  });

  test.each([
    '--next is broken',
    '--next=x is broken',
    '--colour=red is no option',
    '-5 degrees',
    '"Quoted"',
    ' One\n two ',
    '—',
  ])('from a shell: %j', (summary) => {
    expect(shell('done', summary)).toEqual({ verb: 'done', summary });
  });

  test('quotes or -- shield a text that looks like an option', () => {
    expect(chat('assign critic "--first"')).toEqual({ verb: 'assign', agent: 'critic', text: '--first' });
    expect(chat('assign critic -- --first is odd')).toMatchObject({ text: '--first is odd' });
    expect(shell('done', '--', '--next')).toEqual({ verb: 'done', summary: '--next' });
  });

  test('any text that begins with a letter arrives whole', () => {
    const property = fc.property(fc.string({ unit: 'binary' }), (middle) => {
      const text = `A${middle}.`;
      expect(chat(`mail critic ${text}`)).toMatchObject({ text });
      expect(shell('mail', 'critic', text)).toMatchObject({ text });
    });
    fc.assert(property, { seed: SEED });
  });
});

test("a shell's options may stand before, between or after its words", () => {
  const done = { verb: 'done', summary: 'Typos fixed', next: 'critic', order: 7 };
  expect(shell('done', 'Typos fixed', '--next', 'critic', '--order=7')).toEqual(done);
  expect(shell('done', '--order', '7', 'Typos', '--next=critic', 'fixed')).toEqual(done);
  expect(shell('assign', '--agent', 'critic', 'Read it')).toEqual({ verb: 'assign', agent: 'critic', text: 'Read it' });
});

test.each([
  ['asign critic Read', /Did you mean assign\?/],
  ['assign --frist critic Read', /^There is no option --frist\..*Type: \/turn assign/],
  ['assign --first=perhaps critic Read', /^--first takes no value/],
  ['done --next --rework Weak', /^--next needs a value/],
  ['assign critic', /^The text is missing/],
  ['cancel soon', /give an order number/],
  ['pause now', /^I did not expect "now"/],
])('%s is refused with what to type', (line, refusal) => {
  expect(chat(line)).toMatch(refusal);
});

test('the parser never throws', () => {
  const marks = [
    '--',
    '—',
    '--first',
    '--order',
    '--next=',
    '--rounds',
    '"',
    '“',
    '”',
    "'",
    ',',
    '#',
    'order',
    '42',
    'critic',
    '',
    '\n',
    '__proto__',
    '--constructor',
  ];
  const word = fc.oneof(fc.constantFrom(...marks), fc.string({ unit: 'binary', maxLength: 5 }));
  const verb = fc.oneof(fc.constantFrom(...verbs.map(({ name }) => name)), word);
  const property = fc.property(verb, fc.array(word), (first, rest) => {
    const argv = [...first.split(' '), ...rest];
    for (const understood of [shell(...argv), chat(argv.join(' ')), chat(`${first} ${rest.join('')}`, 'critic')]) {
      if (typeof understood === 'string') expect(understood).toMatch(/\/turn /);
      else expect(understood).toHaveProperty('verb');
    }
  });
  fc.assert(property, { seed: SEED, numRuns: 1000 });
});
