import { describe, expect, it } from 'vitest';
import { checkNames } from '../../../src/gates/names/check.ts';

const NAMES = [
  'Jan Wiśniewski',
  'Anna Nowak',
  'Kraków',
  'Łódź',
  'Poznań',
  'Mary Thompson',
  'Marek',
  'Warszawa',
  'Baker',
];
const LIST = NAMES.join('\n');

function check(after: string, { before = '', list = LIST } = {}) {
  return checkNames({ path: 'facts/names.md', text: list }, [{ path: 'one.md', before, after }]);
}
const subjects = (...args: Parameters<typeof check>) => check(...args).map((finding) => finding.subject);

describe('near misses', () => {
  it('gives the file, the line and the listed spelling', () => {
    expect(check('# One\n\nThen Wisniewski left.\n')).toEqual([
      {
        gate: 'names',
        path: 'one.md',
        line: 3,
        subject: 'wisniewski',
        message: 'Found "Wisniewski", expected "Wiśniewski" as in facts/names.md: the diacritics differ.',
      },
    ]);
  });

  it.each([
    ['Wisniewskiego', 'Wiśniewskiego'],
    ['WISNIEWSKI', 'Wiśniewski'],
    ['Wiśnieswki', 'Wiśniewski'],
    ['Wiśniewsik', 'Wiśniewski'],
    ['Wiśniewki', 'Wiśniewski'],
    ['Wiśniewsk', 'Wiśniewski'],
    ['Wiśnniewskim', 'Wiśniewskim'],
    ['Wiśniewskii', 'Wiśniewski'],
    ['Wisniewksi', 'Wiśniewski'],
    ['Jan Wiśniowski', 'Wiśniewski'],
    ['Krakow', 'Kraków'],
    ['Lodz', 'Łódź'],
    ['Lodzi', 'Łodzi'],
    ['Poznan', 'Poznań'],
    ['Warszwie', 'Warszawie'],
    ['Thomspon’s', 'Thompson'],
    ['_Thomson_', 'Thompson'],
    ['Ana Nowak', 'Anna'],
    ['Nwoak-Curie', 'Nowak'],
  ])('takes %s for %s', (wrong, right) => {
    expect(check(`${wrong} came.`)).toMatchObject([{ message: expect.stringContaining(`expected "${right}"`) }]);
  });

  it.each([
    'Z Wiśniewskim, Wiśniewskiego, Wiśniewskiemu, Wiśniewscy, Wiśniewskich, o Wiśniewskiej i z Wiśniewską.',
    'W Krakowie, do Krakowa, w Łodzi, z Łodzią, w Poznaniu, w Warszawie, z Markiem, o Marku, Annie i Nowakach.',
    "It was Thompson's, and Thompson’s, and the Thompsons'.",
    '# WIŚNIEWSKI W ŁODZI',
    `Then ${'Wiśniewski'.normalize('NFD')} left.`,
    'Marry me. Bake it. She met Anne, Marc, Jane and Wiśniowski.',
  ])('accepts: %s', (text) => {
    expect(check(text)).toEqual([]);
  });

  it('accepts listed names that look alike, and other forms', () => {
    const list = 'Thompson\nThomson\nKraków (Krakow)\nŁódź, Lodz\nPoznań | Poznan';
    expect(check('To Thomson and Thompson in Krakow, Lodz and Poznan.', { list })).toEqual([]);
  });

  it('takes a word that opens a sentence for an ordinary one if the text has it in lower case', () => {
    expect(subjects('Laska spadła.', { list: 'Łaska' })).toEqual(['laska']);
    expect(subjects('Laska spadła. To była laska dziadka.', { list: 'Łaska' })).toEqual([]);
  });

  it('reads only prose', () => {
    const text = [
      '---\ntitle: Wisniewski\n---',
      '```\nWisniewski\n\nWisniewski\n```',
      '    Wisniewski',
      '`Wisniewski` [a](Wisniewski) <img alt="a > Wisniewski"> <!-- Wisniewski --> https://a.example/Wisniewski',
      '[@Wisniewski] [^Wisniewski] Wisniewski.jpg',
      '[b]: Wisniewski',
      '- item\n\n    By [Krakow](a).',
    ].join('\n\n');
    expect(check(text)).toMatchObject([{ subject: 'krakow', line: 21 }]);
  });
});

describe('the list', () => {
  const text = 'To Wisniewski in Krakow, says Chaptre Thomspon.';
  const savedAs = {
    'CRLF and a BOM': `\uFEFF${NAMES.join('\r\n')}\r\n`,
    capitals: LIST.toUpperCase(),
    'lower case': LIST.toLowerCase(),
    'decomposed letters': LIST.normalize('NFD'),
    'blank lines and trailing spaces': `\n${NAMES.join('  \n\n')}\t`,
    'headings and bullets': `\uFEFF# Chapter\n\nChapter\n===\n${NAMES.map((name) => `- **${name}**`).join('\n')}`,
    'numbers and notes': NAMES.map((name, index) => `${index}. ${name} — see Chapter 2`).join('\n'),
  };
  it.each(Object.entries(savedAs))('gives the same findings with %s', (_, list) => {
    expect(subjects(text, { list })).toEqual(['wisniewski', 'krakow', 'thomspon']);
    expect(check(text, { list })).toEqual(check(text));
  });
});

describe('added text', () => {
  const before = 'In the spring Wisniewski went\nto the coast.\n';

  it('leaves an old slip alone when its paragraph is rewrapped, edited or saved with CRLF', () => {
    expect(check('New.\r\n\r\nIn the autumn\r\nWisniewski drove to the coast.\r\n', { before })).toEqual([]);
  });

  it('reports the new copy of an old slip', () => {
    expect(check(`Later Wisniewski slept.\n\n${before}`, { before })).toMatchObject([{ line: 1 }]);
    expect(check(`${before}\nLater Wisniewski slept.`, { before })).toMatchObject([{ line: 4 }]);
  });

  it('leaves text alone that moved to another file', () => {
    const files = [
      { path: 'one.md', before, after: '' },
      { path: 'two.md', before: '', after: before },
    ];
    expect(checkNames({ path: 'names.md', text: LIST }, files)).toEqual([]);
  });
});
