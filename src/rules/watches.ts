/** For each thing being timed, when it began on the bot's waking clock, and whether its agent has been reminded. */
export type Watches = Record<string, { sinceMs: number; isReminded?: boolean }>;

/** One plan's use of the watches. A watch that the plan does not look at is dropped, and starts afresh next time. */
export interface Stopwatch {
  watches: Watches;
  /** How soon an answer of `hasLasted` or `isPast` changes. */
  wakeInMs: number;
  elapsed(key: string): number;
  hasLasted(key: string, ms: number): boolean;
  isPast(time: number): boolean;
  /** True the first time only. */
  claimReminder(key: string): boolean;
}

export function stopwatch(before: Watches, clockMs: number, now: number): Stopwatch {
  const watchOf = (key: string): Watches[string] => {
    timer.watches[key] ??= { sinceMs: clockMs, ...before[key] };
    return timer.watches[key];
  };
  const isDue = (inMs: number): boolean => {
    if (inMs > 0) timer.wakeInMs = Math.min(timer.wakeInMs, inMs);
    return inMs <= 0;
  };
  const timer: Stopwatch = {
    watches: {},
    wakeInMs: Number.POSITIVE_INFINITY,
    elapsed: (key) => clockMs - watchOf(key).sinceMs,
    hasLasted: (key, ms) => isDue(ms - timer.elapsed(key)),
    isPast: (time) => isDue(time - now),
    claimReminder(key) {
      const watch = watchOf(key);
      const isFirst = !watch.isReminded;
      watch.isReminded = true;
      return isFirst;
    },
  };
  return timer;
}
