import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { newId } from '../execute.ts';
import { readBotRef, writeNote } from '../record/bot-ref.ts';
import type { Oid } from '../record/objects.ts';
import { BOT_REF, branchRef, listRefs, push, type Repository, STANDBY_REF } from '../record/remote.ts';
import { type Ledger, ledgerSchema, newLedger } from './ledger.ts';
import type { WakingClock } from './waking-clock.ts';

const claimSchema = z.object({
  lease: z.object({ bot: z.string(), host: z.string(), beat: z.string(), isReleased: z.boolean() }),
  ledger: ledgerSchema,
});

export interface Candidate {
  /** Names the bot's home. */
  bot: string;
  host: string;
  key: string;
  leaseMs: number;
  clock: WakingClock;
}

export interface Victory {
  oid: Oid;
  wonAt: number;
  ledger: Ledger;
  /** The host of the other bot that led before. */
  predecessor?: string;
  standby?: Oid;
  tip?: Oid;
}

export function writeClaim(repo: Repository, { bot, host, key }: Candidate, ledger: Ledger, isReleased = false): Oid {
  return writeNote(repo, { lease: { bot, host, beat: newId(), isReleased }, ledger }, key);
}

/** Stands for the lead until it is won. It judges the leader only by whether the ref changes, so no clocks are compared. */
export async function winLead(
  repo: Repository,
  candidate: Candidate,
  { takeOver, signal, onStandby }: { takeOver: boolean; signal: AbortSignal; onStandby(leader: string): void },
): Promise<Victory> {
  const { bot, key, leaseMs, clock } = candidate;
  let watched: { oid: Oid; sinceMs: number } | undefined;
  for (;;) {
    const refs = await listRefs(repo);
    const seen = refs.get(BOT_REF);
    const found = seen === undefined ? undefined : await readBotRef(repo, seen, key);
    const { lease, ledger = newLedger() } = claimSchema.safeParse(found?.content).data ?? {};
    const isFirstLook = watched === undefined;
    if (found && found.oid !== watched?.oid) watched = { oid: found.oid, sinceMs: clock.nowMs() };
    const hasLapsed = watched !== undefined && clock.nowMs() - watched.sinceMs >= leaseMs;

    if (!found || takeOver || hasLapsed || lease?.isReleased || lease?.bot === bot) {
      const wonAt = Date.now();
      const oid = writeClaim(repo, candidate, ledger);
      const result = await push(repo, [{ ref: BOT_REF, from: found?.oid ?? null, to: oid }]);
      const predecessor = lease && lease.bot !== bot ? lease.host : undefined;
      if (result.isPushed)
        return { oid, wonAt, ledger, predecessor, standby: refs.get(STANDBY_REF), tip: refs.get(branchRef(repo)) };
      if ((await listRefs(repo)).get(BOT_REF) === seen) throw result.error;
      continue;
    }
    if (isFirstLook) {
      onStandby(lease?.host ?? 'a bot with another key');
      // A leader that knows of a standby gives way when it is cut off. One that is alone stays to raise the alarm.
      await push(repo, [{ ref: STANDBY_REF, to: writeNote(repo, { standby: newId() }) }]);
    }
    await sleep(Math.min(leaseMs / 10, 2000), undefined, { signal });
  }
}
