import { createHash, randomBytes } from 'node:crypto';
import { absorbPushed } from './absorb/pushed-commits.ts';
import { Replay } from './absorb/replay.ts';
import type { Snapshot } from './absorb/snapshot.ts';
import type { Link } from './record/history.ts';
import { isRecordPath } from './record/layout.ts';
import type { Oid } from './record/objects.ts';
import { branchRef, isAncestor, type RefUpdate } from './record/remote.ts';
import { identityOf, sign, trailer } from './record/trailers.ts';
import { type Edits, editTree } from './record/trees.ts';
import type { Event } from './rules/event.ts';
import { type Refusal, refuse, refuseWith } from './rules/refusal.ts';
import type { Action, Actor, Request } from './rules/request.ts';
import { keptRef } from './rules/runs.ts';
import type { Finding, State } from './rules/state.ts';
import type { Team } from './team.ts';
import { commitSubject } from './views/commit-subject.ts';

/** A request with what goes into the same push. */
export interface Prepared {
  action: Action;
  findings?: Finding[];
  /** The agent's work, built on the tip. It lands just before the record's commit. */
  work?: Link[];
  /** Files that the record's commit changes besides the state. */
  files?: Edits;
  refs?: RefUpdate[];
}

/** Called again after each lost race, because work is rebased but a decision never is. */
export type Preparation = (snapshot: Snapshot) => Promise<Prepared | Refusal>;

export interface Intent {
  /** Whatever names the request for good, such as a chat message. Without it, each call is a new request. */
  id?: string;
  by: Actor;
  action: Action | Preparation;
}

export interface Recorded {
  kind: 'recorded';
  commit: Oid;
  before: State;
  state: State;
  events: Event[];
}

const MAX_ATTEMPTS = 40;
/** A push may fail with the branch unmoved while another push holds its lock. */
const MAX_PLAIN_FAILURES = 3;

export function newId(): string {
  return randomBytes(6).toString('base64url');
}

/** The snapshot as it will be once this work is on the branch. */
export async function withWork(team: Team, snapshot: Snapshot, work: Link[]): Promise<Replay> {
  const replay = new Replay(team, snapshot);
  await absorbPushed(replay, work);
  return replay;
}

function messageOf(request: Request, now: number, events: Event[], isSigned: boolean, hasWork: boolean): string {
  const { id = '', by, action } = request;
  return [
    `${commitSubject(action, by, events)}${hasWork ? '' : ' [skip ci]'}\n\n`,
    trailer('Request', id),
    // Two writers can build the very same commit, and then both pushes would report success.
    trailer('Attempt', newId()),
    by.kind === 'agent' ? trailer('Agent', by.name) : '',
    isSigned ? '' : trailer('Action', { at: now, by, action }),
    ...events.map((event) => trailer('Event', event)),
  ].join('');
}

interface Built {
  recorded: Recorded;
  snapshot: Snapshot;
  updates: RefUpdate[];
}

async function build(team: Team, { id, by, action: wanted }: Intent & { id: string }): Promise<Built | Refusal> {
  const { snapshot: before, key, repo } = team;
  if (Object.values(before.state.handled).some((ids) => ids.split(' ').includes(id)))
    return refuse({ why: 'duplicate' });
  const prepared = typeof wanted === 'function' ? await wanted(before) : { action: wanted };
  if ('why' in prepared) return prepared;
  const { findings, work = [], files = new Map(), refs = [] } = prepared;
  const action: Action = JSON.parse(JSON.stringify(prepared.action), (_key, value) =>
    typeof value === 'string' ? team.redact(value) : value,
  );
  if (before.isForeign && action.kind !== 'adopt') {
    return refuseWith(
      'This record was signed with another key. Set TURNBOT_KEY to that key, or have an owner approve the record in chat.',
    );
  }

  const now = Date.now();
  const replay = await withWork(team, before, work);
  if (key) replay.snapshot.state = { ...replay.snapshot.state, isSigned: true };
  const request = { id, by, action: action.kind === 'configure' ? prepared.action : action, findings };
  const decision = await replay.apply(request, now);
  if (decision.kind === 'refused') return decision;

  const { tip, state, repairs, loose, settingsAt } = replay.snapshot;
  const hasWork = work.length > 0 || [...files.keys()].some((path) => !isRecordPath(path));
  const unsigned = {
    tree: await editTree(repo.objects, tip, new Map([...repairs, ...files])),
    parents: [tip],
    author: identityOf(by.kind === 'agent' ? by.name : 'turnbot', now),
    message: messageOf(request, now, loose, key !== undefined, hasWork),
  };
  const commit = repo.objects.writeCommit(key ? sign(unsigned, key) : unsigned);
  // What a force-push cut off must stay on the remote until an owner has decided.
  const lost = state.broken?.kind === 'history' && before.isUnsettled ? [state.broken.commit] : [];
  const settled = { repairs: new Map(), loose: [], isUnsettled: false, depth: 0, isForeign: false };
  return {
    recorded: { kind: 'recorded', commit, before: before.state, state, events: decision.events },
    snapshot: { ...settled, tip: commit, state, settingsAt: state.proposal ? settingsAt : commit },
    updates: [
      { ref: branchRef(repo), from: before.tip, to: commit },
      ...refs,
      ...lost.map((to) => ({ ref: keptRef('team', to), to })),
    ],
  };
}

async function attempt(team: Team, intent: Intent & { id: string }): Promise<Recorded | Refusal> {
  let isFresh = false;
  let plainFailures = 0;
  for (let attempts = 1; ; attempts++) {
    const { tip } = team.snapshot;
    const built = await build(team, intent);
    if ('why' in built) {
      // A refusal must rest on the remote as it is now.
      if (isFresh || built.why === 'duplicate') return built;
      await team.catchUp();
      isFresh = true;
      if (team.snapshot.tip === tip) return built;
      continue;
    }
    const result = await team.push(built.updates);
    if (result.isPushed) {
      team.adopt(built.snapshot);
      return built.recorded;
    }
    await team.catchUp();
    isFresh = true;
    const hasMoved = team.snapshot.tip !== tip;
    const answerWasLost =
      hasMoved &&
      result.staleRefs.length === 0 &&
      (await isAncestor(team.repo, built.recorded.commit, team.snapshot.tip));
    if (answerWasLost) return built.recorded;
    if (!hasMoved) plainFailures += 1;
    if (plainFailures >= MAX_PLAIN_FAILURES || attempts >= MAX_ATTEMPTS) throw result.error;
    // Writers that keep colliding spread out.
    if (attempts > 1) await new Promise((resolve) => setTimeout(resolve, Math.random() * 20 * attempts));
  }
}

/**
 * The one write path. It decides on the cached tip and pushes at once, so that a write costs one trip to the remote.
 * When it resolves as recorded, the push has landed. It throws a `RemoteError` if the remote cannot be used.
 */
export function execute(team: Team, intent: Intent): Promise<Recorded | Refusal> {
  const id = intent.id === undefined ? newId() : createHash('sha256').update(intent.id).digest('base64url').slice(0, 8);
  return team.exclusively(() => attempt(team, { ...intent, id }));
}
