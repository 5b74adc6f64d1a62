import type { Link } from '../../record/history.ts';
import { FORMAT, isRecordPath, isSettingsPath, ownMailId, PROTOCOL_FILE, TURN_FILE } from '../../record/layout.ts';
import { isSameRecord } from '../../record/merge.ts';
import type { Commit } from '../../record/objects.ts';
import { changesOf } from '../../record/steps.ts';
import { trailersOf } from '../../record/trailers.ts';
import { diffCommits, type FileChange, isSame } from '../../record/trees.ts';
import { titleOf } from '../../rules/limits.ts';
import { exactName } from '../../rules/names.ts';
import { externalTurn } from '../../rules/pushes.ts';
import { agentNames } from '../../rules/queries.ts';
import { type Actor, BOT } from '../../rules/request.ts';
import type { Order, State, Step } from '../../rules/state.ts';
import { agentsNamedIn, isUnclaimed, pathsByOwns, requestOf, type UnsignedRequest } from './authorship.ts';
import type { Replay } from './replay.ts';
import { reviewSettings } from './settings.ts';
import { applyTurnEdit, readTurnEdit, type TurnEdit } from './turn-edit.ts';

/** An agent's part in one link. */
interface Share {
  agent: string;
  commit: Commit;
  step: Step;
  changes: FileChange[];
}

/** A sign of life is recent, so only so many of the newest commits in a stretch are searched for one. */
const SIGNS_SEARCHED = 50;

/** The part of the record that only the rules may change. */
function isGuarded({ path }: FileChange): boolean {
  return isRecordPath(path) && !isSettingsPath(path) && path !== PROTOCOL_FILE;
}

/** The guarded files that a commit left otherwise than the state says. */
function unexplained({ snapshot }: Replay, changes: FileChange[]): string[] {
  const differs = ({ path, after }: FileChange): boolean => !isSame(snapshot.repairs.get(path), after);
  return changes.filter((change) => isGuarded(change) && differs(change)).map(({ path }) => path);
}

/** Oldest first. */
function commitsOf({ commit, mergedIn }: Link): Commit[] {
  return [...mergedIn, commit];
}

function namesNobody(state: State, link: Link): boolean {
  return !requestOf(link) && agentsNamedIn(state, link).size === 0;
}

/** The agent that every commit of the link names, if there is one. */
function soleAgent(state: State, link: Link): string | undefined {
  const named = agentsNamedIn(state, link);
  const [agent, other] = new Set(named.values());
  return other === undefined && named.size === commitsOf(link).length ? agent : undefined;
}

/** A merge may bring in the commits of several agents and people. Each agent answers for its own alone. */
async function sharesOf({ reader, snapshot: { state } }: Replay, link: Link, changes: FileChange[]): Promise<Share[]> {
  const sole = soleAgent(state, link);
  if (sole) return [{ agent: sole, commit: link.commit, step: { from: link.from, to: link.commit.oid }, changes }];

  const arrived = new Set(changes.map(({ path }) => path));
  const named = agentsNamedIn(state, link);
  const shares: Share[] = [];
  for (const commit of commitsOf(link)) {
    const agent = named.get(commit.oid);
    const [from, other] = commit.parents;
    if (agent === undefined || from === undefined) continue;
    const step = { from, to: commit.oid, isMergeEdit: other !== undefined || undefined };
    const own = (await changesOf(reader.repo, step)).filter(({ path }) => arrived.has(path) || !isRecordPath(path));
    shares.push({ agent, commit, step, changes: own });
  }
  return shares;
}

async function stepOnto(replay: Replay, link: Link, changes: FileChange[]): Promise<void> {
  const { repairs } = replay.snapshot;
  for (const { path, before } of changes.filter(isGuarded)) {
    if (!repairs.has(path)) repairs.set(path, before);
  }
  replay.stepTo(link.commit.oid, commitsOf(link).length);
  if (changes.some(({ path }) => isSettingsPath(path))) await reviewSettings(replay, link.commit);
}

/** Counts a share towards its agent's order. Every change to the record in it is against the rules. */
async function noteWork(replay: Replay, { agent, commit, step, changes }: Share): Promise<void> {
  const paths = changes.map(({ path }) => path).filter((path) => path !== PROTOCOL_FILE);
  const hasWork = paths.some((path) => !isRecordPath(path));
  const order = Number(trailersOf(commit, 'Order')[0]) || undefined;
  const { tip } = replay.snapshot;
  await replay.pushed(commit, {
    by: { kind: 'author', name: agent },
    action: {
      kind: 'committed',
      step,
      author: titleOf(commit.author.name),
      tip,
      hasWork,
      tampered: paths.filter(isRecordPath),
      order,
    },
  });
}

/** Notes where the unnamed commits of an external agent's turn are, in case they turn out to be its own. */
async function noteUnnamed(replay: Replay, links: Link[]): Promise<void> {
  const { state } = replay.snapshot;
  const [turn, first, last] = [externalTurn(state), links[0], links.at(-1)];
  if (!turn || !first || !last) return;
  let work: Order['unnamedWork'];
  const newest = links.flatMap(commitsOf).slice(-SIGNS_SEARCHED).reverse();
  for (const commit of newest.filter((one) => one.parents.length === 1 && isUnclaimed(state, one))) {
    const { inside, outside } = await pathsByOwns(replay.reader.repo, state, turn.agent, commit);
    if (inside.length === 0 || outside.length > 0) continue;
    work = { commit: commit.oid, author: titleOf(commit.author.name) };
    break;
  }
  const step = { from: first.from, to: last.commit.oid };
  await replay.pushed(last.commit, { by: BOT, action: { kind: 'unnamed', step, work } });
}

