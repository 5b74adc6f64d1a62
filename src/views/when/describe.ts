import { DateTime } from 'luxon';
import type { When } from '../../rules/cron.ts';

export const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

export function describeWhen(when: When, timeZone: string): string {
  const words = when.kind === 'once' ? describeMoment(when.at, timeZone) : describeCron(when.cron);
  return `${words} (${timeZone})`;
}

export function describeMoment(at: number, timeZone: string): string {
  return DateTime.fromMillis(at, { zone: timeZone, locale: 'en-US' }).toFormat("ccc d LLL yyyy 'at' HH:mm");
}

function describeCron(cron: string): string {
  if (cron === '0 * * * *') return 'every hour';
  const hours = /^0 \*\/(2|3|4|6|8|12) \* \* \*$/.exec(cron)?.[1];
  if (hours) return `every ${hours} hours`;
  const minutes = /^\*\/(\d+) \* \* \* \*$/.exec(cron)?.[1];
  if (minutes && 60 % Number(minutes) === 0) return `every ${minutes} minutes`;

  const [, minute, hour, days] = /^(\d+) (\d+) \* \* (\*|1-5|[0-6](?:,[0-6])*)$/.exec(cron) ?? [];
  if (!minute || !hour || !days) return `cron ${cron}`;
  const time = `${hour.padStart(2, '0')}:${minute.padStart(2, '0')}`;
  if (days === '*') return `every day at ${time}`;
  if (days === '1-5') return `every weekday at ${time}`;
  const names = days.split(',').map((day) => WEEKDAYS[Number(day)] ?? day);
  return `every ${new Intl.ListFormat('en-GB').format(names)} at ${time}`;
}
