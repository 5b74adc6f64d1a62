import { expect, test } from 'vitest';
import { timelinePng } from '../../../src/views/timeline/png.ts';
import { type Timeline, timelineSvg } from '../../../src/views/timeline/svg.ts';

const HOUR_MS = 3_600_000;
const from = Date.parse('2027-01-04T22:00+01:00');
const night: Timeline = { agents: ['critic'], from, to: from + 8 * HOUR_MS, timeZone: 'Europe/Warsaw', spans: [] };

const texts = (input: Timeline) => [...timelineSvg(input).matchAll(/>([^<]+)<\/text>/g)].map(([, text]) => text);
const labels = (input: Timeline) => {
  const all = texts(input);
  return all.slice(all.indexOf('stalled') + 1, all.indexOf('critic')).join(', ');
};

test.each([
  [1 / 6, '22:00, 22:02, 22:04, 22:06, 22:08, 22:10'],
  [8, '22:00, 00:00, 02:00, 04:00, 06:00'],
  [168, 'Tue, Wed, Thu, Fri, Sat, Sun, Mon'],
])("a period of %d hours is labelled on the team's clock", (hours, expected) => {
  expect(labels({ ...night, to: from + hours * HOUR_MS })).toBe(expected);
});

test('the hour that the clocks repeat appears twice', () => {
  const start = Date.parse('2027-10-31T01:00+02:00');
  expect(labels({ ...night, from: start, to: start + 4 * HOUR_MS })).toBe('01:00, 02:00, 02:00, 03:00, 04:00');
});

test('only work inside the period is drawn and added up', () => {
  const spans: Timeline['spans'] = [
    { agent: 'critic', kind: 'working', from: from - HOUR_MS, to: from + 1.5 * HOUR_MS, order: 42 },
    { agent: 'critic', kind: 'working', from: from - 3 * HOUR_MS, to: from - 2 * HOUR_MS, order: 41 },
    { agent: 'critic', kind: 'stalled', from: from + 2 * HOUR_MS, to: from + 3 * HOUR_MS },
  ];
  expect(texts({ ...night, spans })).toEqual(expect.arrayContaining(['1 h 30 min', '42']));
  expect(texts({ ...night, spans })).not.toContain('41');
});

test('a name stays text, and a period of no length still gives a picture', async () => {
  const input = { ...night, to: from, agents: ['</text><image/>&\u0000\ud800\uffff'] };
  expect(timelineSvg(input)).not.toMatch(/<image|NaN/);
  expect(Buffer.from(await timelinePng(input, 'assets')).toString('latin1', 1, 4)).toBe('PNG');
});

test('Polish, Greek and Cyrillic letters each have a shape of their own', async () => {
  const lettersAndOneMissing = ['ł', 'ż', 'λ', 'ж', '書'];
  const pictures = lettersAndOneMissing.map((name) => timelinePng({ ...night, agents: [name] }, 'assets'));
  expect(new Set((await Promise.all(pictures)).map((png) => Buffer.from(png).toString('base64'))).size).toBe(5);
});

test('a large team gets a lane each, and the axis again after every ten', () => {
  const agents = Array.from({ length: 50 }, (_, index) => `agent-${index}`);
  const all = texts({ ...night, agents });
  expect(all.filter((text) => text.startsWith('agent-'))).toEqual(agents);
  expect(all.filter((text) => text === '02:00')).toHaveLength(6);
});
