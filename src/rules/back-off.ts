const FIRST_RETRY_MS = 250;
export const LONGEST_RETRY_MS = 15_000;

/** Doubles with each failure in a row. */
export function retryDelayMs(failures: number, longestMs = LONGEST_RETRY_MS): number {
  return Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), longestMs);
}
