import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { replaceFile } from '../record/git-dir.ts';
import type { Place } from '../record/own-clone.ts';

const memorySchema = z.object({
  agent: z.string().optional(),
  /** Absent if the seat was asked for in vain. */
  seat: z.string().optional(),
  /** The team's branch. The clone may work on another. */
  upstream: z.string().optional(),
  /** The order that it last read. */
  order: z.number().optional(),
  /** The order that it reported as blocked, whose work is still in the clone. */
  blocked: z.number().optional(),
  failures: z.object({ order: z.number(), count: z.number() }).optional(),
  /** The commit of a side branch that `done` has warned of. */
  warnedAt: z.string().optional(),
  seenAt: z.number().optional(),
});

export type CloneMemory = z.infer<typeof memorySchema>;

function memoryFile({ gitDir }: Place): string {
  return join(gitDir, 'turnbot', 'clone.json');
}

export function recall(place: Place): CloneMemory {
  const file = memoryFile(place);
  return existsSync(file) ? memorySchema.parse(JSON.parse(readFileSync(file, 'utf8'))) : {};
}

export function remember(place: Place, changes: CloneMemory): void {
  replaceFile(memoryFile(place), JSON.stringify({ ...recall(place), ...changes }));
}
