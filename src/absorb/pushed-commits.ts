import { parseTurn, type TurnLine } from '../record/documents.ts';
import type { Link } from '../record/history.ts';
import { isRecordPath, isSettingsPath, ownMailId, PROTOCOL_FILE, TURN_FILE } from '../record/layout.ts';
import type { Commit } from '../record/objects.ts';
import { trailersOf } from '../record/trailers.ts';
import { diffCommits, type FileChange, isSame, textAt } from '../record/trees.ts';
import { titleOf } from '../rules/limits.ts';
import { type Authorship, agentBehind, namedAgent } from '../rules/pushes.ts';
import { agentNames } from '../rules/queries.ts';
import { type Action, type Actor, BOT, unsignedRequestSchema } from '../rules/request.ts';
import type { Replay } from './replay.ts';
import { reviewSettings } from './settings.ts';

/** A change to TURN. It takes effect after the same agent's further commits, which are part of what it hands in. */
interface TurnEdit {
  line: TurnLine;
  agent?: string;
  commit: Commit;
  subject: string;
}

function authorshipOf(commit: Commit): Authorship {
  return { ...commit.author, trailer: trailersOf(commit, 'Agent').at(-1) };
}

function requestOf(commit: Commit): ReturnType<typeof unsignedRequestSchema.parse> | undefined {
  const [json] = trailersOf(commit, 'Action');
  try {
    return json === undefined ? undefined : unsignedRequestSchema.parse(JSON.parse(json));
  } catch {
    // It is then a plain commit, whose changes to the record are undone and reported.
    return undefined;
  }
}

/** Believes commits that carry no valid signature, each only as far as the rules let an agent do it. */
export class PushedCommits {
  readonly #replay: Replay;
  #turnEdit: TurnEdit | undefined;

  constructor(replay: Replay) {
    this.#replay = replay;
  }

  async absorb(links: Link[]): Promise<void> {
    for (const link of links) await this.#absorbOne(link);
    await this.#applyTurnEdit();
  }

  async #absorbOne(link: Link): Promise<void> {
    const { snapshot, reader } = this.#replay;
    const { commit } = link;
    const changes = await diffCommits(reader.repo.objects, link.from, commit.oid);
    const request = link.mergedIn.length === 0 ? requestOf(commit) : undefined;
    if (request || this.#agentOf(link, changes) !== this.#turnEdit?.agent) await this.#applyTurnEdit();
    const agent =
      request?.by.kind === 'agent' ? namedAgent(snapshot.state, authorshipOf(commit)) : this.#agentOf(link, changes);

    const isGuarded = ({ path }: FileChange): boolean =>
      isRecordPath(path) && !isSettingsPath(path) && path !== PROTOCOL_FILE;
    const guarded = changes.filter(isGuarded);
    for (const { path, before } of guarded) {
      if (!snapshot.repairs.has(path)) snapshot.repairs.set(path, before);
    }
    snapshot.tip = commit.oid;
    snapshot.depth += 1;
    if (changes.some(({ path }) => isSettingsPath(path))) await reviewSettings(this.#replay, commit);

    const isAllowed = ({ path, after }: FileChange): boolean =>
      path === TURN_FILE || (agent !== undefined && !after && ownMailId(path, agent) !== undefined);
    const forbidden = request ? [] : guarded.filter((change) => !isAllowed(change));
    if (agent) await this.#noteCommit(link, agent, changes, forbidden, request !== undefined);
    if (request) {
      const { by, action, at } = request;
      const wasUnsettled = snapshot.isUnsettled;
      const outcome = await this.#request(by, action, commit, { id: trailersOf(commit, 'Request')[0], at });
      const differing = guarded.filter(({ path, after }) => !isSame(snapshot.repairs.get(path), after));
      if (differing.length > 0) snapshot.isUnsettled = true;
      // Where the gates or an earlier commit changed the course of things, a difference is nobody's doing.
      if (outcome !== 'reopened' && !wasUnsettled) await this.#reportUndone(differing, commit);
      return;
    }
    await this.#reportUndone(
      forbidden.filter(({ path, after }) => !isSame(snapshot.repairs.get(path), after)),
      commit,
    );
    if (guarded.some(({ path }) => path === TURN_FILE)) await this.#noteTurnEdit(link, agent);
  }

