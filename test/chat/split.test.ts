import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cutToFit, splitCard } from '../../src/chat/split.ts';
import { type Card, note, plainText, strong } from '../../src/views/card.ts';

const buttons = [{ label: 'Wake', action: 'wake' }];
const files = [{ name: 'a.txt', bytes: new Uint8Array([1]) }];
const bodies = (body: string, maxChars: number) => splitCard({ lines: [], body }, maxChars).map(plainText);

test('a card that fits stays as it is', () => {
  const card = { ...note('12345'), body: '6789', buttons };
  expect(splitCard(card, 10)).toEqual([card]);
});

test('long text is split between paragraphs, with buttons and files on the last part', () => {
  const [first, second] = ['a '.repeat(30).trim(), `${'b '.repeat(10)}b\n${'c '.repeat(20)}c`];
  expect(splitCard({ ...note('Done'), body: `${first}\n\n${second}`, buttons, files }, 100)).toEqual([
    { lines: [['Done']], body: first },
    { lines: [], body: second, buttons, files },
  ]);
});

test('a code block that is split is closed and opened again in its language', () => {
  const line = `${'x'.repeat(29)}\n`;
  expect(bodies(`\`\`\`ts\n${line.repeat(5)}\`\`\`\nafter`, 100)).toEqual([
    `\`\`\`ts\n${line.repeat(3)}\`\`\``,
    `\`\`\`ts\n${line.repeat(2)}\`\`\`\nafter`,
  ]);
});

test('a code block that begins late moves to the next part whole', () => {
  const block = `~~~\n${'code\n'.repeat(10)}~~~`;
  expect(bodies(`${'a'.repeat(70)}\n${block}`, 100)).toEqual(['a'.repeat(70), block]);
});

test('a line that is too long keeps its formatting and stays literal', () => {
  expect(splitCard({ lines: [['*a* ', strong('b'.repeat(150))]] }, 100)).toEqual([
    { lines: [['*a* ', strong('b'.repeat(96))]] },
    { lines: [[strong('b'.repeat(54))]] },
  ]);
});

test('text that needs more than three parts is attached whole after a first part', () => {
  const body = 'żółć\n'.repeat(200);
  const [first, last, ...more] = splitCard({ lines: [], body, buttons, files }, 100);
  expect(first?.body).toMatch(/^żółć\n/);
  expect(last).toMatchObject({ buttons, files: [{ name: 'message.md' }, ...files] });
  expect(new TextDecoder().decode(last?.files?.[0]?.bytes)).toBe(body);
  expect(more).toEqual([]);
});

test('whatever the text, each part fits, no character is torn and no letter is lost', () => {
  const piece = fc.constantFrom('a', 'bcd'.repeat(9), '😀'.repeat(9), ' ', '\n', '\r\n', '\n```\n', '\n~~~~\n', '`');
  const text = fc.array(piece, { maxLength: 30, size: 'max' }).map((pieces) => pieces.join(''));
  const letters = (cards: Card[]) => cards.map((card) => plainText(card).replace(/[\s`~]/g, '')).join('');
  const property = fc.property(fc.array(text, { maxLength: 2 }), text, (lines, body) => {
    const card = { ...note(...lines), body };
    const parts = splitCard(card, 150);
    for (const part of [...parts, cutToFit(card, 150)]) {
      expect(plainText(part).length).toBeLessThanOrEqual(150);
      expect(plainText(part)).not.toMatch(/\p{Surrogate}/u);
    }
    expect(parts.length).toBeLessThanOrEqual(3);
    if (!parts.at(-1)?.files) expect(letters(parts)).toBe(letters([card]));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
