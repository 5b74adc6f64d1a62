import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { checkQuotes, hasQuotations } from '../../../src/gates/quotes/check.ts';

const SOURCES = [
  {
    path: 'sources/letter.md',
    text: 'Dear Ada,\r\n\r\nWe left the harbour at dawn, and nobody\r\nwaved. The *old* [captain](a.md) didn’t speak of the well-known ex-\r\npedition.',
  },
  { path: 'sources/list.txt', text: 'Zażółć gęślą jaźń, powiedział do żony.'.normalize('NFD') },
  {
    path: 'facts.md',
    text: '- 2027-01-02, Ada: My father sold\n  the mill in 1952.\n- 2027-01-03, Ada: He never came back.',
  },
];
const WRONG = 'We left the harbour at dusk';

const files = (after: string, before = '') => [{ path: 'one.md', before, after }];
const check = (after: string, before = '') => checkQuotes(SOURCES, files(after, before));

const STYLES: ((words: string) => string)[] = [
  (words) => `He wrote: "${words}."`,
  (words) => `“${words},” he wrote.`,
  (words) => `Pisał: „${words}”.`,
  (words) => `Er schrieb „${words}“ dazu.`,
  (words) => `Il écrit « ${words} ».`,
  (words) => `Pisał »${words}«.`,
  (words) => `He wrote *"${words.replace(' ', '\n')}!"*`,
  (words) => `A 12" disc and a stray “ mark: "${words}"`,
  (words) => `> ${words.replace(' ', '\n> ')}.`,
  (words) => `> ${words.replace(' ', '\n')}.\n>\n> — Jan Nowak, in a letter to Ada`,
  (words) => `> ${words}. — Jan Nowak`,
  (words) => `> ${words} (Nowak 1950, p. 3).`,
  (words) => `> „${words}” – pisał.`,
];

