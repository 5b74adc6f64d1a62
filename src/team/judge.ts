import { recordFinding } from '../gates/owns.ts';
import { parseTurn } from '../record/documents.ts';
import type { Link } from '../record/history.ts';
import { isRecordPath, ownMailId, TURN_FILE } from '../record/layout.ts';
import { fetchRef } from '../record/remote.ts';
import { entryAt, isSame } from '../record/trees.ts';
import { collectWork, type Look, stageWork, type Work } from '../record/work.ts';
import { agentNames, openOrder, turnOf } from '../rules/queries.ts';
import { keptRef } from '../rules/runs.ts';
import type { Finding, Order } from '../rules/state.ts';
import type { Snapshot } from './absorb/snapshot.ts';
import { withWork } from './build-commit.ts';
import type { Team } from './team.ts';

export interface Judged {
  work: Work;
  links: Link[];
  findings: Finding[];
  conflicts: string[];
  /** Its own mail that the agent deleted, and the successor that it wrote into TURN. */
  read: number[];
  next?: string;
}

function conflictFinding(path: string): Finding {
  const message = 'someone else changed the same lines meanwhile. Make your change again on the newest version';
  return { gate: 'merge', path, message, subject: path };
}

/** A clone's work, offered for an order. */
export interface Offer {
  order: Order;
  look: Look;
  subject: string;
  /** Spares the gates a second look at the same work. */
  verdicts?: Map<string, Finding[]>;
}

const BUILT_IN_GATES = ['owns', 'names', 'quotes'];

/** An agent may delete its own mail and name its successor in TURN. Any other edit of the record is a finding. */
async function readRecordEdits(
  { repo: { objects } }: Team,
  { state, tip }: Snapshot,
  agent: string,
  work: Work,
): Promise<Pick<Judged, 'findings' | 'read' | 'next'>> {
  const findings: Finding[] = [];
  const read: number[] = [];
  let next: string | undefined;
  for (const { path, after } of work.changes.filter((change) => isRecordPath(change.path))) {
    const ownMail = after ? undefined : ownMailId(path, agent);
    if (ownMail !== undefined) {
      read.push(ownMail);
    } else if (path === TURN_FILE) {
      const line = parseTurn(after && (await objects.text(after.oid)), agentNames(state));
      if (line.kind === 'agent' && line.order === undefined) next = line.agent;
    } else if (!isSame(after, await entryAt(objects, tip, path))) {
      findings.push(recordFinding(path));
    }
  }
  return { findings, read, next };
}

async function verdictOn(team: Team, snapshot: Snapshot, offer: Offer, work: Work, links: Link[]): Promise<Finding[]> {
  const { order, verdicts } = offer;
  const { notes, acceptedFindings } = snapshot.state;
  const sameWork = JSON.stringify([work.whole, work.base, order.steps, order.tampered, notes, acceptedFindings.length]);
  const known = verdicts?.get(sameWork);
  if (known) return known;

  const replay = await withWork(team, snapshot, links);
  const verdict = await replay.gate(openOrder(replay.snapshot.state, order.id) ?? order);
  // A built-in gate's failure is looked at again on a later tip, since the owner may just have added the missing name.
  const mayChange = verdict.length > 0 && verdict.every(({ gate }) => BUILT_IN_GATES.includes(gate));
  if (!mayChange) verdicts?.set(sameWork, verdict);
  return verdict;
}

/** Builds a clone's work on the tip and runs the gates on it. */
export async function judge(team: Team, snapshot: Snapshot, offer: Offer): Promise<Judged> {
  const { order, look, subject } = offer;
  const { agent } = order;
  const work = await collectWork(team.repo, look, snapshot.tip, agent);
  const signing = { agent, order: order.id, subject, now: Date.now() };
  const { links, conflicts } = await stageWork(team.repo, work, snapshot.tip, signing);
  const edits = await readRecordEdits(team, snapshot, agent, work);
  const findings = [
    ...conflicts.map(conflictFinding),
    ...(look.unfit ?? []).map(({ path, reason }) => ({ gate: 'files', path, message: reason, subject: path })),
    ...edits.findings,
    ...(await verdictOn(team, snapshot, offer, work, links)),
  ];
  return { ...edits, work, links, conflicts, findings };
}

/** What the gates would say of a clone's work, with or without the turn. */
export async function preview(team: Team, agent: string, look: Look): Promise<Finding[]> {
  const { snapshot } = team;
  const { state } = snapshot;
  const id = state.next.order;
  const imagined: Order = { id, agent, from: agent, status: 'open', createdAt: 0, round: 1, text: '' };
  const order = turnOf(state, agent) ?? imagined;
  const withTurn = { ...snapshot, state: { ...state, turn: order } };
  return (await judge(team, withTurn, { order, look, subject: 'Check' })).findings;
}

/** An order's kept work, as if it were a clone. */
export async function keptLook({ repo }: Team, { agent, kept }: Order): Promise<Look | undefined> {
  if (kept === undefined) return undefined;
  return { head: (await repo.objects.resolve(kept)) ?? (await fetchRef(repo, keptRef(agent, kept))), uncommitted: [] };
}
