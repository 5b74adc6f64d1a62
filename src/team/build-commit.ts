import type { Link } from '../record/history.ts';
import { isRecordPath } from '../record/layout.ts';
import { withRecordOf } from '../record/merge.ts';
import { newId } from '../record/new-id.ts';
import type { Oid } from '../record/objects.ts';
import { branchRef, type RefUpdate } from '../record/remote.ts';
import { identityOf, sign, teamLabel, trailer } from '../record/trailers.ts';
import { type Edits, type Entry, editTree } from '../record/trees.ts';
import { wasHandled } from '../rules/decide.ts';
import type { Event } from '../rules/event.ts';
import { type Refusal, refuse, refuseWith } from '../rules/refusal.ts';
import type { Action, Actor, Request } from '../rules/request.ts';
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
  awaitsGates?: Oid;
  /** The agent's work, built on the tip. It lands just before the record's commit. */
  work?: Link[];
  /** Files that the record's commit changes besides the state. */
  files?: Edits;
  /** The work as the record's commit leaves it, where that differs from the tip's by more than `files`. */
  tree?: Entry;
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
  /** What was believed before. */
  before: Snapshot;
  /** The state and the events that the commit records. `own` are those of its request. */
  decided: Snapshot;
  own: Event[];
}

const OTHER_KEY =
  'This record was signed with another key. Set TURNBOT_KEY to that key, or have an owner approve the record in chat.';

function messageOf({ id = '', by, action }: Request, circumstances: Circumstances): string {
  const { now, hasWork, isSigned, before, decided, own } = circumstances;
  const names = new Set([before, decided].map(({ state }) => teamLabel(state.settings.name)));
  return [
    `${commitSubject(action, by, action.kind === 'settle' ? decided.loose : own)}${hasWork ? '' : ' [skip ci]'}\n\n`,
    trailer('Request', id),
    // Two writers can build the very same commit, and then both pushes would report success.
    trailer('Attempt', newId()),
    ...Array.from(names, (name) => trailer('Team', name)),
    trailer('Previous', before.base),
    by.kind === 'agent' ? trailer('Agent', by.name) : '',
    isSigned ? '' : trailer('Action', { at: now, by, action }),
    ...decided.loose.map((event) => trailer('Event', event)),
  ].join('');
}

export interface Built {
  recorded: Recorded;
  /** What to believe once the push has landed. */
  snapshot: Snapshot;
  update: RefUpdate;
  request: Request;
}

/** These name things. A password that happens to be the same word must not change them. */
const NAMING_FIELDS = new Set('kind agent from to next gate status runner as cause note part verdict'.split(' '));

/** Settings are left alone: they were checked as their owner typed them, and JSON would lose their infinities. */
function withoutSecrets(request: Request, redact: (text: string) => string): Request {
  if (request.action.kind === 'configure') return request;
  const texts = JSON.stringify({ action: request.action, findings: request.findings });
  const redactText = (key: string, value: unknown): unknown =>
    typeof value === 'string' && !NAMING_FIELDS.has(key) ? redact(value) : value;
  return { ...request, ...JSON.parse(texts, redactText) };
}

async function commitOf(
  { key, repo: { objects } }: Team,
  request: Request,
  { work = [], files = new Map(), tree }: Prepared,
  circumstances: Omit<Circumstances, 'hasWork' | 'isSigned'>,
): Promise<Oid> {
  const { by } = request;
  const { decided, now } = circumstances;
  const hasWork = work.length > 0 || tree !== undefined || [...files.keys()].some((path) => !isRecordPath(path));
  const root = tree ? await withRecordOf(objects, tree, decided.tip) : decided.tip;
  const unsigned = {
    tree: await editTree(objects, root, new Map([...decided.repairs, ...files])),
    parents: [decided.tip],
    author: identityOf(by.kind === 'agent' ? by.name : 'turnbot', now),
    message: messageOf(request, { ...circumstances, hasWork, isSigned: key !== undefined }),
  };
  return objects.writeCommit(key ? sign(unsigned, key) : unsigned);
}

/**
 * Decides a request on the team's snapshot, and writes the commit that records it. Nothing is pushed.
 * `reword` may change the request's texts.
 */
export async function buildCommit(
  team: Team,
  intent: Required<Intent>,
  reword: (request: Request) => Request,
): Promise<Built | Refusal> {
  const { snapshot: before, key, repo } = team;
  const { id, by } = intent;
  if (wasHandled(before.state, id)) return refuse({ why: 'duplicate' });
  const prepared = typeof intent.action === 'function' ? await intent.action(before) : { action: intent.action };
  if ('why' in prepared) return prepared;
  if (before.isForeign && prepared.action.kind !== 'adopt') return refuseWith(OTHER_KEY);

  const now = Date.now();
  const { action, findings, awaitsGates, work = [] } = prepared;
  const request = reword(withoutSecrets({ id, by, action, findings, awaitsGates }, team.redact));
  const replay = new Replay(team, before);
  await absorbPushed(replay, work);
  await replay.claimFor(request);
  if (key) replay.snapshot.state = { ...replay.snapshot.state, isSigned: true };
  // A request that will be replayed must come out the same for a reader who knows the branch by a later name.
  if (key || !before.state.isSigned) replay.snapshot.state = { ...replay.snapshot.state, branch: repo.branch };
  const decision = await replay.apply(request, now);
  if (decision.kind === 'refused') return decision;

  const { snapshot: decided } = replay;
  const { state, settingsAt } = decided;
  const commit = await commitOf(team, request, prepared, { now, before, decided, own: decision.events });
  return {
    recorded: { kind: 'recorded', commit, before: before.state, state, events: decision.events },
    snapshot: settledAt(commit, state, state.proposal ? settingsAt : commit),
    update: { ref: branchRef(repo), from: before.tip, to: commit },
    request,
  };
}
