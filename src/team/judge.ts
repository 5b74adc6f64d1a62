// Runs the gates on what would land. None of this holds the write lock.

import { checkFilters } from '../gates/files.ts';
import { recordFinding } from '../gates/owns.ts';
import { proseFindings, quickFindings, type Submission, submissionOf } from '../gates/run.ts';
import { ScriptVerdicts } from '../gates/script-verdicts.ts';
import { addedSecrets, type Leak, secretFindings } from '../gates/secrets.ts';
import { parseTurn } from '../record/documents.ts';
import type { Link } from '../record/history.ts';
import { isRecordPath, ownMailId, TURN_FILE } from '../record/layout.ts';
import type { Conflict } from '../record/merge.ts';
import type { Oid } from '../record/objects.ts';
import { diffCommits, entryAt, isSame } from '../record/trees.ts';
import { type CloneContents, outsideRecord, type Work } from '../record/work.ts';
import { findingId } from '../rules/hand-in.ts';
import { agentNames, turnOf } from '../rules/queries.ts';
import type { Finding, Order } from '../rules/state.ts';
import { claimsOfClone, stepsWithClaims } from './absorb/authorship.ts';
import type { Snapshot } from './absorb/snapshot.ts';
import { checkOthersCommits } from './others-commits.ts';
import { commitDrafts, type Staged, type StageOptions, stage } from './stage.ts';
import type { Team } from './team.ts';

/** A clone's work, offered for an order. */
export interface Offer extends StageOptions {
  order: Order;
  /** Unnamed commits of the turn that count as the holder's, if not those made in the clone. */
  claims?: Oid[];
}

/** An offer on one snapshot, with all that is known of it before the gates have run. */
export interface Examined extends Staged {
  snapshot: Snapshot;
  order: Order;
  claims: Oid[];
  links: Link[];
  submission: Submission;
  /** What is wrong with the clone itself. */
  findings: Finding[];
  /** The secrets that it would add to the branch. */
  leaks: Leak[];
  /** Those of the findings that leave no work to judge. */
  obstacles: Finding[];
  /** Its own mail that the agent deleted, and the successor that it wrote into TURN. */
  read: number[];
  next?: string;
}

export function conflictFinding({ path, message }: Conflict): Finding {
  return {
    gate: 'merge',
    path,
    message: `it conflicts with a newer change on the team's branch. ${message}`,
    subject: path,
  };
}

/** An agent may delete its own mail and name its successor in TURN. Any other edit of the record is a finding. */
async function readRecordEdits(
  { repo: { objects } }: Team,
  { state, tip }: Snapshot,
  agent: string,
  work: Work,
): Promise<Pick<Examined, 'findings' | 'read' | 'next'>> {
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

/** Collects the clone's work, and merges it with the tip. */
export async function examine(team: Team, snapshot: Snapshot, offer: Offer): Promise<Examined> {
  const { repo } = team;
  const { state, tip, settingsAt } = snapshot;
  const { order, contents } = offer;
  const staged = await stage(team, tip, order.agent, offer);
  const { work, drafts } = staged;
  const links = await commitDrafts(repo.objects, drafts, tip, order);
  const landed = links.at(-1)?.commit.oid ?? tip;

  const claims = offer.claims ?? (contents.madeHere ? await claimsOfClone(repo, state, order, contents.madeHere) : []);
  const steps = [
    ...(await stepsWithClaims(repo, state, order, claims)),
    ...(links.length > 0 ? [{ from: tip, to: landed }] : []),
  ];
  const submission = await submissionOf({ repo, state, order: { ...order, steps }, tip: landed, settingsAt });

  const edits = await readRecordEdits(team, snapshot, order.agent, work);
  const obstacles = [...(contents.obstacles ?? []), ...(await checkOthersCommits(repo, state, work, contents))];
  const added = await addedSecrets(repo.objects, team.findSecrets, await diffCommits(repo.objects, tip, landed));
  const leaks = added.filter(
    ({ subject, isCertain }) => isCertain || !state.acceptedFindings.includes(findingId({ gate: 'secrets', subject })),
  );
  const findings = [
    ...secretFindings(leaks),
    ...obstacles,
    ...(contents.unfit ?? []).map(({ path, reason }) => ({ gate: 'files', path, message: reason, subject: path })),
    ...(await checkFilters(repo, outsideRecord(work.changes), [work.whole, tip], contents)),
    ...edits.findings,
  ];
  return { ...staged, ...edits, snapshot, order, claims, links, submission, leaks, obstacles, findings };
}

export async function gateFindings(submission: Submission, verdicts: ScriptVerdicts): Promise<Finding[]> {
  return [await quickFindings(submission), await proseFindings(submission), await verdicts.findings(submission)].flat();
}

/** What `done` would say of a clone's work, with or without the turn. */
export async function preview(
  team: Team,
  agent: string,
  contents: CloneContents,
): Promise<{ findings: Finding[]; hasSkippedScripts: boolean }> {
  const { snapshot } = team;
  const id = snapshot.state.next.order;
  const imagined: Order = { id, agent, from: agent, status: 'open', createdAt: 0, round: 1, text: '' };
  const order = turnOf(snapshot.state, agent) ?? imagined;
  const { findings, conflicts, submission } = await examine(team, snapshot, { order, contents, subject: 'Check' });
  const verdicts = new ScriptVerdicts(team.scripts);
  const more = conflicts.length > 0 ? conflicts.map(conflictFinding) : await gateFindings(submission, verdicts);
  return { findings: [...findings, ...more], hasSkippedScripts: verdicts.hasSkipped };
}

/** What the gates say of work that was pushed, at the commit that handed it in. */
export async function judgePushed(team: Team, order: Order, commit: Oid, signal: AbortSignal): Promise<Finding[]> {
  const { state, settingsAt } = team.snapshot;
  const submission = await submissionOf({ repo: team.repo, state, order, tip: commit, settingsAt });
  const verdicts = new ScriptVerdicts(team.scripts, signal);
  return team.inLine(submission.scripts.length > 0, () => gateFindings(submission, verdicts), signal);
}
