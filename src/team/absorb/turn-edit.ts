import { parseTurn, type TurnLine } from '../../record/documents.ts';
import type { Link } from '../../record/history.ts';
import { TURN_FILE } from '../../record/layout.ts';
import type { Commit, Oid } from '../../record/objects.ts';
import { textAt } from '../../record/trees.ts';
import { titleOf } from '../../rules/limits.ts';
import { agentNames } from '../../rules/queries.ts';
import { type Action, BOT } from '../../rules/request.ts';
import type { Replay } from './replay.ts';

/** A change to TURN with plain git, which is a request like `done`. */
export interface TurnEdit {
  line: TurnLine;
  agent?: string;
  commit: Commit;
  summary: string;
}

/** Undefined if the line still says the same. */
export async function readTurnEdit(
  replay: Replay,
  link: Link,
  agent: string | undefined,
): Promise<TurnEdit | undefined> {
  const { from, commit, mergedIn } = link;
  const agents = agentNames(replay.snapshot.state);
  const lineAt = async (oid: Oid): Promise<TurnLine> =>
    parseTurn(await textAt(replay.reader.repo.objects, oid, TURN_FILE), agents);
  const line = await lineAt(commit.oid);
  if (JSON.stringify(line) === JSON.stringify(await lineAt(from))) return undefined;
  const worded = [commit, ...mergedIn].find(({ parents }) => parents.length < 2) ?? commit;
  return { line, agent, commit, summary: titleOf(worded.message) || 'Finished' };
}

export async function applyTurnEdit(replay: Replay, { line, agent, commit, summary }: TurnEdit): Promise<void> {
  const { turn, broken } = replay.snapshot.state;
  replay.snapshot.isUnsettled = true;
  if (line.kind === 'broken') {
    const found = broken ?? { kind: 'turn', commit: commit.oid, reason: line.reason };
    await replay.pushed(commit, { by: BOT, action: { kind: 'set-broken', broken: found } });
    return;
  }
  if (broken?.kind === 'turn') {
    await replay.pushed(commit, { by: BOT, action: { kind: 'set-broken', broken: undefined } });
  }
  const next = line.kind === 'agent' ? line.agent : undefined;
  const isAsItStands = line.kind === 'agent' ? line.order === turn?.id && next === turn?.agent : turn === null;
  if (isAsItStands) return;

  const action: Action =
    turn || !next ? { kind: 'done', summary, next } : { kind: 'assign', agent: next, text: summary };
  const outcome = agent ? await replay.pushed(commit, { by: { kind: 'author', name: agent }, action }) : 'refused';
  if (outcome === 'refused') await replay.reportUndone(commit, [TURN_FILE]);
}
