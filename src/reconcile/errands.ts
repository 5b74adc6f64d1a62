import { retryDelayMs } from '../rules/back-off.ts';
import { type Action, BOT } from '../rules/request.ts';
import type { Prepared } from '../team/build-commit.ts';
import { execute } from '../team/execute.ts';
import { withOrders } from '../team/find-orders.ts';
import type { Team } from '../team/team.ts';
import type { Lease } from './lease.ts';

/** What the bot itself asks of the record. It runs beside the reconciler, which may have an alert to raise meanwhile. */
export class Errands {
  readonly #team: Team;
  readonly #lease: Lease;
  readonly #onDone: () => void;
  /** No plan asks for these a second time. */
  readonly #reports: Action[] = [];
  #isBusy = false;
  #last: { batch: string; tip: string; repeats: number; endedMs: number } | undefined;

  constructor(team: Team, lease: Lease, onDone: () => void) {
    this.#team = team;
    this.#lease = lease;
    this.#onDone = onDone;
  }

  get isBusy(): boolean {
    return this.#isBusy;
  }

  /** It goes with the next batch. */
  report(actions: Action[]): void {
    this.#reports.push(...actions);
  }

  /** A batch that changed nothing the last time waits longer each time. Returns how soon it wants to be called again. */
  run(planned: Action[]): number {
    const actions = [...planned, ...this.#reports];
    if (this.#isBusy || actions.length === 0) return Number.POSITIVE_INFINITY;
    const batch = actions.map(({ kind }) => kind).join();
    const last = this.#last;
    const isRepeat = last?.batch === batch && last.tip === this.#team.snapshot.tip;
    const waitMs = isRepeat ? last.endedMs + retryDelayMs(last.repeats + 1) - this.#lease.clockMs() : 0;
    if (waitMs > 0) return waitMs;

    this.#isBusy = true;
    void Promise.allSettled([this.#askAll(actions)]).then(() => {
      const repeats = isRepeat ? last.repeats + 1 : 0;
      this.#last = { batch, tip: this.#team.snapshot.tip, repeats, endedMs: this.#lease.clockMs() };
      this.#isBusy = false;
      this.#onDone();
    });
    return Number.POSITIVE_INFINITY;
  }

  async #askAll(actions: Action[]): Promise<void> {
    for (const action of actions) {
      const prepare = async (): Promise<Prepared> => ({
        action: action.kind === 'spent' ? await withOrders(this.#team, action) : action,
      });
      await this.#lease.faults.untilItWorks(
        'errand',
        () => execute(this.#team, { by: BOT, action: prepare }),
        this.#lease.lost,
      );
      if (this.#reports[0] === action) this.#reports.shift();
    }
  }
}
