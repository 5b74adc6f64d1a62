import { pino } from 'pino';
import type { Log } from '../chat/port.ts';
import { reasonOf } from '../rules/reason.ts';
import type { Environment } from './environment.ts';

const REPEAT_MS = 60_000;

/** One JSON line on standard error for each problem, and none while all is well. A problem that repeats is logged once a minute. */
export function createLog({ redact, vars }: Environment): Log {
  const logger = pino(
    { level: vars.TURNBOT_LOG ?? 'warn', base: undefined, hooks: { streamWrite: redact } },
    process.stderr,
  );
  const loggedAt = new Map<string, number>();
  return (problem, error) => {
    const now = Date.now();
    if (now - (loggedAt.get(problem) ?? 0) < REPEAT_MS && logger.level !== 'debug') return;
    loggedAt.set(problem, now);
    // Only the message and the stack: an SDK's error may carry its whole request, token included.
    const cause = error === undefined ? undefined : reasonOf(error);
    const stack = logger.level === 'debug' && error instanceof Error ? error.stack : undefined;
    logger.warn({ cause, stack }, problem);
  };
}
