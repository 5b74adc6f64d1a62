import type { Snapshot } from './absorb/snapshot.ts';
import { execute, type Prepared, type Recorded, withWork } from './execute.ts';
import { recordFinding } from './gates/owns.ts';
import { parseTurn } from './record/documents.ts';
import type { Link } from './record/history.ts';
import { GATES_FOLDER, isRecordPath, ownMailId, TURN_FILE } from './record/layout.ts';
import { fetchRef, type RefUpdate } from './record/remote.ts';
import { entryAt, isRegular, isSame } from './record/trees.ts';
import { type Checkout, collectWork, type Look, outsideRecord, stageWork, type Work } from './record/work.ts';
import { runningOrder } from './rules/hand-in.ts';
import { LIMITS, titleOf } from './rules/limits.ts';
import { agentNames, openOrder, turnOf } from './rules/queries.ts';
import { type Refusal, refuse, refuseWith } from './rules/refusal.ts';
import type { ActionOf, Actor } from './rules/request.ts';
import { keptRef } from './rules/runs.ts';
import { checkSeat } from './rules/seats.ts';
import type { Finding, Order } from './rules/state.ts';
import type { Team } from './team.ts';

type AgentActor = Extract<Actor, { kind: 'agent' }>;

export interface Judged {
  work: Work;
  links: Link[];
  findings: Finding[];
  conflicts: string[];
  /** Its own mail that the agent deleted, and the successor that it wrote into TURN. */
  read: number[];
  next?: string;
}

export function keeping(agent: string, work: Work): { kept?: string; refs: RefUpdate[] } {
  if (outsideRecord(work.changes).length === 0) return { refs: [] };
  return { kept: work.whole, refs: [{ ref: keptRef(agent, work.whole), to: work.whole }] };
}

function conflictFinding(path: string): Finding {
  const message = 'someone else changed the same lines meanwhile. Make your change again on the newest version';
  return { gate: 'merge', path, message, subject: path };
}

/** Builds a clone's work on the tip and runs the gates on it. `verdicts` spares the gates a second look at the same work. */
export async function judge(
  team: Team,
  snapshot: Snapshot,
  order: Order,
  look: Look,
  subject: string,
  verdicts = new Map<string, Finding[]>(),
): Promise<Judged> {
  const { repo } = team;
  const { agent } = order;
  const work = await collectWork(repo, look, snapshot.tip, agent);
  const { links, conflicts } = await stageWork(repo, work, snapshot.tip, {
    agent,
    order: order.id,
    subject,
    now: Date.now(),
  });
  const judged: Judged = { work, links, conflicts, findings: conflicts.map(conflictFinding), read: [] };
  judged.findings.push(
    ...(look.unfit ?? []).map(({ path, reason }) => ({ gate: 'files', path, message: reason, subject: path })),
  );

  for (const { path, after } of work.changes.filter((change) => isRecordPath(change.path))) {
    const ownMail = after ? undefined : ownMailId(path, agent);
    if (ownMail !== undefined) judged.read.push(ownMail);
    else if (path === TURN_FILE) {
      const line = parseTurn(after && (await repo.objects.text(after.oid)), agentNames(snapshot.state));
      if (line.kind === 'agent' && line.order === undefined) judged.next = line.agent;
    } else if (!isSame(after, await entryAt(repo.objects, snapshot.tip, path)))
      judged.findings.push(recordFinding(path));
  }

  const replay = await withWork(team, snapshot, links);
  const staged = openOrder(replay.snapshot.state, order.id) ?? order;
  const sameWork = JSON.stringify([
    work.whole,
    work.base,
    order.steps,
    order.tampered,
    snapshot.state.notes,
    snapshot.state.acceptedFindings.length,
  ]);
  const verdict = verdicts.get(sameWork) ?? (await replay.gate(staged));
  // A pass holds on a later tip. A failure is looked at again, since the owner may just have added the missing name.
  if (verdict.length === 0 || verdict.some(({ gate }) => !['owns', 'names', 'quotes'].includes(gate)))
    verdicts.set(sameWork, verdict);
  judged.findings.push(...verdict);
  return judged;
}

