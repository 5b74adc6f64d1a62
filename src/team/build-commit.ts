import type { Link } from '../record/history.ts';
import { isRecordPath } from '../record/layout.ts';
import { newId } from '../record/new-id.ts';
import type { Oid } from '../record/objects.ts';
import { branchRef, type RefUpdate } from '../record/remote.ts';
import { identityOf, sign, trailer } from '../record/trailers.ts';
import { type Edits, editTree } from '../record/trees.ts';
import { wasHandled } from '../rules/decide.ts';
import type { Event } from '../rules/event.ts';
import { type Refusal, refuse, refuseWith } from '../rules/refusal.ts';
import type { Action, Actor, Request } from '../rules/request.ts';
import { keptRef } from '../rules/runs.ts';
import type { Finding, State } from '../rules/state.ts';
import { commitSubject } from '../views/commit-subject.ts';
import { absorbPushed } from './absorb/pushed-commits.ts';
import { Replay } from './absorb/replay.ts';
import { type Snapshot, settledAt } from './absorb/snapshot.ts';
import type { Team } from './team.ts';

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

interface Circumstances {
  now: number;
  hasWork: boolean;
  isSigned: boolean;
}

const OTHER_KEY =
  'This record was signed with another key. Set TURNBOT_KEY to that key, or have an owner approve the record in chat.';

/** The snapshot as it will be once this work is on the branch. */
export async function withWork(team: Team, snapshot: Snapshot, work: Link[]): Promise<Replay> {
  const replay = new Replay(team, snapshot);
  await absorbPushed(replay, work);
  return replay;
}

function messageOf(
  { id = '', by, action }: Request,
  events: Event[],
  { now, hasWork, isSigned }: Circumstances,
): string {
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

export interface Built {
  recorded: Recorded;
  /** What to believe once the push has landed. */
  snapshot: Snapshot;
  updates: RefUpdate[];
}

/** Settings are left alone: they were checked as their owner typed them, and JSON would lose their infinities. */
function withoutSecrets(action: Action, redact: (text: string) => string): Action {
  if (action.kind === 'configure') return action;
  return JSON.parse(JSON.stringify(action), (_key, value) => (typeof value === 'string' ? redact(value) : value));
}

async function commitOf(
  team: Team,
  decided: Snapshot,
  request: Request,
  prepared: Prepared,
  now: number,
): Promise<Oid> {
  const { key, repo } = team;
  const { by } = request;
  const { work = [], files = new Map() } = prepared;
  const hasWork = work.length > 0 || [...files.keys()].some((path) => !isRecordPath(path));
  const unsigned = {
    tree: await editTree(repo.objects, decided.tip, new Map([...decided.repairs, ...files])),
    parents: [decided.tip],
    author: identityOf(by.kind === 'agent' ? by.name : 'turnbot', now),
    message: messageOf(request, decided.loose, { now, hasWork, isSigned: key !== undefined }),
  };
  return repo.objects.writeCommit(key ? sign(unsigned, key) : unsigned);
}

/** What a force-push cut off must stay on the remote until an owner has decided. */
function keepingLost({ isUnsettled }: Snapshot, { broken }: State): RefUpdate[] {
  if (broken?.kind !== 'history' || !isUnsettled) return [];
  return [{ ref: keptRef('team', broken.commit), to: broken.commit }];
}

/** Decides a request on the team's snapshot, and writes the commit that records it. Nothing is pushed. */
export async function buildCommit(team: Team, intent: Required<Intent>): Promise<Built | Refusal> {
  const { snapshot: before, key, repo } = team;
  const { id, by } = intent;
  if (wasHandled(before.state, id)) return refuse({ why: 'duplicate' });
  const prepared = typeof intent.action === 'function' ? await intent.action(before) : { action: intent.action };
  if ('why' in prepared) return prepared;
  if (before.isForeign && prepared.action.kind !== 'adopt') return refuseWith(OTHER_KEY);

  const now = Date.now();
  const request = { id, by, action: withoutSecrets(prepared.action, team.redact), findings: prepared.findings };
  const replay = await withWork(team, before, prepared.work ?? []);
  if (key) replay.snapshot.state = { ...replay.snapshot.state, isSigned: true };
  const decision = await replay.apply(request, now);
  if (decision.kind === 'refused') return decision;

  const { state, settingsAt } = replay.snapshot;
  const commit = await commitOf(team, replay.snapshot, request, prepared, now);
  const branch = { ref: branchRef(repo), from: before.tip, to: commit };
  return {
    recorded: { kind: 'recorded', commit, before: before.state, state, events: decision.events },
    snapshot: settledAt(commit, state, state.proposal ? settingsAt : commit),
    updates: [branch, ...(prepared.refs ?? []), ...keepingLost(before, state)],
  };
}