describe('quotations', () => {
  it.each(STYLES.map((style) => [style('a b'), style] as const))('are checked in the form %j', (_, style) => {
    expect(check(style('we left the harbour at dawn'))).toEqual([]);
    expect(check(style(WRONG))).toMatchObject([{ line: 1, subject: WRONG.toLowerCase() }]);
  });

  it.each([
    '"and nobody waved. The old captain didn\'t speak"',
    '"speak of the well-known expedition"',
    '„zażółć gęślą jaźń, powiedział”',
    '"We left […] at dawn [...] nobody (…) speak ... of"',
    '"[W]e left [the port] at dawn[^1], and [nobody](b.md) waved"',
    '"My father sold the mill in 1952"',
    '“We left the harbour at dawn.\n\n“The old captain didn’t speak.”',
    '„We left the „harbour” at dawn”',
  ])('pass as %s', (text) => {
    expect(hasQuotations(files(text))).toBe(true);
    expect(check(text)).toEqual([]);
  });

  it.each([
    ['"We left the harbour at dusk, and nobody waved"', 'sources/letter.md:3: "We left the harbour at dawn, and'],
    ['"We left the harbour, and nobody waved"', 'sources/letter.md:3'],
    ['"We left the big harbour at dawn"', 'sources/letter.md:3'],
    ['"We left that harbour"', 'sources/letter.md:3'],
    ['"left the harbour at daw"', 'sources/letter.md:3'],
    ['"We left […] the old captain did speak"', 'sources/letter.md:4'],
    ['"My father sold the mill in 1953"', 'facts.md:1'],
    ['„Zazółć gęślą jaźń, powiedział”', 'sources/list.txt:1'],
    ['"nobody waved […] We left the harbour"', 'in this order'],
    ['"We left the harbour […] He never came back"', 'in this order'],
    ['"known expedition Zażółć gęślą"', 'not in the sources'],
    ['"Pigs can fly quite well"', 'nothing there is close'],
    ['“We left the harbour at dusk.\n\n“The old captain didn’t speak.”', 'sources/letter.md:3'],
  ])('fail as %s, with %s', (text, hint) => {
    expect(check(`Title\n\n${text}`)).toMatchObject([
      { gate: 'quotes', path: 'one.md', line: 3, message: expect.stringContaining(hint) },
    ]);
  });

  it('fail when there are no sources', () => {
    expect(checkQuotes([], files(`"${WRONG}"`))).toHaveLength(1);
  });

  it('show a long quotation and its source around the changed word', () => {
    const text = Array.from({ length: 500 }, (_, index) => `w${index}`).join(' ');
    const [finding] = checkQuotes([{ path: 's.md', text }], files(`> ${text.replace('w300', 'wrong')}`));
    expect(finding?.message).toMatch(/w299 wrong w301.*w299 w300 w301/);
    expect(finding?.message.length).toBeLessThan(1000);
    expect(finding?.subject.length).toBeLessThan(200);
  });

  it('pass exactly when one source has their parts in order', () => {
    const words = (minLength: number, maxLength: number) =>
      fc.array(fc.constantFrom('a', 'b', 'c'), { minLength, maxLength }).map((list) => list.join(' '));
    const parts = fc.array(words(1, 5), { minLength: 1, maxLength: 3 }).filter((list) => list.join(' ').length >= 7);
    const property = fc.property(fc.array(words(0, 30), { maxLength: 4 }), parts, (texts, quoted) => {
      const isThere = texts.some((text) => new RegExp(quoted.join('.+')).test(text));
      const sources = texts.map((text) => ({ path: 's.md', text }));
      expect(checkQuotes(sources, files(`"${quoted.join(' […] ')}"`))).toHaveLength(isThere ? 0 : 1);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('what is not a quotation', () => {
  it.each([
    'The "so-called experts" and "a third thing".',
    'A 12" disc was lying on top of the 7" one.',
    `---\ntitle: "${WRONG}"\n---\n`,
    `~~~\n"${WRONG}"\n> ${WRONG}\n~~~`,
    `\`"${WRONG}"\` [a](b "${WRONG}") <img\n alt="${WRONG}"> <!-- "${WRONG}" -->`,
    `> [!NOTE]\n> ${WRONG}`,
    `"${WRONG}".<!-- not a quote -->`,
    `<!-- not a quote -->\n"${WRONG}" and\n"${WRONG}"`,
    `<!-- Not a quotation -->\n\n> ${WRONG}\n>\n> ${WRONG}`,
    `> ${WRONG}. <!-- not a quote -->`,
    `> ${WRONG}. — Jan Nowak <!-- not a quote -->`,
    `> ${WRONG}.\n<!-- not a quote -->`,
  ])('%j', (text) => {
    expect(hasQuotations(files(text))).toBe(false);
    expect(check(text)).toEqual([]);
  });

  it('ends where the mark ends', () => {
    expect(check(`"${WRONG}" <!-- not a quote --> but\n"${WRONG}"`)).toMatchObject([{ line: 2 }]);
    expect(check(`> ${WRONG}\n<!-- not a quote -->\n\n"${WRONG}"`)).toMatchObject([{ line: 4 }]);
    expect(check(`<!-- not a quote -->\n"${WRONG}"\n\n"${WRONG}"`)).toMatchObject([{ line: 4 }]);
  });
});

describe('added text', () => {
  const before = 'He said: "pigs can fly\nquite well in\nthe spring."\n';

  it('leaves an old quotation alone when it is rewrapped, restyled or saved with CRLF', () => {
    expect(hasQuotations(files('Then he\r\nsaid: „Pigs can\r\nfly quite well in the spring”.\r\n', before))).toBe(
      false,
    );
  });

  it('checks an old quotation as a whole when one word of it changes', () => {
    expect(check(before.replace('quite', 'very'), before)).toMatchObject([
      { line: 1, subject: 'pigs can fly very well in the spring' },
    ]);
  });

  it('checks old words that are newly put in quotation marks', () => {
    expect(check(`"${WRONG}"`, WRONG)).toHaveLength(1);
  });
});
