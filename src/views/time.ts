import type { Settings } from '../rules/settings.ts';
import { plural } from './numbers.ts';

let hostZone: string | undefined;

export function zoneOf({ timeZone }: Settings): string {
  if (timeZone !== undefined) return timeZone;
  hostZone ??= Intl.DateTimeFormat().resolvedOptions().timeZone;
  return hostZone;
}

export function span(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 90) return plural(seconds, 'second');
  if (seconds < 90 * 60) return plural(Math.round(seconds / 60), 'minute');
  if (seconds < 48 * 3600) return plural(Math.round(seconds / 360) / 10, 'hour');
  return plural(Math.round(seconds / 86_400), 'day');
}

const formats = new Map<string, Intl.DateTimeFormat>();

/** `Sat 2 Jan, 23:00` */
export function moment(time: number, timeZone: string): string {
  const parts = { weekday: 'short', day: 'numeric', month: 'short', hour: '2-digit', minute: '2-digit' } as const;
  const format = formats.get(timeZone) ?? new Intl.DateTimeFormat('en-GB', { timeZone, ...parts });
  formats.set(timeZone, format);
  return format.format(time);
}

/** `2027-01-02` */
export function day(time: number, timeZone: string): string {
  return new Date(time).toLocaleDateString('sv', { timeZone });
}

function minutesAfterMidnight(time: number, timeZone: string): number {
  const [hours = 0, minutes = 0] = moment(time, timeZone).slice(-5).split(':').map(Number);
  return hours * 60 + minutes;
}

export function isQuietHour(settings: Settings, time: number): boolean {
  if (!settings.quietHours) return false;
  const { from, to } = settings.quietHours;
  const minutes = minutesAfterMidnight(time, zoneOf(settings));
  return from <= to ? minutes >= from && minutes < to : minutes >= from || minutes < to;
}