function orderOf(snapshot: Snapshot, by: AgentActor, id: number | undefined): Order | Refusal {
  if (!agentNames(snapshot.state).includes(by.name))
    return refuse({ why: 'unknown-agent', typed: by.name, agents: agentNames(snapshot.state) });
  return checkSeat(snapshot.state, by) ?? runningOrder(snapshot.state, by.name, id);
}

async function checkAttachments(team: Team, tip: string, paths: string[]): Promise<Refusal | undefined> {
  for (const path of paths) {
    const entry = await entryAt(team.repo.objects, tip, path);
    if (!isRegular(entry))
      return refuseWith(`Cannot attach ${path}: give the path of a file in the repository that git does not ignore.`);
    if ((await team.repo.objects.read(entry.oid)).length > LIMITS.attachmentBytes) {
      return refuse({ why: 'over-limit', what: 'bytes in an attachment', limit: LIMITS.attachmentBytes });
    }
  }
  return undefined;
}

export interface HandIn {
  by: AgentActor;
  id?: string;
  action: ActionOf<'done'> | ActionOf<'block'>;
  /** How many failures to record if the gates say no. With 0, the record stays as it is. */
  failuresToRecord(order: Order): number;
}

export type Landing = (Recorded | Refusal) & { look: Look };

/** Lands a clone's work and the moved turn in one push, if the gates pass it. */
export async function land(
  team: Team,
  checkout: Checkout,
  { by, id, action, failuresToRecord }: HandIn,
): Promise<Landing> {
  const look = await checkout.look();
  const verdicts = new Map<string, Finding[]>();
  let lastFindings: Finding[] = [];

  const prepare = async (snapshot: Snapshot): Promise<Prepared | Refusal> => {
    const order = orderOf(snapshot, by, action.order);
    if ('why' in order) return order;
    if (action.kind === 'block') {
      const { kept, refs } = keeping(by.name, await collectWork(team.repo, look, snapshot.tip, by.name));
      return { action: { ...action, kept }, refs };
    }
    const judged = await judge(team, snapshot, order, look, team.redact(titleOf(action.summary)), verdicts);
    const { findings, links, work } = judged;
    lastFindings = findings;
    const next = action.next ?? judged.next;
    if (findings.length === 0) {
      const unfit = await checkAttachments(team, links.at(-1)?.commit.oid ?? snapshot.tip, action.attach ?? []);
      const read = [...(action.read ?? []), ...judged.read];
      return unfit ?? { action: { ...action, order: order.id, next, read }, work: links };
    }
    const tries = failuresToRecord(order);
    if (tries === 0) return refuse({ why: 'gates', findings });
    const { kept, refs } = keeping(by.name, work);
    return {
      action: {
        kind: 'fail-gates',
        order: order.id,
        summary: action.summary,
        next,
        isRework: action.isRework,
        tries,
        kept,
        findings: findings.slice(0, 50),
      },
      refs,
    };
  };

  // Gate scripts may take minutes, and must not hold up the team's other writes.
  if (await entryAt(team.repo.objects, team.snapshot.settingsAt, GATES_FOLDER)) await prepare(team.snapshot);
  const outcome = await execute(team, { id, by, action: prepare });
  const wasStopped = outcome.kind === 'recorded' && lastFindings.length > 0;
  return { ...(wasStopped ? refuse({ why: 'gates', findings: lastFindings }) : outcome), look };
}

/** What the gates would say of a clone's work, with or without the turn. */
export async function preview(team: Team, agent: string, look: Look): Promise<Finding[]> {
  const { snapshot } = team;
  const { state } = snapshot;
  const imagined: Order = {
    id: state.next.order,
    agent,
    from: agent,
    status: 'open',
    createdAt: 0,
    round: 1,
    text: '',
  };
  const turn = turnOf(state, agent) ?? imagined;
  return (await judge(team, { ...snapshot, state: { ...state, turn } }, turn, look, 'Check')).findings;
}

/** An order's kept work, as if it were a clone. */
export async function keptLook({ repo }: Team, { agent, kept }: Order): Promise<Look | undefined> {
  if (kept === undefined) return undefined;
  return { head: (await repo.objects.resolve(kept)) ?? (await fetchRef(repo, keptRef(agent, kept))), uncommitted: [] };
}
