import { DateTime } from 'luxon';
import { nextRun } from '../../rules/cron.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../rules/units.ts';

export interface Period {
  from: number;
  to: number;
  timeZone: string;
}

/** A grid line. Only as many have a label as fit side by side. */
export interface Tick {
  at: number;
  label?: string;
}

const MAX_LABELS = 7;

const SCALES = [
  { upToMs: 12 * MINUTE_MS, cron: '* * * * *', format: 'HH:mm' },
  { upToMs: HOUR_MS, cron: '*/5 * * * *', format: 'HH:mm' },
  { upToMs: 3 * HOUR_MS, cron: '*/30 * * * *', format: 'HH:mm' },
  { upToMs: 36 * HOUR_MS, cron: '0 * * * *', format: 'HH:mm' },
  { upToMs: 3 * DAY_MS, cron: '0 */12 * * *', format: 'ccc HH' },
  { upToMs: 8 * DAY_MS, cron: '0 0 * * *', format: 'ccc' },
  { upToMs: 21 * DAY_MS, cron: '0 0 * * *', format: 'd LLL' },
  { upToMs: 120 * DAY_MS, cron: '0 0 * * 1', format: 'd LLL' },
];
const MONTHS = { cron: '0 0 1 * *', format: 'LL/yy' };

/** Ticks are runs of a cron, so that they stay on round local times across a clock change. */
export function ticksOf({ from, to, timeZone }: Period): Tick[] {
  const { cron, format } = SCALES.find(({ upToMs }) => to - from <= upToMs) ?? MONTHS;
  const moments: number[] = [];
  let at = nextRun({ kind: 'repeat', cron }, timeZone, from - 1);
  while (at !== undefined && at <= to) {
    moments.push(at);
    at = nextRun({ kind: 'repeat', cron }, timeZone, at);
  }
  const stride = Math.ceil(moments.length / MAX_LABELS);
  return moments.map((at, index) => ({ at, label: index % stride === 0 ? local(at, timeZone, format) : undefined }));
}

export function describePeriod({ from, to, timeZone }: Period): string {
  const [firstDay, lastDay] = [from, to].map((at) => local(at, timeZone, 'yyyy-LL-dd'));
  const full = 'ccc d LLL HH:mm';
  return `${local(from, timeZone, full)} – ${local(to, timeZone, firstDay === lastDay ? 'HH:mm' : full)}`;
}

function local(at: number, timeZone: string, format: string): string {
  return DateTime.fromMillis(at, { zone: timeZone, locale: 'en-US' }).toFormat(format);
}
