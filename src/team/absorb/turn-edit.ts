import { parseTurn, type TurnLine } from '../../record/documents.ts';
import type { Link } from '../../record/history.ts';
import { TURN_FILE } from '../../record/layout.ts';
import type { Commit, Objects, Oid } from '../../record/objects.ts';
import { entryAt, isSame, textAt } from '../../record/trees.ts';
import { titleOf } from '../../rules/limits.ts';
import { exactName } from '../../rules/names.ts';
import { externalTurn } from '../../rules/pushes.ts';
import { agentNames, orderToJudge } from '../../rules/queries.ts';
import { type Action, BOT } from '../../rules/request.ts';
import type { State } from '../../rules/state.ts';
import { agentNamedBy, claimOfAuthor, isUnclaimed } from './authorship.ts';
import type { Replay } from './replay.ts';

/** A change to TURN with plain git, which is a request like `done`. */
export interface TurnEdit {
  line: TurnLine;
  /** The commit that made the change, which a merge may have brought in. */
  commit: Commit;
  /** Whose request it is. Absent for an outside commit. */
  agent?: string;
  /** The commit names nobody, and is taken for the holder's because it hands the turn in. */
  isUnnamed: boolean;
  /** The commit is somebody's squash of the holder's commits, whose trailers are still in its text. */
  isSquash?: boolean;
}

const NAMED_IN_TEXT = /^\s*Turnbot-Agent:(.*)$/gim;
/** How `git merge --squash` begins a message, up to the newest commit's subject. */
const SQUASH_HEADING = /^Squashed commit of the following:\n.*?\n {4}/s;

async function commitThatEdited(objects: Objects, { commit, mergedIn }: Link): Promise<Commit> {
  const edited = await entryAt(objects, commit.oid, TURN_FILE);
  for (const candidate of mergedIn.toReversed()) {
    const [parent, other] = candidate.parents;
    if (parent === undefined || other !== undefined) continue;
    const [before, after] = await Promise.all([parent, candidate.oid].map((oid) => entryAt(objects, oid, TURN_FILE)));
    if (isSame(after, edited) && !isSame(before, edited)) return candidate;
  }
  return commit;
}

function isAsItStands({ turn }: State, line: TurnLine): boolean {
  if (line.kind === 'agent') return line.order === turn?.id && line.agent === turn?.agent;
  return line.kind === 'none' && (turn === null || turn.awaitsGates !== undefined);
}

/** Undefined if the line still says the same. */
export async function readTurnEdit({ reader, snapshot: { state } }: Replay, link: Link): Promise<TurnEdit | undefined> {
  const { objects } = reader.repo;
  const lineAt = async (oid: Oid): Promise<TurnLine> =>
    parseTurn(await textAt(objects, oid, TURN_FILE), agentNames(state));
  const line = await lineAt(link.commit.oid);
  if (JSON.stringify(line) === JSON.stringify(await lineAt(link.from))) return undefined;

  const commit = await commitThatEdited(objects, link);
  const named = agentNamedBy(state, commit);
  // No agent writes a number. Such a line comes back with a revert, or from the wrong side of a merge.
  const isHandIn =
    (line.kind === 'none' || (line.kind === 'agent' && line.order === undefined)) && !isAsItStands(state, line);
  const holder = isHandIn && !named ? externalTurn(state)?.agent : undefined;
  if (holder === undefined) return { line, commit, agent: named, isUnnamed: false };
  const isSquash = Array.from(commit.message.matchAll(NAMED_IN_TEXT)).some(([, name = '']) =>
    exactName([holder], name.trim()),
  );
  const isUnnamed = !isSquash && isUnclaimed(state, commit);
  return { line, commit, agent: isSquash || isUnnamed ? holder : undefined, isUnnamed, isSquash };
}

async function handIn(replay: Replay, { line, commit, agent, isUnnamed }: TurnEdit): Promise<void> {
  const { state } = replay.snapshot;
  const { turn } = state;
  if (isUnnamed && turn && !turn.awaitsGates) {
    await replay.pushed(commit, { by: BOT, action: await claimOfAuthor(replay.reader.repo, state, turn, commit) });
  }
  const next = line.kind === 'agent' ? line.agent : undefined;
  const summary = titleOf(commit.message.replace(SQUASH_HEADING, '')) || 'Finished';
  const action: Action =
    turn || !next ? { kind: 'done', summary, next } : { kind: 'assign', agent: next, text: summary };
  const outcome = agent ? await replay.pushed(commit, { by: { kind: 'author', name: agent }, action }) : 'refused';
  if (outcome === 'refused') await replay.reportUndone(commit, [TURN_FILE]);
}

export async function applyTurnEdit(replay: Replay, edit: TurnEdit): Promise<void> {
  const { snapshot } = replay;
  const { line, commit } = edit;
  const { broken } = snapshot.state;
  if (line.kind === 'broken') {
    const found = broken ?? { kind: 'turn', commit: commit.oid, reason: line.reason };
    await replay.pushed(commit, { by: BOT, action: { kind: 'set-broken', broken: found } });
  } else {
    if (broken?.kind === 'turn')
      await replay.pushed(commit, { by: BOT, action: { kind: 'set-broken', broken: undefined } });
    if (!isAsItStands(snapshot.state, line)) await handIn(replay, edit);
  }
  // A hand-in that waits for the gates needs no write of its own, since their verdict is one.
  if (broken || line.kind === 'broken' || !orderToJudge(snapshot.state)) snapshot.isUnsettled = true;
}
