import { parseDate } from 'chrono-node/en';
import parseDuration from 'parse-duration';
import * as z from 'zod';
import { MINUTE_MS, SECOND_MS } from '../../rules/units.ts';
import type { PromptEnd } from './conversation.ts';

const AUTH_REQUIRED = -32000;
const QUOTA_EXCEEDED = -32003;
const OVERLOADED = -32004;
/** As Claude's adapter names them. */
const LIMIT_KINDS = ['rate_limit', 'billing_error'];
const MAX_REASON_CHARS = 600;

const OVERFLOWED = /prompt is too long|context[ _](window|length)|input is too long/i;
const LIMITED = /\b429\b|too many requests|rate[ _]limit|usage[ _]limit|quota exceeded|credit balance/i;
/** Quick retries would use up an order's failures in seconds, so this is waited out like a limit. */
const BUSY = /overloaded|at capacity/i;
const SIGNED_OUT = /\b401\b|unauthorized|invalid[ _]api[ _]key|not logged in|missing environment variable/i;

const instant = z.union([z.number(), z.string()]).nullish();
const errorData = z.object({
  errorKind: z.string().nullish(),
  details: z.string().nullish(),
  message: z.string().nullish(),
  resetsAt: instant,
  rateLimit: z.object({ resetsAt: instant }).nullish(),
});
const rpcError = z.object({ code: z.number().optional(), message: z.string(), data: errorData.catch({}) });

function parseError(error: unknown): z.infer<typeof rpcError> {
  return rpcError.safeParse(error).data ?? { message: String(error), data: {} };
}

export function textOfError(error: unknown): string {
  const { message, data } = parseError(error);
  const parts = [message.replace(/^Internal error:? ?/, ''), data.details ?? data.message];
  return (parts.filter(Boolean).join(': ') || message).trim().slice(0, MAX_REASON_CHARS);
}

/** Programs give ISO text, or a number of seconds or of milliseconds since the epoch. */
function resetInData(value: z.infer<typeof instant>): number | undefined {
  if (typeof value === 'string') return Date.parse(value) || undefined;
  if (!value) return undefined;
  return value < 1e11 ? value * SECOND_MS : value;
}

/** A clock time in a program's message is local, and the program shares the bot's time zone. */
function resetInText(text: string, now: number): number | undefined {
  const wait = /(?:try again|retry|resets?) (?:in|after) (\d.*?)(?:\.\s|\.?$)/im.exec(text)?.[1];
  const waitMs = wait ? parseDuration(wait) : null;
  if (waitMs) return now + waitMs;
  const time = /(?:try again|resets?) (.*)/i.exec(text)?.[1];
  if (!time) return undefined;
  // Messages leave out the seconds: the minute that is running is not tomorrow's, and its end is the safe guess.
  const minute = parseDate(time, new Date(now - MINUTE_MS), { forwardDate: true });
  return minute ? minute.getTime() + MINUTE_MS : undefined;
}

/** Names the failure behind a protocol error, or behind the text that a program printed in place of one. */
export function endOfError(error: unknown, now: number = Date.now()): PromptEnd {
  const { code, data } = parseError(error);
  const reason = textOfError(error);
  const isLimit = code === QUOTA_EXCEEDED || code === OVERLOADED || LIMIT_KINDS.includes(data.errorKind ?? '');
  if (code === AUTH_REQUIRED || data.errorKind === 'authentication_failed') return { kind: 'signed-out', reason };
  if (!isLimit && OVERFLOWED.test(reason)) return { kind: 'overflowed' };
  if (isLimit || code === 429 || LIMITED.test(reason) || BUSY.test(reason)) {
    const resetsAt = resetInData(data.resetsAt ?? data.rateLimit?.resetsAt) ?? resetInText(reason, now);
    return resetsAt === undefined ? { kind: 'limited' } : { kind: 'limited', resetsAt };
  }
  return SIGNED_OUT.test(reason) ? { kind: 'signed-out', reason } : { kind: 'failed', reason };
}
