import { parseDate } from 'chrono-node/en';
import parseDuration from 'parse-duration';
import * as z from 'zod';
import { MINUTE_MS, SECOND_MS } from '../../rules/units.ts';
import type { PromptEnd } from './conversation.ts';
import type { SignedOutNote } from './sign-in.ts';

const AUTH_REQUIRED = -32000;
const QUOTA_EXCEEDED = -32003;
const OVERLOADED = -32004;
const PAYMENT_REQUIRED = 402;
const TOO_MANY_REQUESTS = 429;
const MAX_REASON_CHARS = 600;

const OVERFLOWED = /prompt is too long|context[ _](window|length)|input is too long|input token count.*exceeds/i;
const LIMITED = /\b429\b|too many requests|rate[ _]limit|usage[ _]limit|quota exceeded|RESOURCE_EXHAUSTED/i;
const UNPAID =
  /credit balance is too low|insufficient[ _](quota|credits?|balance)|credits are depleted|payment required|(status|error|code):? 402\b/i;
/** OpenAI says this of an empty account. Google says the same of its limits per minute and per day. */
const OVER_QUOTA = /exceeded your current quota|quota exceeded\. check your plan and billing/i;
const FROM_GOOGLE = /ai\.google\.dev|googleapis\.com|RESOURCE_EXHAUSTED/;
/** Quick retries would use up an order's failures in seconds, so this is waited out like a limit. */
const BUSY = /overloaded|at capacity/i;
const SIGNED_OUT =
  /\b401\b|unauthorized|invalid[ _]api[ _]key|api key not valid|not logged in|missing environment variable/i;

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

function isUnpaid({ code, data }: z.infer<typeof rpcError>, reason: string): boolean {
  if (code === PAYMENT_REQUIRED || data.errorKind === 'billing_error' || UNPAID.test(reason)) return true;
  // Gemini gives the HTTP status as the error's code.
  return OVER_QUOTA.test(reason) && code !== TOO_MANY_REQUESTS && !FROM_GOOGLE.test(reason);
}

/** Names the failure behind a protocol error, or behind the text that a program printed in place of one. */
export function endOfError(error: unknown, now: number = Date.now()): PromptEnd {
  const parsed = parseError(error);
  const { code, data } = parsed;
  const reason = textOfError(error);
  const resetsAt = resetInData(data.resetsAt ?? data.rateLimit?.resetsAt) ?? resetInText(reason, now);
  // What names its own end is a limit, whatever else it says.
  if (resetsAt === undefined && isUnpaid(parsed, reason)) return { kind: 'signed-out', reason, isUnpaid: true };
  const isLimit = code === QUOTA_EXCEEDED || code === OVERLOADED || data.errorKind === 'rate_limit';
  if (code === AUTH_REQUIRED || data.errorKind === 'authentication_failed') return { kind: 'signed-out', reason };
  if (!isLimit && OVERFLOWED.test(reason)) return { kind: 'overflowed' };
  if (isLimit || code === TOO_MANY_REQUESTS || LIMITED.test(reason) || BUSY.test(reason) || isUnpaid(parsed, reason)) {
    return resetsAt === undefined ? { kind: 'limited' } : { kind: 'limited', resetsAt };
  }
  return SIGNED_OUT.test(reason) ? { kind: 'signed-out', reason } : { kind: 'failed', reason };
}

/** An account without credit needs no new login, so it gets no advice about one. */
export function withSignedOutNote(end: PromptEnd, note: SignedOutNote | undefined): PromptEnd {
  if (end.kind !== 'signed-out' || !note) return end;
  return { ...end, reason: `${end.reason}\n${end.isUnpaid ? note.way : `${note.way} ${note.advice}`}` };
}
