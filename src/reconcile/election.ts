import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { FORMAT_1_BOT_REF, readNote, refsOf, TEAMS_REFS, writeNote } from '../record/bot-ref.ts';
import { newId } from '../record/new-id.ts';
import type { Oid } from '../record/objects.ts';
import { branchRef, fetchTip, listRefs, push, type Repository } from '../record/remote.ts';
import { type Ledger, ledgerSchema, newLedger } from './ledger.ts';
import type { WakingClock } from './waking-clock.ts';

const claimSchema = z.object({
  lease: z.object({ bot: z.string(), host: z.string(), beat: z.string(), isReleased: z.boolean() }),
  ledger: ledgerSchema,
  /** The team's lease is at another ref now. This one only keeps a bot that knows no better from leading at once. */
  hasMoved: z.boolean().optional(),
});

type Claim = { ref: string; oid: Oid } & Partial<z.infer<typeof claimSchema>>;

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
  /** The team's channels, by which its ledger is known under a former name. */
  channels: string[];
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
const PATTERNS = ['refs/heads/*', `${TEAMS_REFS}*`, FORMAT_1_BOT_REF];

export function writeClaim(repo: Repository, { bot, host, key }: Candidate, ledger: Ledger, isReleased = false): Oid {
  return writeNote(repo, { lease: { bot, host, beat: newId(), isReleased }, ledger }, key);
}

async function readClaim(
  repo: Repository,
  refs: Map<string, Oid>,
  ref: string,
  key: string,
): Promise<Claim | undefined> {
  const seen = refs.get(ref);
  if (seen === undefined) return undefined;
  const { oid, content } = await readNote(repo, ref, seen, key);
  return { ref, oid, ...claimSchema.safeParse(content).data };
}

/** The team's lease from before its branch was renamed, or from format 1, where it may be another team's. */
async function formerClaim(
  repo: Repository,
  refs: Map<string, Oid>,
  key: string,
  channels: string[],
): Promise<Claim | undefined> {
  const branches = [...refs.keys()].flatMap((ref) => /^refs\/heads\/(.+)/.exec(ref)?.[1] ?? []);
  const inUse = new Set(branches.map((branch) => refsOf({ branch }).bot));
  const orphans = [...refs.keys()].filter((ref) => /^refs\/turnbot\/teams\/[^/]+\/bot$/.test(ref) && !inUse.has(ref));
  for (const ref of [...orphans, FORMAT_1_BOT_REF]) {
    const claim = await readClaim(repo, refs, ref, key);
    if (!claim?.ledger || claim.hasMoved) continue;
    const heard = Object.values(claim.ledger.chats).flatMap(({ cursors }) => Object.keys(cursors));
    const couldBeAnyTeams = heard.length === 0 && ref === FORMAT_1_BOT_REF;
    if (couldBeAnyTeams || heard.some((channel) => channels.includes(channel))) return claim;
  }
  return undefined;
}

/** `own` is what the team's ref holds, and `claim` the lease in force. Undefined if another bot moved a ref first. */
async function replaceClaim(
  repo: Repository,
  candidate: Candidate,
  { own, claim }: { own?: Claim; claim?: Claim },
  ownLedger: Ledger | undefined,
): Promise<Omit<Victory, 'refs'> | undefined> {
  const rival = claim?.lease?.bot === candidate.bot ? undefined : claim?.lease;
  const ledger = (rival ? undefined : ownLedger) ?? claim?.ledger ?? newLedger();
  const wonAt = Date.now();
  const oid = writeClaim(repo, candidate, ledger);
  const { bot: ref } = refsOf(repo);
  const updates = [{ ref, from: own?.oid ?? null, to: oid }];
  if (claim && claim !== own) {
    const lease = { bot: candidate.bot, host: candidate.host, beat: newId(), isReleased: false };
    const to = writeNote(repo, { lease, ledger: newLedger(), hasMoved: true }, candidate.key);
    updates.push({ ref: claim.ref, from: claim.oid, to });
  }
  const result = await push(repo, updates);
  if (!result.isPushed) {
    const present = await listRefs(repo, PATTERNS);
    if (updates.every((update) => (present.get(update.ref) ?? null) === update.from)) throw result.error;
    if (present.get(ref) !== oid) return undefined;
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
    const refs = await listRefs(repo, PATTERNS);
    // This follows the branch if it was renamed, and throws if it is gone.
    if (!refs.has(branchRef(repo))) await fetchTip(repo);
    const names = refsOf(repo);
    const own = await readClaim(repo, refs, names.bot, key);
    const claim = own && !own.hasMoved ? own : await formerClaim(repo, refs, key, campaign.channels);
    if (claim && claim.oid !== watched?.oid) watched = { oid: claim.oid, sinceMs: clock.nowMs() };
    const hasLapsed = watched !== undefined && clock.nowMs() - watched.sinceMs >= leaseMs;

    const isFree = !claim || hasLapsed || claim.lease?.isReleased || claim.lease?.bot === bot;
    if (isFree || campaign.takeOver) {
      const victory = await replaceClaim(repo, candidate, { own, claim }, campaign.ownLedger);
      // If the claim that was replaced is newer than the listing, so may the branch be.
      const tip = claim?.oid === refs.get(claim?.ref ?? '') ? refs.get(branchRef(repo)) : undefined;
      if (victory) return { ...victory, tip, hasDisplaced: !isFree, refs };
      continue;
    }
    if (beatMs === undefined || clock.nowMs() - beatMs >= leaseMs / BEATS_PER_LEASE) {
      // A leader that knows of a standby gives way when it is cut off. One that is alone stays to raise the alarm.
      const to = writeNote(repo, { standby: newId() });
      const updates = [{ ref: names.standby, to }];
      if (campaign.isInChat()) updates.push({ ref: names.standbyInChat, to });
      // A standby that cannot push could not take over either.
      const result = await push(repo, updates);
      if (!result.isPushed && result.staleRefs.length === 0) throw result.error;
      if (beatMs === undefined) campaign.onStandby(claim.lease?.host ?? 'a host with another key');
      beatMs = clock.nowMs();
    }
    await sleep(Math.min(leaseMs / 10, LONGEST_POLL_MS), undefined, { signal: campaign.signal });
  }
}
