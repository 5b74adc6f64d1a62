import type { Candidate } from '../../gates/run.ts';
import type { Commit, Oid } from '../../record/objects.ts';
import { readOrder, recordEdits } from '../../record/state-files.ts';
import { type Accepted, decide } from '../../rules/decide.ts';
import { openOrder } from '../../rules/queries.ts';
import type { Refusal } from '../../rules/refusal.ts';
import { type Action, BOT, type Request } from '../../rules/request.ts';
import type { Finding, Order, State } from '../../rules/state.ts';
import type { Reader, Snapshot } from './snapshot.ts';

/** The closed order that this action would send its relay back to. */
function legToRedo(state: State, action: Action): number | undefined {
  if (action.kind === 'done') return action.isRework ? state.turn?.relay?.previous : undefined;
  const order = action.kind === 'accept' ? openOrder(state, action.order) : undefined;
  return order?.handIn?.isRework ? order.relay?.previous : undefined;
}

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

  /** Applies what a pushed commit asks for, with the gates' word on a hand-in. */
  async pushed(commit: Commit, request: Request, at = commit.author.at): Promise<'accepted' | 'reopened' | 'refused'> {
    const { by, action } = request;
    const { turn } = this.snapshot.state;
    const isHandIn = action.kind === 'done' && turn !== null && 'name' in by && by.name === turn.agent;
    const findings = isHandIn ? await this.gate(turn) : [];
    const decision = await this.apply({ ...request, findings }, at, commit.oid);
    if (decision.kind === 'refused') return 'refused';
    return findings.length > 0 ? 'reopened' : 'accepted';
  }

  async reportUndone(commit: Commit, paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    this.snapshot.isUnsettled = true;
    await this.pushed(commit, { by: BOT, action: { kind: 'report-undone', paths: paths.slice(0, 5) } });
  }

  closedOrder(id: number): Promise<Order | undefined> {
    return readOrder(this.reader.repo.objects, this.snapshot.tip, id, this.snapshot.repairs);
  }

  async gate(order: Order): Promise<Finding[]> {
    const { state, tip, settingsAt } = this.snapshot;
    const candidate: Candidate = { repo: this.reader.repo, state, order, tip, settingsAt };
    const { gateScripts, runGates } = await import('../../gates/run.ts');
    // These take long, and a script may answer otherwise next time, so the verdict is recorded rather than replayed.
    const { names, quotes } = state.settings.gates;
    const scripts = await gateScripts(this.reader.repo.objects, settingsAt);
    if (names || quotes || scripts.length > 0) this.snapshot.isUnsettled = true;
    return runGates(candidate, this.reader.scripts);
  }
}
