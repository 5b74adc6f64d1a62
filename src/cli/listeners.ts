// The Claude Code processes that listen for signals in one clone. Each has a file, which its own hooks write.

import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { birthOf } from '../process/process-table.ts';
import { replaceFile } from '../record/git-dir.ts';
import type { Place } from '../record/own-clone.ts';

const listenerSchema = z.object({
  pid: z.number(),
  birth: z.string(),
  /** The pid of its latest hook, and when that began. */
  waiter: z.number(),
  since: z.number(),
  /** The agent's count of signals at the last wake. */
  wokenFor: z.number().optional(),
  /** A wake began a turn, and no turn has ended well since. */
  isWakeOpen: z.boolean(),
  /** How many turns in a row have ended in an error. */
  failures: z.number(),
});

export type Listener = z.infer<typeof listenerSchema>;

function folderOf({ gitDir }: Place): string {
  return join(gitDir, 'turnbot', 'listeners');
}

function filesOf(place: Place): string[] {
  const folder = folderOf(place);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith('.json')).map((name) => join(folder, name));
}

/** Undefined once its process has ended. */
function readLive(file: string): Listener | undefined {
  try {
    const listener = listenerSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
    return birthOf(listener.pid) === listener.birth ? listener : undefined;
  } catch (error) {
    // Another hook may have removed the file, and a power cut may have emptied it.
    if (!existsSync(file) || error instanceof SyntaxError || error instanceof z.ZodError) return undefined;
    throw error;
  }
}

/** The last to be active comes first. */
export function liveListeners(place: Place): Listener[] {
  const live = filesOf(place).flatMap((file) => readLive(file) ?? []);
  return live.sort((one, other) => other.since - one.since || other.pid - one.pid);
}

export function forgetEnded(place: Place): void {
  for (const file of filesOf(place)) {
    if (!readLive(file)) rmSync(file, { force: true });
  }
}

export function saveListener(place: Place, listener: Listener): void {
  replaceFile(join(folderOf(place), `${listener.pid}.json`), JSON.stringify(listener));
}
