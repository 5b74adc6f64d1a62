export type Unclear = { kind: 'unclear'; reason: string };

/** A time of day and the words around it. In the small hours of a "night", `hour` is 24 or more. */
export interface Clock {
  kind: 'clock';
  hour: number;
  minute: number;
  days: string;
}

const NIGHT_ENDS_HOUR = 6;

export const EXAMPLES = 'Type a time such as "23:00", "tomorrow 7am", "in 2 hours", "weekdays 7am" or "0 7 * * 1-5".';

const TIME = /(?:^| )(at )?(\d{1,2})(?::(\d\d)(?::00)?)?(?: ?([ap])\.?m\.?)?( o['’]clock)?(?= |$)/g;

const PART_OF_DAY = /\b(?:in the |at )?(morning|afternoon|evening|night)s?\b/;

export function readClock(words: string): Clock | Unclear {
  if (/\bmidnight\b/.test(words)) {
    const days = tidy(words.replace(/\b(at )?midnight\b/, '').replace(PART_OF_DAY, ''));
    if (/^(|today|daily|every|every day)$/.test(days)) return { kind: 'clock', hour: 24, minute: 0, days };
    return unclear('Midnight can start or end that day. Type "00:00" for its start or "23:59" for its end.');
  }
  // A number is a time only if something marks it as one; otherwise it may be the day of a month.
  const times = [...words.matchAll(TIME)].filter(([, at, , minute, half, oclock]) => at ?? minute ?? half ?? oclock);
  const [time] = times;
  if (!time) return unclear(`No time of day was found. ${EXAMPLES}`);
  if (times.length > 1) return unclear('Give one time of day. For several, type cron, such as "0 7,19 * * *".');

  const rest = `${words.slice(0, time.index)} ${words.slice(time.index + time[0].length)}`;
  const hour = readHour(time[2] ?? '', time[4], PART_OF_DAY.exec(rest)?.[1]);
  const minute = Number(time[3] ?? 0);
  if (hour === undefined || minute > 59) return unclear('There is no such time of day. Type "23:00" or "11pm".');
  return { kind: 'clock', hour, minute, days: tidy(rest.replace(PART_OF_DAY, '')) };
}

function readHour(digits: string, half: string | undefined, partOfDay: string | undefined): number | undefined {
  const typed = Number(digits);
  if (typed > 23 || (half && (typed === 0 || typed > 12))) return undefined;
  let readings = [typed];
  if (half) readings = [(typed % 12) + (half === 'p' ? 12 : 0)];
  else if (typed <= 12 && !digits.startsWith('0')) readings.push((typed + 12) % 24);

  if (partOfDay === undefined) return readings[0];
  if (partOfDay === 'morning') return readings.find((hour) => hour < 12);
  if (partOfDay !== 'night') return readings.find((hour) => hour >= 12);
  const late = readings.map((hour) => (hour < NIGHT_ENDS_HOUR ? hour + 24 : hour));
  return late.find((hour) => hour >= 12 + NIGHT_ENDS_HOUR);
}

export function tidy(words: string): string {
  return words.replace(/ +/g, ' ').trim();
}

export function unclear(reason: string): Unclear {
  return { kind: 'unclear', reason };
}
