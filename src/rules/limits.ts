/** Set well above real use, so that only a runaway meets them. */
export const LIMITS = {
  textChars: 100_000,
  attachmentBytes: 10 * 1024 * 1024,
  queuedOrders: 1000,
  unreadMail: 500,
  openQuestions: 10,
  agents: 100,
  schedules: 100,
};

/** After this many failures in a row an owner decides. */
export const MAX_FAILURES = 3;

/** At the first count an order gives up its place and starts again from the front. At the second an owner decides. */
export const CONFLICTS = { requeue: 3, giveUp: 5 };

/** How often the gate scripts run again for one hand-in because the branch has changed. */
export const MAX_RERUNS = 5;

const TITLE_CHARS = 120;

/** All that a signal may carry of the text that it points to. */
export function titleOf(text: string): string {
  const firstLine = /^.*/.exec(text.trimStart())?.[0] ?? '';
  const letters = Array.from(firstLine.slice(0, 4 * TITLE_CHARS).trim());
  return letters.length > TITLE_CHARS ? `${letters.slice(0, TITLE_CHARS - 1).join('')}…` : letters.join('');
}
