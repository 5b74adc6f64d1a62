import { casual } from 'chrono-node/en';
import { DateTime } from 'luxon';
import parseDuration from 'parse-duration';
import { instantOf, nextRun, type When } from '../../rules/cron.ts';
import { type Clock, EXAMPLES, readClock, tidy, type Unclear, unclear } from './clock.ts';
import { describeMoment, WEEKDAYS } from './describe.ts';

const MAX_LENGTH = 200;

const QUOTES = /^[\s"'`“”„‘’]+|[\s"'`“”‘’]+$/g;

const CRON = /^[\d*,/-]+ [\d*,/-]+ [\d*,/?LW-]+ \S+( \S+)*$/;

const INTERVAL = /^every (?:(\d+) ?)?(?:(hours?|hrs?|h)|minutes?|mins?|m)$/;

const DELAY = /^in((?: ?(?:and )?\d+(?:\.\d+)? ?(?:hours?|hrs?|h|minutes?|mins?|m|seconds?|secs?|s))+)$/;

const NUMERIC_DATE = /(?<![\d/.:-])\d{1,2}[/.-]\d{1,2}(?![\d:])/;

const REPEATS = /\b(every|each|daily|weekly|weekdays|weekends|\w{3,}days)\b|^[a-z]{3,9} ?(?:-|to) ?[a-z]{3,9}$/;

/** Reads a time as people type it. Every word must be understood. A bare hour is on the 24-hour clock. */
export function parseWhen(text: string, timeZone: string, now: number): When | Unclear {
  if (text.length > MAX_LENGTH) return unclear(`That is too long for a time. ${EXAMPLES}`);
  const bare = text.replace(QUOTES, '').replace(/\s+/g, ' ');
  if (CRON.test(bare)) return readCron(bare, timeZone, now);

  const words = normalise(bare);
  const interval = INTERVAL.exec(words);
  if (interval) return readInterval(Number(interval[1] ?? 1), interval[2] !== undefined);
  const delay = DELAY.exec(words)?.[1];
  if (delay) return future(now + Math.round(parseDuration(delay) ?? 0), timeZone, now);
  if (NUMERIC_DATE.test(words)) {
    return unclear('Numbers like these can be read in two ways. Type a date as "2027-02-01 09:00" or "1 Feb 9:00".');
  }

  const clock = readClock(words);
  if (clock.kind === 'unclear') return clock;
  return REPEATS.test(clock.days) ? readRepeat(clock) : readOnce(clock, timeZone, now);
}

function normalise(text: string): string {
  return text
    .toLowerCase()
    .replace(/ ?, ?/g, ' ')
    .replace(/(\d)t(\d)/, '$1 $2')
    .replace(/(\d)\.(\d\d ?[ap]\.?m)/, '$1:$2')
    .replace(/^hourly$/, 'every hour')
    .replace(/\bnightly\b/, 'every night')
    .replace(/\beveryday\b/, 'every day')
    .replace(/\btonight\b/, 'today night')
    .replace(/\bthis (?=morning|afternoon|evening)/, 'today ')
    .replace(/\b(noon|midday)\b/, '12pm')
    .replace(/^in half an hour$/, 'in 30 minutes')
    .replace(/^in an? /, 'in 1 ');
}

function readCron(cron: string, timeZone: string, now: number): When | Unclear {
  const advice = 'Type five fields (minute, hour, day, month, weekday), such as "0 7 * * 1-5", or "weekdays 7am".';
  const when: When = { kind: 'repeat', cron };
  if (cron.split(' ').length !== 5) return unclear(`That cron does not have five fields. ${advice}`);
  if (nextRun(when, timeZone, now) === undefined) return unclear(`That cron would never run. ${advice}`);
  return when;
}

function readInterval(count: number, inHours: boolean): When | Unclear {
  if (!inHours && count > 0 && count % 60 === 0) return readInterval(count / 60, true);
  if (count === 0 || (inHours ? 24 : 60) % count !== 0) {
    return unclear('That step does not divide an hour or a day evenly. Type "every 30 minutes" or "every 6 hours".');
  }
  if (inHours && count === 24) return unclear('Say at what time of day, such as "daily 23:00".');
  const step = count === 1 ? '*' : `*/${count}`;
  return { kind: 'repeat', cron: inHours ? `0 ${step} * * *` : `${step} * * * *` };
}

function readRepeat({ hour, minute, days }: Clock): When | Unclear {
  const list = tidy(days.replace(/\b(every|each|on|and)\b|&/g, ' ').replace(/ ?(?:-|\bto\b) ?/g, '-'));
  if (/^(|day|daily)$/.test(list)) return { kind: 'repeat', cron: `${minute} ${hour % 24} * * *` };

  const groups = list
    .replace(/^week(ly)? /, '')
    .split(' ')
    .map(readWeekdays);
  if (groups.some((group) => group.length === 0)) {
    return unclear('Those days are not clear. Type "daily 23:00", "weekdays 7am", "every mon,wed 6pm" or cron.');
  }
  const shifted = groups.flat().map((day) => (day + Math.floor(hour / 24)) % 7);
  const field = [...new Set(shifted)]
    .sort()
    .join(',')
    .replace(/^1,2,3,4,5$/, '1-5');
  return { kind: 'repeat', cron: `${minute} ${hour % 24} * * ${field}` };
}

function readWeekdays(word: string): number[] {
  if (/^weekdays?$/.test(word)) return [1, 2, 3, 4, 5];
  if (/^weekends?$/.test(word)) return [6, 0];
  const ends = word.split('-').map(readWeekday);
  const [first = -1, last = first] = ends;
  if (ends.length > 2 || ends.includes(-1)) return [];
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
}

function readWeekday(word: string): number {
  const stem = word.replace(/s$/, '');
  return WEEKDAYS.findIndex((name) => stem.length >= 3 && name.toLowerCase().startsWith(stem));
}

function readOnce({ hour, minute, days }: Clock, timeZone: string, now: number): When | Unclear {
  const local = DateTime.fromMillis(now, { zone: timeZone });
  const today = DateTime.utc(local.year, local.month, local.day);
  const timeOn = (day: DateTime): number => instantOf(day.plus({ hour, minute }).toMillis(), timeZone);

  // At half past midnight, "tonight at 2" belongs to the night that began yesterday.
  const lastNight = days === 'today' && hour >= 24 ? [today.minus({ days: 1 })] : [];
  const candidates = [...lastNight, ...readDays(days.replace(/^on /, ''), today)].map(timeOn);
  const at = candidates.find((candidate) => candidate > now) ?? candidates.at(-1);
  if (at === undefined) return unclear(`That day is not clear. ${EXAMPLES}`);
  return future(at, timeZone, now);
}

/** The calendar days that the words can mean, earliest first, each as its midnight in UTC. */
function readDays(words: string, today: DateTime): DateTime[] {
  if (words === '') return [today.minus({ days: 1 }), today, today.plus({ days: 1 })];
  const weekday = readWeekday(words.replace(/^this /, ''));
  if (weekday >= 0) {
    const first = today.plus({ days: (weekday - today.weekday + 7) % 7 });
    return [first, first.plus({ weeks: 1 })];
  }

  // chrono counts in the host's zone. Given the team's date at the host's noon, it meets no clock change.
  const [result] = casual.parse(words, new Date(today.year, today.month - 1, today.day, 12));
  if (!result || result.text !== words || result.end) return [];
  const { start } = result;
  if (start.isCertain('hour') || start.isCertain('timezoneOffset')) return [];
  if (!start.isCertain('day') && (start.isCertain('month') || !start.isCertain('weekday'))) return [];

  const named = DateTime.utc(start.get('year') ?? 0, start.get('month') ?? 0, start.get('day') ?? 0);
  // A date without a year that has only just passed is a slip, not a plan for next year.
  const meansNextYear = start.isCertain('month') && !start.isCertain('year') && named < today.minus({ months: 1 });
  const day = meansNextYear ? named.plus({ years: 1 }) : named;
  const contradicts = start.isCertain('weekday') && start.get('weekday') !== day.weekday % 7;
  return day.isValid && day.day === named.day && !contradicts ? [day] : [];
}

function future(at: number, timeZone: string, now: number): When | Unclear {
  if (!DateTime.fromMillis(at).isValid) return unclear(`That is too far away. ${EXAMPLES}`);
  if (at > now) return { kind: 'once', at };
  return unclear(`${describeMoment(at, timeZone)} has passed. Type a later time, such as "tomorrow 7am".`);
}
