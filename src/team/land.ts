// An agent's hand-in, and each way in which it can end.

import { ScriptVerdicts } from '../gates/script-verdicts.ts';
import { withRecordOf } from '../record/merge.ts';
import { newId } from '../record/new-id.ts';
import { type Entry, entryAt, isRegular, type Root } from '../record/trees.ts';
import { type CloneContents, collectWork } from '../record/work.ts';
import { FINDINGS_KEPT, runningOrder } from '../rules/hand-in.ts';
import { LIMITS, MAX_RERUNS, titleOf } from '../rules/limits.ts';
import { openOrder } from '../rules/queries.ts';
import { type Refusal, refuse, refuseWith } from '../rules/refusal.ts';
import type { Action, ActionOf, Actor } from '../rules/request.ts';
import { checkMember } from '../rules/seats.ts';
import type { Finding, Order, State } from '../rules/state.ts';
import type { Prepared } from './build-commit.ts';
import { execute } from './execute.ts';
import { conflictFinding, gateFindings } from './judge.ts';
import { type Kept, keepWork } from './keep.ts';
import { AGAIN, type Attempt, type Outcome, untilLanded } from './landing.ts';
import type { Team } from './team.ts';

type AgentActor = Extract<Actor, { kind: 'agent' }>;

export interface HandInOptions {
  by: AgentActor;
  action: ActionOf<'done'> | ActionOf<'block'>;
  contents: CloneContents;
  /** How many failures to record if the gates say no. With 0, the record stays as it is. */
  failuresToRecord(order: Order): number;
  /** Ends the gate scripts, and the wait for them. */
  signal?: AbortSignal;
}

/** An attempt without scripts takes a moment, so only a branch that never rests outlasts this many. */
const MAX_ATTEMPTS = 40;

/** Whether the branch has changed under so many verdicts that an owner should decide. */
export async function isOvertaken({ earlier, submission }: Attempt, verdicts: ScriptVerdicts): Promise<boolean> {
  return earlier >= MAX_ATTEMPTS || (verdicts.rounds > MAX_RERUNS && (await verdicts.due(submission)).length > 0);
}

async function checkAttachments(
  { repo: { objects } }: Team,
  root: Root,
  paths: string[],
): Promise<Refusal | undefined> {
  for (const path of paths) {
    const entry = await entryAt(objects, root, path);
    if (!isRegular(entry)) {
      return refuseWith(`Cannot attach ${path}: give the path of a file in the repository that git does not ignore.`);
    }
    if ((await objects.read(entry.oid)).length > LIMITS.attachmentBytes) {
      return refuse({ why: 'over-limit', what: 'bytes in an attachment', limit: LIMITS.attachmentBytes });
    }
  }
  return undefined;
}

/** One hand-in. After a `RemoteError` it can be landed again, with no second effect and no script run in vain. */
export class HandIn {
  /** After a conflict: the tip that the record of it left, and the files with both versions in view. */
  toResolve: { tip: string; files: Entry } | undefined;
  readonly #team: Team;
  readonly #options: HandInOptions;
  readonly #id = newId();
  readonly #verdicts: ScriptVerdicts;
  #isSquashed = false;
  #kept: Partial<Kept> | undefined;
  /** What to tell the agent, if the last thing sent to the record was a setback. */
  #setback: Refusal | undefined;

  constructor(team: Team, options: HandInOptions) {
    this.#team = team;
    this.#options = options;
    this.#verdicts = new ScriptVerdicts(team.scripts, options.signal);
  }

