import parse from 'parse-duration';

const WITH_UNITS = /^(\d+(\.\d+)? ?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) ?)+$/i;

/** Milliseconds, from `15s` or `1h 30m`. A bare number is refused, since its unit would be a guess. */
export function parseDuration(text: string): number | undefined {
  return (WITH_UNITS.test(text.trim()) && parse(text)) || undefined;
}