async function absorbRequest(
  replay: Replay,
  link: Link,
  changes: FileChange[],
  request: UnsignedRequest,
): Promise<void> {
  const { snapshot } = replay;
  const { from, commit } = link;
  const { by, action } = request;
  const agent = by.kind === 'agent' ? exactName(agentNames(snapshot.state), by.name) : undefined;
  const besides = changes.filter((change) => !isGuarded(change));
  if (agent && besides.length > 0)
    await noteWork(replay, { agent, commit, step: { from, to: commit.oid }, changes: besides });

  // Where the gates or an earlier commit changed the course of things, a difference is nobody's doing.
  const mayDiffer = snapshot.isUnsettled || snapshot.state.turn?.awaitsGates !== undefined;
  const judged = besides.length > 0 ? commit.oid : from;
  // In format 1 a hand-in does not say what its gates passed, and later commits rest on its having passed.
  const hasPassed = action.kind === 'done' && (action.judged === judged || snapshot.format < FORMAT);
  const id = trailersOf(commit, 'Request')[0];
  const outcome = await replay.pushed(commit, { ...request, id }, { commit: judged, hasPassed });
  const differing = unexplained(replay, changes);
  if (differing.length > 0) snapshot.isUnsettled = true;
  const isOverruled = outcome === 'reopened' || snapshot.state.turn?.awaitsGates !== undefined;
  if (!mayDiffer && !isOverruled) await replay.reportUndone(commit, differing);
}

/** Returns the link's edit of TURN, which is the caller's to apply. */
async function absorbPlain(replay: Replay, link: Link, changes: FileChange[]): Promise<TurnEdit | undefined> {
  const { state } = replay.snapshot;
  const edit = changes.some(({ path }) => path === TURN_FILE) ? await readTurnEdit(replay, link) : undefined;
  const shares = await sharesOf(replay, link, changes);
  // Deleting the holder's mail does no harm, so there it takes no evidence.
  const holder = commitsOf(link).some((commit) => isUnclaimed(state, commit)) ? externalTurn(state)?.agent : undefined;
  const readers = new Set(
    [...shares.map(({ agent }) => agent), holder, edit?.agent].filter((name) => name !== undefined),
  );
  const readBy = (agent: string, { path, after }: FileChange): number | undefined =>
    after ? undefined : ownMailId(path, agent);
  const isAllowed = (change: FileChange): boolean =>
    change.path === TURN_FILE || [...readers].some((agent) => readBy(agent, change) !== undefined);

  if (!soleAgent(state, link)) await noteUnnamed(replay, [link]);
  if (edit?.agent && (edit.isUnnamed || edit.isSquash)) {
    const { commit, agent, isSquash } = edit;
    const isMergeEdit = commit.parents.length > 1 || undefined;
    const step = { from: commit.parents[0] ?? link.from, to: commit.oid, isMergeEdit, isClaimed: true } as const;
    const own = await changesOf(replay.reader.repo, step);
    // An unnamed commit's work is claimed with the hand-in, together with its author's other commits.
    shares.push({ agent, commit, step, changes: own.filter(({ path }) => isSquash || isRecordPath(path)) });
  }
  for (const share of shares)
    await noteWork(replay, { ...share, changes: share.changes.filter((one) => !isAllowed(one)) });
  for (const name of readers) {
    const mail = changes.flatMap((change) => readBy(name, change) ?? []);
    const by: Actor = { kind: 'author', name };
    if (mail.length > 0) await replay.pushed(link.commit, { by, action: { kind: 'read', mail } });
  }
  await replay.reportUndone(
    link.commit,
    unexplained(
      replay,
      changes.filter((change) => !isAllowed(change)),
    ),
  );
  return edit;
}

/** Believes commits that carry no valid signature, each only as far as the rules let an agent do it. It runs no script. */
export async function absorbPushed(replay: Replay, all: Link[]): Promise<void> {
  const { objects } = replay.reader.repo;
  // An edit of TURN waits for the same agent's further commits, which are part of what it hands in.
  let waiting: TurnEdit | undefined;

  async function absorbOne(link: Link): Promise<void> {
    const request = requestOf(link);
    if (waiting && (request || !waiting.agent || soleAgent(replay.snapshot.state, link) !== waiting.agent)) {
      await applyTurnEdit(replay, waiting);
      waiting = undefined;
    }
    const changes = await diffCommits(objects, link.from, link.commit.oid);
    await stepOnto(replay, link, changes);
    if (request) await absorbRequest(replay, link, changes, request);
    else waiting = (await absorbPlain(replay, link, changes)) ?? waiting;
  }

  /** Outside commits that leave the record alone are taken in one stride, and the others are found by halving. */
  async function absorbStretch(links: Link[]): Promise<void> {
    const [first, last] = [links[0], links.at(-1)];
    if (!first || !last) return;
    if (first === last) return absorbOne(first);
    const isOutside = !waiting && links.every((link) => namesNobody(replay.snapshot.state, link));
    if (isOutside && (await isSameRecord(objects, first.from, last.commit.oid))) {
      replay.stepTo(last.commit.oid, links.flatMap(commitsOf).length);
      return noteUnnamed(replay, links);
    }
    const middle = links.length >> 1;
    await absorbStretch(links.slice(0, middle));
    await absorbStretch(links.slice(middle));
  }

  await absorbStretch(all);
  if (waiting) await applyTurnEdit(replay, waiting);
}
