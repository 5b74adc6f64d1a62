import * as z from 'zod';
import { ALERT_ENDINGS } from '../rules/alert-endings.ts';
import { liveRunSchema } from '../rules/usage.ts';

const messageSchema = z.object({ channel: z.string(), id: z.string() });

const chatLedgerSchema = z.object({
  /** Every event up to this one has been posted, and so have those in `postedBeyond`. */
  posted: z.number(),
  postedBeyond: z.array(z.number()),
  /** By channel: every reply up to this one has been handled. */
  cursors: z.record(z.string(), z.string()),
  board: z.object({ message: messageSchema.optional(), shown: z.string(), serial: z.number() }),
  /** Posts of alerts that are over, and do not say so yet. */
  resolutions: z.array(
    z.object({ message: messageSchema, gist: z.string(), ending: z.enum(ALERT_ENDINGS).default('resolved') }),
  ),
});

const raisedSchema = z.object({
  /** Names this occurrence of the alert, in post keys and on its buttons. */
  id: z.string(),
  agent: z.string().optional(),
  /** The order that it is about, and its agent's signs of life when it was raised. They tell how it ended. */
  order: z.number().optional(),
  signs: z.string().optional(),
  gist: z.string(),
  raisedAt: z.number(),
  remindAt: z.number(),
  reminders: z.number(),
  /** It went out in quiet hours, so nobody has been notified yet. */
  isUnheard: z.boolean(),
  /** For a stall: when it began, on the waking clock. */
  stalledSinceMs: z.number().optional(),
  posts: z.array(z.object({ platform: z.string(), reminder: z.number(), message: messageSchema.optional() })),
});

export const ledgerSchema = z.object({
  clockMs: z.number(),
  watches: z.record(z.string(), z.object({ sinceMs: z.number(), isReminded: z.boolean().optional() })),
  signs: z.array(
    z.object({ agent: z.string(), count: z.number(), seen: z.number(), run: z.string(), ref: z.string() }),
  ),
  alerts: z.record(z.string(), raisedSchema),
  /** Alerts whose order is being tried again. They are marked once more when it is closed. */
  retried: z.array(raisedSchema).default([]),
  alertsRaised: z.number(),
  /** The runs that have used something which the record does not count yet. */
  runs: z.array(liveRunSchema).default([]),
  chats: z.record(z.string(), chatLedgerSchema),
});

/** The bot's own bookkeeping. It may be a moment behind after a crash, and chat history then settles the rest. */
export type Ledger = z.infer<typeof ledgerSchema>;
export type ChatLedger = z.infer<typeof chatLedgerSchema>;
export type Raised = z.infer<typeof raisedSchema>;

export function newChatLedger(posted: number): ChatLedger {
  return { posted, postedBeyond: [], cursors: {}, board: { shown: '', serial: 0 }, resolutions: [] };
}

export function newLedger(): Ledger {
  return { clockMs: 0, watches: {}, signs: [], alerts: {}, retried: [], alertsRaised: 0, runs: [], chats: {} };
}
