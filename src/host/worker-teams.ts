import type { Bus } from '../reconcile/bus.ts';
import type { RunJob } from '../reconcile/jobs.ts';
import type { TeamSource } from '../reconcile/run-worker.ts';
import type { Address } from '../record/address.ts';
import type { Team } from '../team/team.ts';
import type { HostedTeam } from './hosted-team.ts';
import type { Station } from './station.ts';

interface WorkerTeamsOptions {
  station: Station;
  bus: Bus;
  /** A job holds no password, so a remote that needs one must be among these. */
  known: Address[];
  haltRuns(team: string): Promise<void>;
}

/** The teams that a worker of its own has been given runs of. */
export class WorkerTeams implements TeamSource {
  readonly #options: WorkerTeamsOptions;
  readonly #opening = new Map<string, Promise<HostedTeam>>();
  readonly #open = new Map<string, HostedTeam>();

  constructor(options: WorkerTeamsOptions) {
    this.#options = options;
  }

  async open(job: RunJob): Promise<Team> {
    const opening = this.#opening.get(job.team) ?? this.#openAnew(job);
    this.#opening.set(job.team, opening);
    const hosted = await opening.catch((error: unknown) => {
      this.#opening.delete(job.team);
      throw error;
    });
    await hosted.team.refresh(job.tip).catch((error: unknown) => {
      void hosted.examine(error);
      throw error;
    });
    return hosted.team;
  }

  mayRun(id: string, team: Team): boolean {
    return this.#open.get(id)?.team === team;
  }

  onFault(id: string, error: unknown): void {
    void this.#open.get(id)?.examine(error);
  }

  async #openAnew({ team: id, url, branch }: RunJob): Promise<HostedTeam> {
    const { station, bus, known } = this.#options;
    const hosted = await station.openTeam({ url, branch, login: known.find((one) => one.url === url)?.login });
    hosted.team.onChange(() => bus.publish({ kind: 'pushed', team: id, tip: hosted.team.snapshot.tip }));
    hosted.damaged.addEventListener('abort', () => void this.#forget(id, hosted));
    this.#open.set(id, hosted);
    return hosted;
  }

  async #forget(id: string, hosted: HostedTeam): Promise<void> {
    this.#open.delete(id);
    await this.#options.haltRuns(id);
    this.#opening.delete(id);
    hosted.close();
  }
}
