import { DateTime } from 'luxon';

/** When the day of a daily cap ends. */
export function nextMidnight(now: number, zone: string): number {
  return DateTime.fromMillis(now, { zone }).plus({ days: 1 }).startOf('day').toMillis();
}
