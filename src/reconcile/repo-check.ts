import { branchRef } from '../record/remote.ts';
import { retryDelayMs } from '../rules/back-off.ts';
import type { Team } from '../team/team.ts';
import { coalesced } from './coalesced.ts';
import type { Lease } from './lease.ts';
import { noteRefSigns } from './signs.ts';

const TIPS_KEPT = 4;

/** One team's look at the remote: one query, and a fetch only if the branch has moved. */
export class RepoCheck {
  /** It never rejects: a failure is noted in the lease's `faults`, and tried again. */
  readonly run = coalesced(() => this.#run());
  /** When it last worked, on the team's waking clock. */
  checkedMs: number;
  readonly #team: Team;
  readonly #lease: Lease;
  readonly #onChecked: () => void;
  #recentTips: string[] = [];
  #retry: NodeJS.Timeout | undefined;
  #isProbing = false;

  constructor(team: Team, lease: Lease, onChecked: () => void) {
    this.#team = team;
    this.#lease = lease;
    this.#onChecked = onChecked;
    this.checkedMs = lease.clockMs();
    // A look that failed before a post or a push holds the team up just the same.
    lease.faults.onFault(() => this.#retryIfFailing());
    team.onChange(() => {
      this.#recentTips = [...this.#recentTips, team.snapshot.tip].slice(-TIPS_KEPT);
    });
  }

  /** Of reading, in a row. */
  get failures(): number {
    const { faults } = this.#lease;
    return faults.count('look') + faults.count('fetch');
  }

  /** The branch was seen at `tip`. If that is this bot's own push, it is known by the time that the write has ended. */
  notice(tip: string): void {
    void this.#team.exclusively(async () => {
      if (!this.#recentTips.includes(tip)) void this.run();
    });
  }

  async #run(): Promise<void> {
    const { lost } = this.#lease;
    if (lost.aborted) return;
    await Promise.allSettled([this.#look()]);
    if (lost.aborted) return;
    this.#retryIfFailing();
    this.#onChecked();
  }

  #retryIfFailing(): void {
    clearTimeout(this.#retry);
    const failures = this.failures + this.#lease.faults.count('write');
    if (failures > 0) this.#retry = setTimeout(this.run, retryDelayMs(failures)).unref();
  }

  async #look(): Promise<void> {
    const team = this.#team;
    const lease = this.#lease;
    // Only a look that begins after a push has failed can show that it landed all the same.
    const failedWrite = lease.faults.latest('write');
    const refs = await lease.look();
    await team.refresh(refs.get(branchRef(team.repo))).catch((error: unknown) => {
      lease.faults.note('fetch', error);
      throw error;
    });
    lease.faults.clear('fetch');
    noteRefSigns(lease.ledger, team.state, refs, lease.refs.seen);
    this.checkedMs = lease.clockMs();
    const isInDoubt = failedWrite !== undefined || (lease.ledger.alerts.remote !== undefined && !lease.hasWritten);
    if (isInDoubt) void this.#probeWriting(failedWrite);
  }

  /** Finds out whether writing works again, and leaves no commit. Any write that lands first will do instead. */
  async #probeWriting(failedWrite: object | undefined): Promise<void> {
    if (this.#isProbing) return;
    this.#isProbing = true;
    const probing = this.#team.exclusively(async () => {
      if (this.#lease.faults.latest('write') === failedWrite) await this.#lease.tryWriting(this.#team.snapshot.tip);
    });
    await Promise.allSettled([probing]);
    this.#isProbing = false;
    this.#onChecked();
  }
}
