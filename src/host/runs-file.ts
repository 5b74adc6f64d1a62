import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { birthOf } from '../process/process-table.ts';
import type { RunsFile } from '../reconcile/run-register.ts';
import { overwriteFile } from '../record/git-dir.ts';
import { liveRunSchema } from '../rules/usage.ts';
import type { KnownRuns } from '../verbs/verb.ts';
import { workDir } from './environment.ts';
import { nudgeName } from './push-watch.ts';

const savedSchema = z.object({
  bot: z.object({ pid: z.number(), birth: z.string() }),
  running: z.array(liveRunSchema),
  lost: z.array(liveRunSchema),
});

/** Undefined for a file that a power cut or a write in progress has left in pieces. */
function parseSaved(path: string): z.infer<typeof savedSchema> | undefined {
  try {
    return savedSchema.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch {
    return undefined;
  }
}

export function runsFileIn(home: string): RunsFile {
  const pathOf = (team: string): string => join(workDir(home), 'runs', `${nudgeName(team)}.json`);
  let birth: string | undefined;
  const written = new Map<string, string>();
  return {
    read(team): KnownRuns {
      const { bot, running = [], lost = [] } = parseSaved(pathOf(team)) ?? {};
      return bot && birthOf(bot.pid) === bot.birth ? { running, lost } : { running: [], lost: [...running, ...lost] };
    },
    write(team, runs) {
      const path = pathOf(team);
      birth ??= birthOf(process.pid) ?? '';
      const text = JSON.stringify({ bot: { pid: process.pid, birth }, ...runs });
      if (written.get(team) === text) return;
      overwriteFile(path, text.padEnd(existsSync(path) ? statSync(path).size : 0));
      written.set(team, text);
    },
  };
}
