import * as z from 'zod';
import { DAY_MS, MINUTE_MS } from '../rules/units.ts';
import { parseDuration } from './duration.ts';
import { FORMAT } from './layout.ts';

const DURATION_HINT = 'give a time with its unit, such as 30s, 2m or 1h';

/** A timer that is set for longer fires at once. */
const LONGEST_MS = 24 * DAY_MS;
const SHORTEST_CHECK_MS = 100;

function isOff(value: unknown): boolean {
  return value === false || (typeof value === 'string' && value.toLowerCase() === 'off');
}

function toMs(value: string | number | boolean, context: z.RefinementCtx, mayBeOff: boolean): number {
  if (mayBeOff && isOff(value)) return Number.POSITIVE_INFINITY;
  const ms = parseDuration(String(value));
  if (ms === undefined) context.addIssue(mayBeOff ? `${DURATION_HINT}, or off` : DURATION_HINT);
  else if (ms > LONGEST_MS) context.addIssue('give at most 24d');
  return ms ?? LONGEST_MS;
}

/** Digits in quotes are a number too, and so is `5.00`, which the YAML reader leaves as it was written. */
function numeric<Schema extends z.ZodType>(schema: Schema): z.ZodPreprocess<Schema> {
  const isDigits = (value: unknown): boolean => typeof value === 'string' && /^\d+(\.\d+)?$/.test(value);
  return z.preprocess((value) => (isDigits(value) ? Number(value) : value), schema);
}

const scalar = z.union([z.string(), z.number(), z.boolean()], DURATION_HINT);
export const duration = scalar.transform((value, context) => toMs(value, context, false));
const durationOrOff = scalar.transform((value, context) => toMs(value, context, true));
const word = z
  .union([z.string().trim().min(1).max(500), z.number()], {
    error: ({ input }) => (input === undefined ? undefined : 'give a word'),
  })
  .transform(String)
  .refine((text) => !/^[“”„‘’]/.test(text), 'use straight quotes, as in "chapters/**"');
const words = z
  .union([z.string(), z.number(), z.array(z.union([z.string(), z.number()]))], {
    error: ({ input }) => (input === undefined ? undefined : 'give a word or a list of words'),
  })
  .refine((given) => typeof given !== 'string' || !/,(?![^{]*\})/.test(given), 'write a list in brackets, as in [a, b]')
  .transform((given) => [given].flat())
  .pipe(z.array(word));
const budget = numeric(z.int().min(0).max(100_000));
export const yesOrNo = z.union([z.boolean(), z.stringbool('give true or false')], 'give true or false');

const stall = z
  .preprocess(
    (value) => (isOff(value) ? { pickUp: 'off', silence: 'off' } : value),
    z.strictObject({ pickUp: durationOrOff.optional(), silence: durationOrOff.optional() }),
  )
  .describe('How long a signal may go unseen, and the holder stay silent');

const dailyCap = z
  .strictObject({ tokens: numeric(z.int().positive()).optional(), usd: numeric(z.number().positive()).optional() })
  .describe('Work pauses until midnight once either is reached');

function orOff(amount: z.ZodNumber, hint: string): z.ZodType<number> {
  const off = z.union([z.string(), z.boolean()]).refine(isOff, hint);
  return z.union([numeric(amount), off.transform(() => Number.POSITIVE_INFINITY)], hint);
}

const runLimit = z
  .preprocess(
    (value) => (isOff(value) ? { time: 'off', usd: 'off', tokens: 'off' } : value),
    z.strictObject({
      time: durationOrOff.optional(),
      usd: orOff(z.number().positive(), 'give a number above zero, such as 10, or off').optional(),
      tokens: orOff(z.int().positive(), 'give a whole number, such as 10000000, or off').optional(),
    }),
  )
  .describe('A run that reaches any of these waits for an owner');

function isTimeZone(timeZone: string): boolean {
  try {
    return Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone !== '';
  } catch {
    return false;
  }
}

const HOURS_HINT = 'give two times, such as 23:00-07:00';

const quietHours = z.string(HOURS_HINT).transform((text, context) => {
  const clock = String.raw`([01]?\d|2[0-3]):([0-5]\d)`;
  const parts = new RegExp(`^${clock} *[-–—] *${clock}$`).exec(text)?.slice(1).map(Number);
  if (!parts) context.addIssue(HOURS_HINT);
  const [fromHour = 0, fromMinute = 0, toHour = 0, toMinute = 0] = parts ?? [];
  return { from: fromHour * 60 + fromMinute, to: toHour * 60 + toMinute };
});

const prose = words.default(['**/*.md']).describe('The files to check');

export const teamSchema = z.strictObject({
  format: numeric(
    z.literal([1, FORMAT], {
      error: ({ input }) =>
        typeof input === 'number' && input > FORMAT
          ? `this record is in format ${input}, which is newer than this turnbot. Upgrade turnbot`
          : `write "format: ${FORMAT}"`,
    }),
  ),
  name: word.pipe(z.string().max(40)).describe("The team's name, which its channels carry"),
  coordinator: word.optional().describe('The agent that may assign to anyone'),
  humans: words.default([]).describe("Authors whose commits are never taken for an agent's"),
  owners: words.default([]).describe("Chat user ids of this team's owners, in place of TURNBOT_OWNERS"),
  budget: budget.default(10).describe('Signals that an agent may send between two entries'),
  checkEvery: duration
    .refine((ms) => ms >= SHORTEST_CHECK_MS, `give at least ${SHORTEST_CHECK_MS}ms`)
    .default(15_000)
    .describe('How often the remote is looked at'),
  stall: stall.optional(),
  parkAfter: durationOrOff.default(10 * MINUTE_MS).describe('How long a waiting order may hold up the queue'),
  permissionTimeout: duration.default(30 * MINUTE_MS).describe('When an unanswered permission is denied'),
  timeZone: z.string().refine(isTimeZone, 'give a zone such as Europe/Warsaw').optional(),
  quietHours: quietHours.optional().describe('Alerts notify nobody in these hours'),
  notifyWhenDone: yesOrNo.default(true).describe('Notify an owner when the last of their orders is finished'),
  resumeAfterLimit: yesOrNo.default(true).describe('Carry on when a usage limit resets'),
  dailyCap: dailyCap.optional(),
  runLimit: runLimit.optional(),
  private: yesOrNo.default(false).describe('Strangers cannot read the repository. For where the bot cannot tell'),
  gates: z
    .strictObject({
      names: z.strictObject({ list: word, in: prose }).optional(),
      quotes: z.strictObject({ sources: words, in: prose }).optional(),
      scripts: z
        .record(z.string(), z.strictObject({ in: words.describe('The files that its verdict depends on') }))
        .optional()
        .describe('By the name of a file in .turnbot/gates/'),
      timeout: duration.default(2 * MINUTE_MS).describe('The time limit of each gate script'),
    })
    .prefault({}),
});

export const agentSchema = z.strictObject({
  runner: word.default('external').describe("claude, codex, external, or a name from the host's config.yaml"),
  owns: words.optional().describe('The files that it may change'),
  budget: budget.optional(),
  stall: stall.optional(),
  model: word.optional(),
  effort: word.pipe(z.string().toLowerCase()).optional().describe('How hard its model thinks, such as low or high'),
  emoji: word.pipe(z.string().max(16)).optional(),
  web: yesOrNo.default(false).describe('Whether it may search and read the web'),
  hosts: words.default([]).describe('Hosts that its shell may reach'),
  dailyCap: dailyCap.optional(),
  runLimit: runLimit.optional(),
});
