import { expect, test } from 'vitest';
import { nextRun } from '../../src/rules/cron.ts';

const WARSAW = 'Europe/Warsaw';
const MINUTE_MS = 60_000;
const next = (cron: string, zone: string, after: string | number) =>
  nextRun({ kind: 'repeat', cron }, zone, new Date(after).getTime());

test.each([
  ['30 2 * * *', WARSAW, ['2027-03-27T02:30+01:00', '2027-03-28T03:30+02:00', '2027-03-29T02:30+02:00']],
  ['30 2 * * *', WARSAW, ['2027-10-30T02:30+02:00', '2027-10-31T02:30+02:00', '2027-11-01T02:30+01:00']],
  ['0 0 * * *', 'America/Santiago', ['2027-09-04T00:00-04:00', '2027-09-05T01:00-03:00', '2027-09-06T00:00-03:00']],
  ['15 2 * * *', 'Australia/Lord_Howe', ['2027-10-02T02:15+10:30', '2027-10-03T02:45+11:00', '2027-10-04T02:15+11:00']],
])('%s in %s runs once a day across a clock change, whenever it is asked: %j', (cron, zone, moments) => {
  const runs = moments.map(Date.parse);
  for (let after = runs[1] - 180 * MINUTE_MS; after < runs[1] + 180 * MINUTE_MS; after += 10 * MINUTE_MS) {
    expect(next(cron, zone, after), new Date(after).toISOString()).toBe(runs.find((run) => run > after));
  }
  expect(next(cron, zone, runs[0])).toBe(runs[1]);
  expect(next(cron, zone, runs[1] - 1)).toBe(runs[1]);
});

test.each(['2027-03-27T22:15Z', '2027-10-30T22:15Z'])('an hourly run stays an hour apart from %s on', (start) => {
  for (let hour = 0; hour < 6; hour++) {
    const after = Date.parse(start) + hour * 60 * MINUTE_MS;
    expect(next('15 * * * *', WARSAW, after)).toBe(after + 60 * MINUTE_MS);
  }
});

test('a run that falls into the gap every year is still found', () => {
  expect(next('30 2 * 3 0L', WARSAW, '2027-01-01T00:00Z')).toBe(Date.parse('2027-03-28T03:30+02:00'));
});

test('a single run is due only until its moment', () => {
  expect(nextRun({ kind: 'once', at: 1000 }, WARSAW, 999)).toBe(1000);
  expect(nextRun({ kind: 'once', at: 1000 }, WARSAW, 1000)).toBeUndefined();
});

test('an impossible cron has no next run, but 29 February has', () => {
  expect(next('0 0 30 2 *', WARSAW, 0)).toBeUndefined();
  expect(next('61 * * * *', WARSAW, 0)).toBeUndefined();
  expect(next('0 9 29 2 *', WARSAW, '2027-01-01T00:00Z')).toBe(Date.parse('2028-02-29T09:00+01:00'));
});

test('an unknown time zone is a fault, not a schedule that never runs', () => {
  expect(() => next('0 7 * * *', 'Europe/Nowhere', 0)).toThrow('Unknown time zone');
});
