import type { Commit, Oid } from '../../record/objects.ts';
import { readOrder, recordEdits } from '../../record/state-files.ts';
import { type Accepted, decide } from '../../rules/decide.ts';
import { openOrder, turnOf } from '../../rules/queries.ts';
import type { Refusal } from '../../rules/refusal.ts';
import { type Action, BOT, type Request } from '../../rules/request.ts';
import type { Order, State } from '../../rules/state.ts';
import { stepsWithClaims } from './authorship.ts';
import type { Reader, Snapshot } from './snapshot.ts';

/** The closed order that this action would send its relay back to. */
function legToRedo(state: State, action: Action): number | undefined {
  if (action.kind === 'done') return action.isRework ? state.turn?.relay?.previous : undefined;
  const order = action.kind === 'accept' || action.kind === 'verdict' ? openOrder(state, action.order) : undefined;
  return order?.handIn?.isRework ? order.relay?.previous : undefined;
}

/** For a pushed hand-in. */
interface Judging {
  /** The commit that has all of its work. */
  commit: Oid;
  /** The slow gates have passed that commit on the agent's machine. */
  hasPassed: boolean;
}

/** After this many commits, a write spares every later reader the replay. */
const MAX_DEPTH = 50;

/** A snapshot that is being brought forward, one request at a time. */
export class Replay {
  readonly reader: Reader;
  readonly snapshot: Snapshot;

  constructor(reader: Reader, from: Snapshot) {
    this.reader = reader;
    this.snapshot = { ...from, repairs: new Map(from.repairs), loose: [...from.loose] };
  }

  /** `commit` is the one that made the request, if it is already on the branch. */
  async apply(request: Request, now: number, commit?: Oid): Promise<Accepted | Refusal> {
    const { snapshot } = this;
    const { objects } = this.reader.repo;
    const previous = legToRedo(snapshot.state, request.action);
    const earlierLeg = previous === undefined ? undefined : await this.closedOrder(previous);
    const decision = decide(snapshot.state, { ...request, earlierLeg }, now);
    if (decision.kind === 'refused') return decision;
    for (const [path, entry] of recordEdits(objects, snapshot.state, decision.state, decision.closed)) {
      snapshot.repairs.set(path, entry);
    }
    snapshot.loose.push(...decision.events.map((event) => (commit ? { ...event, commit } : event)));
    snapshot.state = decision.state;
    return decision;
  }

  /** Moves on to a later commit, over this many. */
  stepTo(tip: Oid, commits = 1): void {
    const { snapshot } = this;
    snapshot.tip = tip;
    snapshot.depth += commits;
    if (snapshot.depth > MAX_DEPTH) snapshot.isUnsettled = true;
  }

  /** Makes the commits that a `done` lists as claims the holder's. */
  async claimFor({ action }: Pick<Request, 'action'>): Promise<void> {
    const { state } = this.snapshot;
    if (action.kind !== 'done' || !action.claims?.length || !state.turn) return;
    const steps = await stepsWithClaims(this.reader.repo, state, state.turn, action.claims);
    await this.apply({ by: BOT, action: { kind: 'claim', steps } }, 0);
  }

  /** Applies what a pushed commit asks for. A commit's own date may be from long before the turn in which it came. */
  async pushed(
    commit: Commit,
    request: Request & { at?: number },
    judging: Judging = { commit: this.snapshot.tip, hasPassed: false },
  ): Promise<'accepted' | 'reopened' | 'refused'> {
    const { by, action, at = Math.max(commit.author.at, this.snapshot.state.turn?.startedAt ?? 0) } = request;
    const isHandIn = action.kind === 'done' && 'name' in by && turnOf(this.snapshot.state, by.name) !== undefined;
    if (isHandIn) await this.claimFor(request);
    const judged = isHandIn ? await this.#judgeQuickly(judging) : {};
    const decision = await this.apply({ ...request, ...judged }, at, commit.oid);
    if (decision.kind === 'refused') return 'refused';
    return judged.findings?.length ? 'reopened' : 'accepted';
  }

  async reportUndone(commit: Commit, paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    this.snapshot.isUnsettled = true;
    await this.pushed(commit, { by: BOT, action: { kind: 'report-undone', paths: paths.slice(0, 5) } });
  }

  closedOrder(id: number): Promise<Order | undefined> {
    return readOrder(this.reader.repo.objects, this.snapshot.tip, id, this.snapshot.repairs);
  }

  /** Reading the branch waits for no slow gate. Work that needs one is left for the leading bot to judge. */
  async #judgeQuickly({ commit, hasPassed }: Judging): Promise<Pick<Request, 'findings' | 'awaitsGates'>> {
    const { state, settingsAt } = this.snapshot;
    if (!state.turn) return {};
    const { needsSlowGates, quickFindings, submissionOf } = await import('../../gates/run.ts');
    const submission = await submissionOf({
      repo: this.reader.repo,
      state,
      order: state.turn,
      tip: commit,
      settingsAt,
    });
    const mustWait = state.turn.dispute !== undefined || (!hasPassed && needsSlowGates(submission));
    return mustWait ? { awaitsGates: commit } : { findings: await quickFindings(submission) };
  }
}
