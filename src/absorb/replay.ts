import type { Candidate } from '../gates/run.ts';
import type { Oid } from '../record/objects.ts';
import { readOrder, recordEdits } from '../record/state-files.ts';
import { type Accepted, decide } from '../rules/decide.ts';
import type { Refusal } from '../rules/refusal.ts';
import type { Request } from '../rules/request.ts';
import type { Finding, Order } from '../rules/state.ts';
import type { Reader, Snapshot } from './snapshot.ts';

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
    const previous =
      request.action.kind === 'done' && request.action.isRework ? snapshot.state.turn?.relay?.previous : undefined;
    const earlierLeg = previous === undefined ? undefined : await this.closedOrder(previous);
    const decision = decide(snapshot.state, { ...request, earlierLeg }, now);
    if (decision.kind === 'refused') return decision;
    for (const [path, entry] of recordEdits(objects, snapshot.state, decision.state, decision.closed))
      snapshot.repairs.set(path, entry);
    snapshot.loose.push(...decision.events.map((event) => (commit ? { ...event, commit } : event)));
    snapshot.state = decision.state;
    return decision;
  }

  closedOrder(id: number): Promise<Order | undefined> {
    return readOrder(this.reader.repo.objects, this.snapshot.tip, id, this.snapshot.repairs);
  }

  async gate(order: Order): Promise<Finding[]> {
    const { state, tip, settingsAt } = this.snapshot;
    const candidate: Candidate = { repo: this.reader.repo, state, order, tip, settingsAt };
    const { gateScripts, runGates } = await import('../gates/run.ts');
    // A script may answer otherwise next time, so its verdict must be recorded rather than replayed.
    if ((await gateScripts(this.reader.repo.objects, settingsAt)).length > 0) this.snapshot.isUnsettled = true;
    return runGates(candidate, this.reader.scripts);
  }
}