  /** Lands the clone's work and the moved turn in one push, if the gates pass it. */
  async land(): Promise<Outcome> {
    const team = this.#team;
    const { by, action, contents, signal } = this.#options;
    if (action.kind === 'block') return this.#block(action);
    const subject = titleOf(team.redact(action.summary));
    const outcome = await untilLanded(team, {
      id: this.#id,
      by,
      signal,
      runsScripts: true,
      orderIn: (state) => this.#orderIn(state),
      offer: async () => ({ contents, subject, isSquashed: this.#isSquashed }),
      conclude: (attempt) => this.#conclude(attempt, action),
    });
    // All its writes have one id, so a repeat may be of a setback whose answer was lost.
    return outcome.kind === 'refused' && outcome.why === 'duplicate' ? (this.#setback ?? outcome) : outcome;
  }

  #orderIn(state: State): Order | Refusal {
    const { by, action } = this.#options;
    return checkMember(state, by) ?? runningOrder(state, by.name, action.order);
  }

  async #block(action: ActionOf<'block'>): Promise<Outcome> {
    const team = this.#team;
    const { by, contents } = this.#options;
    await team.refresh();
    const isRunning = !('why' in this.#orderIn(team.state));
    const work = isRunning ? await collectWork(team.repo, contents, team.snapshot.tip, by.name) : undefined;
    const kept = work && (await keepWork(team, by.name, work, contents));
    return execute(team, { id: this.#id, by, action: { ...action, ...kept } });
  }

  async #conclude(attempt: Attempt, action: ActionOf<'done'>): Promise<Outcome> {
    const handIn = { ...action, order: attempt.order.id, next: action.next ?? attempt.next };
    const { findings: ofClone, obstacles, leaks, conflicts, submission } = attempt;
    const { unfit = [] } = this.#options.contents;
    // What cannot be committed would not survive the move of the clone that follows a conflict.
    // No script sees work with a secret, since its output is recorded.
    const isStopped = obstacles.length + leaks.length > 0 || (unfit.length > 0 && conflicts.length > 0);
    if (isStopped) return this.#fail(attempt, handIn, ofClone);
    if (conflicts.length > 0) return this.#conflict(attempt);
    if (await isOvertaken(attempt, this.#verdicts)) return this.#park(attempt, handIn);

    const findings = [...ofClone, ...(await gateFindings(submission, this.#verdicts))];
    if (findings.length > 0) return this.#fail(attempt, handIn, findings);
    const outcome = await this.#finish(attempt, handIn);
    if (outcome.kind === 'recorded' || outcome.why !== 'forge') return outcome;

    // The forge may object to something in one of the agent's commits that a later one took out again.
    if (!this.#isSquashed && attempt.drafts.length > 1) {
      this.#isSquashed = true;
      return AGAIN;
    }
    const message = `The repository refused the work or its summary. Its reason: ${outcome.reason}`;
    return this.#fail(attempt, handIn, [{ gate: 'forge', message, subject: 'forge' }]);
  }

  async #finish({ write, tree, read, claims }: Attempt, handIn: ActionOf<'done'>): Promise<Outcome> {
    const unfit = await checkAttachments(this.#team, tree, handIn.attach ?? []);
    const action = {
      ...handIn,
      read: [...(handIn.read ?? []), ...read],
      claims: claims.length > 0 ? claims : undefined,
    };
    return write((work, { tip }) => {
      this.#setback = undefined;
      const landed = work.at(-1)?.commit.oid ?? tip;
      if (this.#verdicts.hasSkipped) return unfit ?? { action, work, awaitsGates: landed };
      return unfit ?? { action: { ...action, judged: landed }, work };
    });
  }

  #sending(action: Action, setback: Refusal): Prepared {
    this.#setback = setback;
    return { action };
  }

  async #keep({ work }: Attempt): Promise<Partial<Kept>> {
    const { by, contents } = this.#options;
    this.#kept ??= await keepWork(this.#team, by.name, work, contents);
    return this.#kept;
  }

  async #fail(attempt: Attempt, handIn: ActionOf<'done'>, findings: Finding[]): Promise<Outcome> {
    const { order, write } = attempt;
    const refusal = refuse({ why: 'gates', findings });
    const tries = this.#options.failuresToRecord(order);
    if (tries === 0) return write(() => refusal);
    const { summary, result, next, isRework } = handIn;
    const failure = {
      order: order.id,
      summary,
      result,
      next,
      isRework,
      tries,
      findings: findings.slice(0, FINDINGS_KEPT),
    };
    const action = { kind: 'fail-gates', ...failure, ...(await this.#keep(attempt)) } as const;
    const outcome = await write(() => this.#sending(action, refusal));
    return outcome.kind === 'recorded' ? refusal : outcome;
  }

  async #conflict(attempt: Attempt): Promise<Outcome> {
    const { order, conflicts, tree, write } = attempt;
    const findings = conflicts.map(conflictFinding);
    const kept = await this.#keep(attempt);
    const action = { kind: 'conflict', order: order.id, findings: findings.slice(0, FINDINGS_KEPT), ...kept } as const;
    const refusal = { why: 'conflict' as const, findings: [...findings, ...attempt.findings], kept: kept.kept };
    const outcome = await write(() => this.#sending(action, refuse({ ...refusal, isParked: false })));
    if (outcome.kind === 'refused') return outcome;
    this.toResolve = { tip: outcome.commit, files: await withRecordOf(this.#team.repo.objects, tree, outcome.commit) };
    return refuse({ ...refusal, isParked: openOrder(outcome.state, order.id)?.trouble !== undefined });
  }

  /** This rests on no verdict, so it holds however the branch has changed. */
  async #park(attempt: Attempt, { summary, result, next, isRework }: ActionOf<'done'>): Promise<Outcome> {
    const action = {
      kind: 'overtaken',
      order: attempt.order.id,
      summary,
      result,
      next,
      isRework,
      ...(await this.#keep(attempt)),
    } as const;
    const refusal = refuse({ why: 'overtaken' });
    const intent = { id: this.#id, by: this.#options.by, action: async () => this.#sending(action, refusal) };
    const outcome = await execute(this.#team, intent);
    return outcome.kind === 'recorded' ? refusal : outcome;
  }
}
