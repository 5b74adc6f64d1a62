import * as z from 'zod';
import { keptOnSchema, sourceSchema, stepSchema, usageSchema } from './state.ts';

const count = z.number();
const text = z.string();
const ofOrder = { order: count, agent: text };

function happening<Kind extends string, Shape extends z.ZodRawShape>(
  kind: Kind,
  shape: Shape,
): z.ZodObject<{ kind: z.ZodLiteral<Kind> } & Shape> {
  return z.object({ kind: z.literal(kind), ...shape });
}

const happeningSchema = z.discriminatedUnion('kind', [
  happening('your-turn', { ...ofOrder, from: text, title: text, round: count }),
  happening('done', {
    ...ofOrder,
    to: text,
    title: text,
    isSentBack: z.boolean(),
    steps: z.array(stepSchema),
    attach: z.array(text),
  }),
  happening('mail', { mail: count, from: text, to: text, title: text }),
  happening('ordered', { ...ofOrder, from: text, title: text }),
  /** `isRefused` if it was the forge that said no. The title is then its whole reason. */
  happening('reopened', { ...ofOrder, title: text, isRefused: z.boolean().optional() }),
  happening('stopped', {
    ...ofOrder,
    why: z.enum(['cancelled', 'skipped', 'reverted', 'reassigned', 'parked']),
    /** What its agent had pushed stays on the branch. */
    hasPushed: z.boolean().optional(),
  }),
  happening('conflict', { ...ofOrder, paths: z.array(text), count }),
  happening('kept', {
    agent: text,
    order: count.optional(),
    /** A ref, a branch or a folder, as `on` says. */
    ref: text,
    on: keptOnSchema.optional(),
    /** It is not the work on the order, but what lay beside that in the clone. */
    isAside: z.boolean().optional(),
  }),
  happening('all-done', { owner: text.optional() }),
  happening('entry', { agent: text, title: text, source: sourceSchema.optional() }),
  happening('read', { agent: text, source: sourceSchema }),
  happening('said', { agent: text, text }),
  happening('waiting', { agent: text, isOver: z.boolean() }),
  happening('limited', { agent: text, until: count }),
  happening('stalled', { agent: text, forMs: count }),
  happening('used', { agent: text, usage: usageSchema }),
  happening('seated', { agent: text, by: text, isTakeOver: z.boolean() }),
  happening('restarted', { agent: text }),
  happening('undone', { paths: z.array(text) }),
  happening('paused', { isPaused: z.boolean() }),
  happening('digest', {}),
]);

/** Events are numbered without gaps. One that names no commit belongs to the commit that carries it. */
export const eventSchema = z.intersection(
  z.object({ seq: count, at: count, commit: text.optional() }),
  happeningSchema,
);

export type Happening = z.infer<typeof happeningSchema>;
export type Event = z.infer<typeof eventSchema>;
