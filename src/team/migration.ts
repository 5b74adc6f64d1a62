import * as z from 'zod';
import { FORMAT_1_BOT_REF, readNote } from '../record/bot-ref.ts';
import { FORMAT } from '../record/layout.ts';
import { listRefs } from '../record/remote.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import type { Team } from './team.ts';

const UPGRADE_FIRST =
  "This team's record is still in format 1, and its bot could not read what this turnbot writes. Upgrade the bot first, and start it: it converts the record. Nothing was changed.";

const leaseSchema = z.object({ lease: z.object({ isReleased: z.boolean() }) });

/** A bot that was killed never released its lease, so one that has not been renewed in time is not held either. */
async function isLeaseHeld({ repo, leaseMs }: Team, key: string): Promise<boolean> {
  const seen = (await listRefs(repo, [FORMAT_1_BOT_REF])).get(FORMAT_1_BOT_REF);
  if (seen === undefined) return false;
  const { writtenAt, content } = await readNote(repo, FORMAT_1_BOT_REF, seen, key);
  return !leaseSchema.safeParse(content).data?.lease.isReleased && Date.now() - writtenAt < leaseMs;
}

/** Every write is in the newest format, so the first one migrates the record. It must not lock a running bot out. */
export async function checkMayMigrate(team: Team): Promise<Refusal | undefined> {
  const { snapshot, key, lead } = team;
  if (snapshot.format === FORMAT || lead || !snapshot.state.isSigned) return undefined;
  return key === undefined || (await isLeaseHeld(team, key)) ? refuseWith(UPGRADE_FIRST) : undefined;
}
