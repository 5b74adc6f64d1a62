import { orderToJudge } from '../rules/queries.ts';
import { BOT } from '../rules/request.ts';
import type { Order } from '../rules/state.ts';
import { execute } from '../team/execute.ts';
import { judgePushed } from '../team/judge.ts';
import type { Team } from '../team/team.ts';
import type { Lease } from './lease.ts';

/** Runs the gates on work that was handed in with plain git, beside everything else that the bot does. */
export class Verdicts {
  readonly #team: Team;
  readonly #lease: Lease;
  readonly #onDone: () => void;
  #current: { handIn: string; halt: AbortController } | undefined;

  constructor(team: Team, lease: Lease, onDone: () => void) {
    this.#team = team;
    this.#lease = lease;
    this.#onDone = onDone;
    lease.lost.addEventListener('abort', () => this.#current?.halt.abort());
  }

  get isBusy(): boolean {
    return this.#current !== undefined;
  }

  /** Begins with the hand-in that waits, and ends the gates of one that no longer does. */
  update(): void {
    const order = orderToJudge(this.#team.state);
    const handIn = `${order?.id} ${order?.awaitsGates}`;
    if (this.#current && this.#current.handIn !== handIn) this.#current.halt.abort();
    if (this.#current || !order?.awaitsGates) return;

    const halt = new AbortController();
    this.#current = { handIn, halt };
    void Promise.allSettled([this.#judge(order, order.awaitsGates, halt.signal)]).then(() => {
      this.#current = undefined;
      this.#onDone();
    });
  }

  /** It rejects only once the signal has aborted. */
  async #judge(order: Order, commit: string, signal: AbortSignal): Promise<void> {
    const team = this.#team;
    const { faults } = this.#lease;
    const findings = await faults.untilItWorks('verdict', () => judgePushed(team, order, commit, signal), signal);
    const prepared = { action: { kind: 'verdict', order: order.id, commit }, findings } as const;
    await faults.untilItWorks('verdict', () => execute(team, { by: BOT, action: async () => prepared }), signal);
  }
}
