import { expect, test } from 'vitest';
import { nextMidnight } from '../../src/rules/midnight.ts';

test.each([
  ['2027-01-02T23:59:30+01:00', '2027-01-03T00:00+01:00'],
  ['2027-03-28T00:30+01:00', '2027-03-29T00:00+02:00'],
  ['2027-10-31T00:30+02:00', '2027-11-01T00:00+01:00'],
])('the day of %s ends at midnight, also when the clocks change', (now, midnight) => {
  expect(nextMidnight(Date.parse(now), 'Europe/Warsaw')).toBe(Date.parse(midnight));
});
