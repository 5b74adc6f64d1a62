import type { Link } from '../../record/history.ts';
import { isRecordPath, isSettingsPath, ownMailId, PROTOCOL_FILE, TURN_FILE } from '../../record/layout.ts';
import { trailersOf } from '../../record/trailers.ts';
import { diffCommits, type FileChange, isSame } from '../../record/trees.ts';
import type { Actor } from '../../rules/request.ts';
import { agentOfLink, requestOf, type UnsignedRequest } from './authorship.ts';
import type { Replay } from './replay.ts';
import { reviewSettings } from './settings.ts';
import { applyTurnEdit, readTurnEdit, type TurnEdit } from './turn-edit.ts';

/** The part of the record that only the rules may change. */
function isGuarded({ path }: FileChange): boolean {
  return isRecordPath(path) && !isSettingsPath(path) && path !== PROTOCOL_FILE;
}

/** The guarded files that a commit left otherwise than the state says. */
function unexplained({ snapshot }: Replay, changes: FileChange[]): string[] {
  const differs = ({ path, after }: FileChange): boolean => !isSame(snapshot.repairs.get(path), after);
  return changes.filter((change) => isGuarded(change) && differs(change)).map(({ path }) => path);
}

async function stepOnto(replay: Replay, { commit }: Link, changes: FileChange[]): Promise<void> {
  const { snapshot } = replay;
  for (const { path, before } of changes.filter(isGuarded)) {
    if (!snapshot.repairs.has(path)) snapshot.repairs.set(path, before);
  }
  snapshot.tip = commit.oid;
  snapshot.depth += 1;
  if (changes.some(({ path }) => isSettingsPath(path))) await reviewSettings(replay, commit);
}

/** Counts a commit towards its agent's order. Every change to the record among `changes` is against the rules. */
async function noteWork(replay: Replay, { from, commit }: Link, by: Actor, changes: FileChange[]): Promise<void> {
  const paths = changes.map(({ path }) => path).filter((path) => path !== PROTOCOL_FILE);
  const hasWork = paths.some((path) => !isRecordPath(path));
  const order = Number(trailersOf(commit, 'Order')[0]) || undefined;
  const step = { from, to: commit.oid };
  await replay.pushed(commit, {
    by,
    action: { kind: 'committed', step, hasWork, tampered: paths.filter(isRecordPath), order },
  });
}

async function absorbRequest(
  replay: Replay,
  link: Link,
  changes: FileChange[],
  request: UnsignedRequest,
): Promise<void> {
  const { commit } = link;
  const agent = agentOfLink(replay.snapshot.state, link, changes);
  const besides = changes.filter((change) => !isGuarded(change));
  if (agent && besides.length > 0) await noteWork(replay, link, { kind: 'author', name: agent }, besides);

  const wasUnsettled = replay.snapshot.isUnsettled;
  const outcome = await replay.pushed(commit, { ...request, id: trailersOf(commit, 'Request')[0] }, request.at);
  const differing = unexplained(replay, changes);
  if (differing.length > 0) replay.snapshot.isUnsettled = true;
  // Where the gates or an earlier commit changed the course of things, a difference is nobody's doing.
  if (outcome !== 'reopened' && !wasUnsettled) await replay.reportUndone(commit, differing);
}

async function absorbPlain(
  replay: Replay,
  link: Link,
  changes: FileChange[],
  agent: string | undefined,
): Promise<void> {
  const readMailOf = ({ path, after }: FileChange): number | undefined =>
    agent && !after ? ownMailId(path, agent) : undefined;
  const others = changes.filter((change) => change.path !== TURN_FILE && readMailOf(change) === undefined);
  if (agent) {
    const by: Actor = { kind: 'author', name: agent };
    const mail = changes.flatMap((change) => readMailOf(change) ?? []);
    await noteWork(replay, link, by, others);
    if (mail.length > 0) await replay.pushed(link.commit, { by, action: { kind: 'read', mail } });
  }
  await replay.reportUndone(link.commit, unexplained(replay, others));
}

/** Believes commits that carry no valid signature, each only as far as the rules let an agent do it. */
export async function absorbPushed(replay: Replay, links: Link[]): Promise<void> {
  // An edit of TURN waits for the same agent's further commits, which are part of what it hands in.
  let waiting: TurnEdit | undefined;
  for (const link of links) {
    const changes = await diffCommits(replay.reader.repo.objects, link.from, link.commit.oid);
    const request = requestOf(link);
    if (waiting && (request || agentOfLink(replay.snapshot.state, link, changes) !== waiting.agent)) {
      await applyTurnEdit(replay, waiting);
      waiting = undefined;
    }
    const agent = agentOfLink(replay.snapshot.state, link, changes);
    await stepOnto(replay, link, changes);
    if (request) {
      await absorbRequest(replay, link, changes, request);
      continue;
    }
    await absorbPlain(replay, link, changes, agent);
    if (changes.some(({ path }) => path === TURN_FILE)) waiting = (await readTurnEdit(replay, link, agent)) ?? waiting;
  }
  if (waiting) await applyTurnEdit(replay, waiting);
}
