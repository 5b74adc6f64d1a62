import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { describeWhen } from '../../src/views/when/describe.ts';
import { parseWhen } from '../../src/views/when/parse.ts';

const WARSAW = 'Europe/Warsaw';
const WEDNESDAY = '2027-01-06T20:00+01:00';
const read = (text: string, now = WEDNESDAY) => parseWhen(text, WARSAW, Date.parse(now));

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['23:00', '2027-01-06T23:00+01:00'],
  ['11pm', '2027-01-06T23:00+01:00'],
  ['7.30 PM', '2027-01-07T19:30+01:00'],
  ['20:00', '2027-01-07T20:00+01:00'],
  ['midnight', '2027-01-07T00:00+01:00'],
  ['tonight at 11', '2027-01-06T23:00+01:00'],
  ['tonight at 12', '2027-01-07T00:00+01:00'],
  ['tonight at 2', '2027-01-07T02:00+01:00'],
  ['tonight at 2', '2027-01-07T02:00+01:00', '2027-01-07T00:30+01:00'],
  ['tomorrow 7am', '2027-01-07T07:00+01:00'],
  ['tomorrow 7am', '2027-01-08T07:00+01:00', '2027-01-07T00:30+01:00'],
  ['tomorrow evening at 7', '2027-01-07T19:00+01:00'],
  ['noon tomorrow', '2027-01-07T12:00+01:00'],
  ['in 2 hours', '2027-01-06T22:00+01:00'],
  ['in an hour', '2027-01-06T21:00+01:00'],
  ['in 1h30m', '2027-01-06T21:30+01:00'],
  ['in 1 hour and 5 minutes', '2027-01-06T21:05+01:00'],
  ['in 3 days at 9:00', '2027-01-09T09:00+01:00'],
  ['friday 18:00', '2027-01-08T18:00+01:00'],
  ['6pm on wednesday', '2027-01-13T18:00+01:00'],
  ['next monday 9am', '2027-01-11T09:00+01:00'],
  ['2027-02-01 09:00', '2027-02-01T09:00+01:00'],
  ['2027-02-01T09:00', '2027-02-01T09:00+01:00'],
  ['Feb 1, 2027 9am', '2027-02-01T09:00+01:00'],
  ['1 october at 9', '2027-10-01T09:00+02:00'],
  ['2027-03-14 02:30', '2027-03-14T02:30+01:00'],
  ['tomorrow 7am', '2027-03-28T07:00+02:00', '2027-03-27T20:00+01:00'],
  ['02:30', '2027-03-28T03:30+02:00', '2027-03-27T20:00+01:00'],
  ['02:30', '2027-10-31T02:30+02:00', '2027-10-30T20:00+02:00'],
  ['in 2 hours', '2027-10-31T02:30+01:00', '2027-10-31T01:30+02:00'],
])('"%s" runs once, at %s, in whichever zone the host is', (text, moment, now = WEDNESDAY) => {
  for (const host of ['UTC', 'America/Los_Angeles', 'Pacific/Kiritimati']) {
    vi.stubEnv('TZ', host);
    expect(read(text, now), host).toEqual({ kind: 'once', at: Date.parse(moment) });
  }
});

test.each([
  ['daily 23:00', '0 23 * * *', 'every day at 23:00'],
  ['every day at 7', '0 7 * * *', 'every day at 07:00'],
  ['every night at 11', '0 23 * * *', 'every day at 23:00'],
  ['daily at midnight', '0 0 * * *', 'every day at 00:00'],
  ['weekdays 7am', '0 7 * * 1-5', 'every weekday at 07:00'],
  ['mon-fri 7am', '0 7 * * 1-5', 'every weekday at 07:00'],
  ['weekends 9:30', '30 9 * * 0,6', 'every Sunday and Saturday at 09:30'],
  ['mondays 8am', '0 8 * * 1', 'every Monday at 08:00'],
  ['every mon,wed 6pm', '0 18 * * 1,3', 'every Monday and Wednesday at 18:00'],
  ['6pm on Tuesdays and Thursdays', '0 18 * * 2,4', 'every Tuesday and Thursday at 18:00'],
  ['every friday night at 1', '0 1 * * 6', 'every Saturday at 01:00'],
  ['hourly', '0 * * * *', 'every hour'],
  ['every 2 hours', '0 */2 * * *', 'every 2 hours'],
  ['every 15 minutes', '*/15 * * * *', 'every 15 minutes'],
  ['0 7 * * 1-5', '0 7 * * 1-5', 'every weekday at 07:00'],
  ['“0 9 L * *”', '0 9 L * *', 'cron 0 9 L * *'],
  ['"0 7,19 * * MON"', '0 7,19 * * MON', 'cron 0 7,19 * * MON'],
])('"%s" repeats as %s', (text, cron, words) => {
  expect(read(text)).toEqual({ kind: 'repeat', cron });
  expect(describeWhen({ kind: 'repeat', cron }, WARSAW)).toBe(`${words} (Europe/Warsaw)`);
});

test.each([
  ['', 'No time of day'],
  ['tomorrow', 'No time of day'],
  ['today 9am', 'Wed 6 Jan 2027 at 09:00 has passed'],
  ['last friday 9am', 'has passed'],
  ['5 jan 9am', 'has passed'],
  ['2026-02-01 09:00', 'has passed'],
  ['01/02 9:00', 'two ways'],
  ['1.2.2027 9:00', 'two ways'],
  ['2027-02-30 09:00', 'day is not clear'],
  ['friday 1 feb 9am', 'day is not clear'],
  ['february 9am', 'day is not clear'],
  ['tomorrow 7am UTC', 'day is not clear'],
  ['tomorrow 7am or so', 'day is not clear'],
  ['monday friday 9am', 'day is not clear'],
  ['friday midnight', 'start or end'],
  ['25:00', 'no such time'],
  ['13pm', 'no such time'],
  ['tomorrow morning 7pm', 'no such time'],
  ['daily 7am and 7pm', 'one time of day'],
  ['weekdays except friday 7am', 'days are not clear'],
  ['every other day at 7', 'days are not clear'],
  ['every month at 7', 'days are not clear'],
  ['weekly 7am', 'days are not clear'],
  ['every 5 hours', 'evenly'],
  ['every 0 minutes', 'evenly'],
  ['in 99999999999999 hours', 'too far'],
  ['0 0 30 2 *', 'never run'],
  ['61 * * * *', 'never run'],
  ['* * * * * *', 'five fields'],
])('"%s" is refused: %s', (text, reason) => {
  expect(read(text)).toEqual({ kind: 'unclear', reason: expect.stringContaining(reason) });
});

test('no word is dropped: an unknown one anywhere makes the whole text unclear', () => {
  const known = 'every daily tonight tomorrow friday mondays next in at on 2 hours 7am 23:00 feb noon midnight night';
  const words = fc.array(fc.constantFrom(...known.split(' ')), { maxLength: 4 });
  fc.assert(
    fc.property(words, fc.nat(4), (list, place) => {
      expect(read(list.toSpliced(place, 0, 'banana').join(' ')).kind).toBe('unclear');
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a single run is described on the team's clock", () => {
  const at = Date.parse('2027-02-01T08:00Z');
  expect(describeWhen({ kind: 'once', at }, WARSAW)).toBe('Mon 1 Feb 2027 at 09:00 (Europe/Warsaw)');
});