  #agentOf({ commit, mergedIn }: Link, changes: FileChange[]): string | undefined {
    const { state } = this.#replay.snapshot;
    const named = [commit, ...mergedIn].map((one) => namedAgent(state, authorshipOf(one))).find(Boolean);
    const changesOnlySettings = changes.length > 0 && changes.every(({ path }) => isSettingsPath(path));
    const isTurnbots = trailersOf(commit, 'Request').length > 0;
    return named ?? (isTurnbots ? undefined : agentBehind(state, authorshipOf(commit), changesOnlySettings));
  }

  async #noteCommit(
    link: Link,
    agent: string,
    changes: FileChange[],
    forbidden: FileChange[],
    isRequest: boolean,
  ): Promise<void> {
    const { commit } = link;
    const by: Actor = { kind: 'author', name: agent };
    const hasWork = changes.some(({ path }) => !isRecordPath(path));
    const tampered = [...forbidden, ...changes.filter(({ path }) => isSettingsPath(path))].map(({ path }) => path);
    if (isRequest && !hasWork && tampered.length === 0) return;
    const order = Number(trailersOf(commit, 'Order')[0]) || undefined;
    await this.#request(
      by,
      { kind: 'committed', step: { from: link.from, to: commit.oid }, hasWork, tampered, order },
      commit,
    );
    const mail = changes.flatMap(({ path, after }) => (after || isRequest ? [] : (ownMailId(path, agent) ?? [])));
    if (mail.length > 0) await this.#request(by, { kind: 'read', mail }, commit);
  }

  async #noteTurnEdit({ from, commit, mergedIn }: Link, agent: string | undefined): Promise<void> {
    const { snapshot, reader } = this.#replay;
    const agents = agentNames(snapshot.state);
    const lineAt = async (oid: string): Promise<TurnLine> =>
      parseTurn(await textAt(reader.repo.objects, oid, TURN_FILE), agents);
    const line = await lineAt(commit.oid);
    if (JSON.stringify(line) === JSON.stringify(await lineAt(from))) return;
    const worded = [commit, ...mergedIn].find(({ parents }) => parents.length < 2) ?? commit;
    this.#turnEdit = { line, agent, commit, subject: titleOf(worded.message) || 'Finished' };
  }

  async #applyTurnEdit(): Promise<void> {
    if (!this.#turnEdit) return;
    const { line, agent, commit, subject } = this.#turnEdit;
    const { snapshot } = this.#replay;
    const { turn, broken } = snapshot.state;
    this.#turnEdit = undefined;
    snapshot.isUnsettled = true;
    if (line.kind === 'broken') {
      await this.#request(
        BOT,
        { kind: 'set-broken', broken: broken ?? { kind: 'turn', commit: commit.oid, reason: line.reason } },
        commit,
      );
      return;
    }
    if (broken?.kind === 'turn') await this.#request(BOT, { kind: 'set-broken', broken: undefined }, commit);
    const next = line.kind === 'agent' ? line.agent : undefined;
    const isAsItStands = line.kind === 'agent' ? line.order === turn?.id && next === turn?.agent : turn === null;
    if (isAsItStands) return;

    const action: Action =
      turn || !next ? { kind: 'done', summary: subject, next } : { kind: 'assign', agent: next, text: subject };
    const outcome = agent ? await this.#request({ kind: 'author', name: agent }, action, commit) : 'refused';
    if (outcome === 'refused') await this.#reportUndone([{ path: TURN_FILE }], commit);
  }

  async #request(
    by: Actor,
    action: Action,
    commit: Commit,
    { id, at = commit.author.at }: { id?: string; at?: number } = {},
  ): Promise<'accepted' | 'reopened' | 'refused'> {
    const { turn } = this.#replay.snapshot.state;
    const isHolder = turn !== null && 'name' in by && by.name === turn.agent;
    const findings = action.kind === 'done' && isHolder ? await this.#replay.gate(turn) : [];
    const decision = await this.#replay.apply({ id, by, action, findings }, at, commit.oid);
    if (decision.kind === 'refused') return 'refused';
    return findings.length > 0 ? 'reopened' : 'accepted';
  }

  async #reportUndone(changes: FileChange[], commit: Commit): Promise<void> {
    if (changes.length === 0) return;
    this.#replay.snapshot.isUnsettled = true;
    await this.#request(BOT, { kind: 'report-undone', paths: changes.slice(0, 5).map(({ path }) => path) }, commit);
  }
}
