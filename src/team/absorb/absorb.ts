import { isBelieved, latestWith, lineBetween, traceFrom } from '../../record/history.ts';
import { isRecordPath, isSettingsPath, RECORD } from '../../record/layout.ts';
import type { Commit, Oid } from '../../record/objects.ts';
import { teamNameAt } from '../../record/settings.ts';
import { readState } from '../../record/state-files.ts';
import { isOfTeam, isSignedWith, teamLabel, trailersOf } from '../../record/trailers.ts';
import { diffEntries, entryAt, isSame } from '../../record/trees.ts';
import { BOT } from '../../rules/request.ts';
import { absorbPushed } from './pushed-commits.ts';
import { Replay } from './replay.ts';
import { reviewSettings } from './settings.ts';
import { type Reader, type Snapshot, settledAt } from './snapshot.ts';

async function takeAsItIs({ repo }: Reader, tip: Oid): Promise<Snapshot> {
  const { state, format } = await readState(repo.objects, tip);
  return settledAt(tip, state, state.proposal?.approved ?? tip, format);
}

async function withoutSpentRepairs({ reader, snapshot }: Replay): Promise<Snapshot> {
  for (const [path, entry] of snapshot.repairs) {
    if (isSame(await entryAt(reader.repo.objects, snapshot.tip, path), entry)) snapshot.repairs.delete(path);
  }
  return snapshot;
}

/** The state stays as it was believed, and the team stands still until an owner has looked. */
async function afterRewrite(reader: Reader, known: Snapshot, tip: Oid): Promise<Snapshot> {
  const { objects } = reader.repo;
  const replay = new Replay(reader, known);
  const { snapshot } = replay;
  const [believed, found] = await Promise.all([known.tip, tip].map((commit) => entryAt(objects, commit, RECORD)));
  for (const { path, before } of await diffEntries(objects, believed, found, RECORD)) {
    if (isRecordPath(path) && !isSettingsPath(path) && !snapshot.repairs.has(path)) snapshot.repairs.set(path, before);
  }
  snapshot.tip = tip;
  snapshot.isUnsettled = true;
  const commit = await objects.commit(tip);
  const earlier = known.state.broken?.kind === 'history' ? known.state.broken : undefined;
  const broken = earlier ?? { kind: 'history', commit: known.tip, reason: 'the branch was force-pushed' };
  await replay.pushed(commit, { by: BOT, action: { kind: 'set-broken', broken } });
  await reviewSettings(replay, commit);
  return withoutSpentRepairs(replay);
}

/** The latest commit with this trailer that passes the test, preferring the team that the tip's settings name. */
async function latestOfTeam(
  { repo }: Reader,
  tip: Oid,
  trailer: 'Signature' | 'Request',
  test: (commit: Commit) => boolean,
): Promise<Commit | undefined> {
  const latest = await latestWith(repo, tip, trailer, test);
  if (!latest || (await lineBetween(repo.objects, latest.oid, tip))) return latest;
  const name = teamLabel((await teamNameAt(repo.objects, tip)) ?? '');
  if (isOfTeam(latest, name)) return latest;
  const isOwn = (commit: Commit): boolean => trailersOf(commit, 'Team').includes(name) && test(commit);
  return (await latestWith(repo, tip, trailer, isOwn)) ?? latest;
}

/** Brings what was believed forward to `tip`. */
export async function absorb(reader: Reader, known: Snapshot, tip: Oid): Promise<Snapshot> {
  if (tip === known.tip) return known;
  const { key } = reader;
  const isSigned = (commit: Commit): boolean => key !== undefined && isSignedWith(commit, key);
  const mustBeSigned = key !== undefined && known.state.isSigned && !known.isForeign;
  let name = teamLabel(known.state.settings.name);
  const believes = (commit: Commit): boolean => {
    if (!isBelieved(commit, mustBeSigned ? key : undefined)) return false;
    // Settings that were pushed to a record without signatures can rename its team, and no commit says so.
    if (known.state.isSigned && !isOfTeam(commit, name)) return false;
    name = trailersOf(commit, 'Team').at(-1) ?? name;
    return true;
  };
  const trace = await traceFrom(reader.repo, known.tip, tip, believes);
  if (!trace) return mustBeSigned ? afterRewrite(reader, known, tip) : load(reader, tip);

  let base = known;
  if (trace.base !== known.tip) {
    const isOurs = isSigned(await reader.repo.objects.commit(trace.base));
    if (key !== undefined && !isOurs) return load(reader, tip);
    base = await takeAsItIs(reader, trace.base);
  }
  const replay = new Replay(reader, base);
  await absorbPushed(replay, trace.links);
  return withoutSpentRepairs(replay);
}

/** What is to be believed of a branch, with no memory of it. */
export async function load(reader: Reader, tip: Oid): Promise<Snapshot> {
  const { repo, key } = reader;
  const signed =
    key === undefined ? undefined : await latestOfTeam(reader, tip, 'Signature', (commit) => isSignedWith(commit, key));
  if (signed) return absorb(reader, await takeAsItIs(reader, signed.oid), tip);

  const keyless = { ...reader, key: undefined };
  const latest = await latestOfTeam(reader, tip, 'Request', () => true);
  const snapshot = await absorb(keyless, await takeAsItIs(reader, latest?.oid ?? tip), tip);
  const isForeign =
    key !== undefined && latest !== undefined && (await latestWith(repo, tip, 'Signature', () => true)) !== undefined;
  return { ...snapshot, isForeign };
}
