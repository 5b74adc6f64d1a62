import { isBelieved, latestWith, traceFrom } from '../../record/history.ts';
import { isRecordPath, isSettingsPath, RECORD } from '../../record/layout.ts';
import type { Commit, Oid } from '../../record/objects.ts';
import { readState } from '../../record/state-files.ts';
import { isSignedWith } from '../../record/trailers.ts';
import { diffEntries, entryAt, isSame } from '../../record/trees.ts';
import { BOT } from '../../rules/request.ts';
import { absorbPushed } from './pushed-commits.ts';
import { Replay } from './replay.ts';
import { reviewSettings } from './settings.ts';
import { type Reader, type Snapshot, settledAt } from './snapshot.ts';

/** After this many, a write spares every later reader the replay. */
const MAX_DEPTH = 50;

async function takeAsItIs({ repo }: Reader, tip: Oid): Promise<Snapshot> {
  const state = await readState(repo.objects, tip);
  return settledAt(tip, state, state.proposal?.approved ?? tip);
}

async function withoutSpentRepairs({ reader, snapshot }: Replay): Promise<Snapshot> {
  for (const [path, entry] of snapshot.repairs) {
    if (isSame(await entryAt(reader.repo.objects, snapshot.tip, path), entry)) snapshot.repairs.delete(path);
  }
  return { ...snapshot, isUnsettled: snapshot.isUnsettled || snapshot.depth > MAX_DEPTH };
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

/** Brings what was believed forward to `tip`. */
export async function absorb(reader: Reader, known: Snapshot, tip: Oid): Promise<Snapshot> {
  if (tip === known.tip) return known;
  const { key } = reader;
  const isSigned = (commit: Commit): boolean => key !== undefined && isSignedWith(commit, key);
  const mustBeSigned = key !== undefined && known.state.isSigned && !known.isForeign;
  const believes = (commit: Commit): boolean => isBelieved(commit, mustBeSigned ? key : undefined);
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
    key === undefined ? undefined : await latestWith(repo, tip, 'Signature', (commit) => isSignedWith(commit, key));
  if (signed) return absorb(reader, await takeAsItIs(reader, signed.oid), tip);

  const keyless = { ...reader, key: undefined };
  const latest = await latestWith(repo, tip, 'Request', () => true);
  const snapshot = await absorb(keyless, await takeAsItIs(reader, latest?.oid ?? tip), tip);
  const isForeign =
    key !== undefined && latest !== undefined && (await latestWith(repo, tip, 'Signature', () => true)) !== undefined;
  return { ...snapshot, isForeign };
}
