import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { readBotRef, writeNote } from '../record/bot-ref.ts';
import { newId } from '../record/new-id.ts';
import type { Oid } from '../record/objects.ts';
import {
  BOT_REF,
  branchRef,
  CHAT_STANDBY_REF,
  listRefs,
  push,
  type Repository,
  STANDBY_REF,
} from '../record/remote.ts';
import { type Ledger, ledgerSchema, newLedger } from './ledger.ts';
import type { WakingClock } from './waking-clock.ts';

const claimSchema = z.object({
  lease: z.object({ bot: z.string(), host: z.string(), beat: z.string(), isReleased: z.boolean() }),
  ledger: ledgerSchema,
});

type Claim = { oid: Oid } & Partial<z.infer<typeof claimSchema>>;

export interface Candidate {
  /** Names the bot's home. */
  bot: string;
  host: string;
  key: string;
  leaseMs: number;
  clock: WakingClock;
}

interface Campaign {
  takeOver: boolean;
  /** From this process's last time in the lead. It knows what could not be saved. */
  ownLedger?: Ledger;
  signal: AbortSignal;
  isInChat(): boolean;
  onStandby(leader: string): void;
}

/** The other bot that led before. Unless it has left, it may not know yet that it was replaced. */
export interface Predecessor {
  host: string;
  hasLeft: boolean;
}

export interface Victory {
  oid: Oid;
  wonAt: number;
  ledger: Ledger;
  predecessor?: Predecessor;
  /** It was taken from a bot whose lease still ran. */
  hasDisplaced?: boolean;
  /** The remote's refs just before. */
  refs: Map<string, Oid>;
  tip?: Oid;
}

/** How often, in one lease, a leader and a standby each move their ref. */
export const BEATS_PER_LEASE = 3;
const LONGEST_POLL_MS = 2000;

export function writeClaim(repo: Repository, { bot, host, key }: Candidate, ledger: Ledger, isReleased = false): Oid {
  return writeNote(repo, { lease: { bot, host, beat: newId(), isReleased }, ledger }, key);
}

async function readClaim(repo: Repository, seen: Oid | undefined, key: string): Promise<Claim | undefined> {
  if (seen === undefined) return undefined;
  const { oid, content } = await readBotRef(repo, seen, key);
  return { oid, ...claimSchema.safeParse(content).data };
}

/** Undefined if another bot moved the ref first. */
async function replaceClaim(
  repo: Repository,
  candidate: Candidate,
  claim: Claim | undefined,
  ownLedger: Ledger | undefined,
): Promise<Omit<Victory, 'refs'> | undefined> {
  const rival = claim?.lease?.bot === candidate.bot ? undefined : claim?.lease;
  const ledger = (rival ? undefined : ownLedger) ?? claim?.ledger ?? newLedger();
  const wonAt = Date.now();
  const oid = writeClaim(repo, candidate, ledger);
  const result = await push(repo, [{ ref: BOT_REF, from: claim?.oid ?? null, to: oid }]);
  if (!result.isPushed) {
    const present = (await listRefs(repo)).get(BOT_REF);
    if (present === claim?.oid) throw result.error;
    if (present !== oid) return undefined;
  }
  return { oid, wonAt, ledger, predecessor: rival && { host: rival.host, hasLeft: rival.isReleased } };
}

/** Stands for the lead until it is won. It judges the leader only by whether the ref changes, so no clocks are compared. */
export async function winLead(repo: Repository, candidate: Candidate, campaign: Campaign): Promise<Victory> {
  const { bot, key, leaseMs, clock } = candidate;
  let watched: { oid: Oid; sinceMs: number } | undefined;
  let beatMs: number | undefined;
  for (;;) {
    campaign.signal.throwIfAborted();
    const refs = await listRefs(repo);
    const claim = await readClaim(repo, refs.get(BOT_REF), key);
    if (claim && claim.oid !== watched?.oid) watched = { oid: claim.oid, sinceMs: clock.nowMs() };
    const hasLapsed = watched !== undefined && clock.nowMs() - watched.sinceMs >= leaseMs;

    const isFree = !claim || hasLapsed || claim.lease?.isReleased || claim.lease?.bot === bot;
    if (isFree || campaign.takeOver) {
      const victory = await replaceClaim(repo, candidate, claim, campaign.ownLedger);
      // If the claim that was replaced is newer than the listing, so may the branch be.
      const tip = claim?.oid === refs.get(BOT_REF) ? refs.get(branchRef(repo)) : undefined;
      if (victory) return { ...victory, tip, hasDisplaced: !isFree, refs };
      continue;
    }
    if (beatMs === undefined || clock.nowMs() - beatMs >= leaseMs / BEATS_PER_LEASE) {
      // A leader that knows of a standby gives way when it is cut off. One that is alone stays to raise the alarm.
      const to = writeNote(repo, { standby: newId() });
      const updates = [{ ref: STANDBY_REF, to }];
      if (campaign.isInChat()) updates.push({ ref: CHAT_STANDBY_REF, to });
      await push(repo, updates);
      if (beatMs === undefined) campaign.onStandby(claim.lease?.host ?? 'a host with another key');
      beatMs = clock.nowMs();
    }
    await sleep(Math.min(leaseMs / 10, LONGEST_POLL_MS), undefined, { signal: campaign.signal });
  }
}
