import { type CronExpression, CronExpressionParser } from 'cron-parser';
import { IANAZone } from 'luxon';
import { DAY_MS, MINUTE_MS } from './units.ts';

export type When = { kind: 'once'; at: number } | { kind: 'repeat'; cron: string };

/**
 * The first run strictly after `after`, or nothing if there is none or the cron is invalid.
 * A time of day runs once on the day of a clock change. A cron that names every hour keeps its rhythm in real time.
 */
export function nextRun(when: When, timeZone: string, after: number): number | undefined {
  if (when.kind === 'once') return when.at > after ? when.at : undefined;
  if (!IANAZone.create(timeZone).isValid) throw new Error(`Unknown time zone: ${timeZone}`);
  try {
    const runs = parse(when.cron, timeZone, after);
    if (runs.fields.hour.values.length === 24) return runs.next().getTime();
    return nextByWallClock(when.cron, timeZone, after);
  } catch {
    // cron-parser throws plain errors both for bad syntax and for a date that never comes.
    return undefined;
  }
}

export function nextRuns(when: When, timeZone: string, after: number, most: number): number[] {
  const first = most > 0 ? nextRun(when, timeZone, after) : undefined;
  return first === undefined ? [] : [first, ...nextRuns(when, timeZone, first, most - 1)];
}

/**
 * The moment at which the zone's clocks show `wallMs`, a reading written as if it were UTC.
 * A repeated reading means its first pass; a skipped one is moved on by the length of the gap.
 */
export function instantOf(wallMs: number, timeZone: string): number {
  const byOldOffset = wallMs - offsetMs(timeZone, wallMs - DAY_MS);
  const byNewOffset = wallMs - offsetMs(timeZone, wallMs + DAY_MS);
  return [byOldOffset, byNewOffset].find((at) => at + offsetMs(timeZone, at) === wallMs) ?? byOldOffset;
}

// Asked just after a gap, cron-parser forgets the run that the gap swallowed. So it walks a clock without changes.
function nextByWallClock(cron: string, timeZone: string, after: number): number {
  const lowerOffsetMs = Math.min(offsetMs(timeZone, after), offsetMs(timeZone, after - DAY_MS));
  const readings = parse(cron, 'UTC', after + lowerOffsetMs);
  let earliest = Number.POSITIVE_INFINITY;
  for (;;) {
    const wallMs = readings.next().getTime();
    const at = instantOf(wallMs, timeZone);
    if (at <= after) continue;
    earliest = Math.min(earliest, at);
    // A run moved out of a gap can fall after the next reading's, so the search goes on past it.
    if (at + offsetMs(timeZone, at) === wallMs || at > earliest + DAY_MS) return earliest;
  }
}

function parse(cron: string, tz: string, after: number): CronExpression {
  // Without a seed, `H` fields are drawn at random on every call.
  return CronExpressionParser.parse(cron, { tz, currentDate: new Date(after), hashSeed: cron });
}

function offsetMs(timeZone: string, at: number): number {
  return IANAZone.create(timeZone).offset(at) * MINUTE_MS;
}
