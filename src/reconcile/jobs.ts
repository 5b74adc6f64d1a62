import { createHash } from 'node:crypto';
import type { DefaultJobOptions, QueueOptions } from 'bullmq';
import * as z from 'zod';
import type { Bus } from './bus.ts';

/** Holds no password and no text: the worker reads everything else from the record. */
export const runJobSchema = z.object({
  team: z.string(),
  url: z.string(),
  branch: z.string().optional(),
  agent: z.string(),
  tip: z.string(),
});

export type RunJob = z.infer<typeof runJobSchema>;

const FORGET: DefaultJobOptions = { removeOnComplete: true, removeOnFail: true };

/** BullMQ must be left to ask for Redis's version. Otherwise it assumes 5, and rounds each wait up to whole seconds. */
export function queueOptions({ redis }: Bus): QueueOptions {
  return { connection: redis, defaultJobOptions: FORGET, streams: { events: { maxLen: 100 } } };
}

/** Each worker has its own queue, which is how a conversation stays with it. */
export function runQueueName({ space }: Bus, worker: string): string {
  return `${space}-runs-${worker}`;
}

/** One id per agent, so that Redis holds at most one run of it. An id may not hold a colon or be all digits. */
export function runJobId(team: string, agent: string): string {
  return `run-${team}-${createHash('sha256').update(agent).digest('hex').slice(0, 12)}`;
}
