import PQueue from 'p-queue';
import type { RunJob } from '../reconcile/jobs.ts';
import type { Roster } from '../reconcile/places.ts';
import type { Reconciler } from '../reconcile/reconciler.ts';
import type { TeamSource } from '../reconcile/run-worker.ts';
import { type Address, idOf, parseAddress, showAddress } from '../record/address.ts';
import { foldCase } from '../rules/names.ts';
import { reasonOf } from '../rules/reason.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import type { Team } from '../team/team.ts';
import { type Environment, SetupError } from './environment.ts';
import { ServedTeam, type Serving } from './served-team.ts';
import { saveTeamChange } from './team-list.ts';

/** Starting many teams at once would only make each of them slow. A team that hangs gives up its place. */
const STARTING = { concurrency: 8, timeout: 1000 };

/** The teams that one bot serves. */
export class TeamRoster implements Roster, TeamSource {
  served: ServedTeam[] = [];
  readonly #environment: Environment;
  readonly #serving: Serving;
  readonly #starting = new PQueue(STARTING);
  #isStopped = false;

  constructor(environment: Environment, serving: Omit<Serving, 'admit' | 'onRole'>) {
    this.#environment = environment;
    this.#serving = { ...serving, admit: (team, id) => this.#admit(team, id), onRole: () => this.#noteRoles() };
  }

  /** Every team has had its first attempt. */
  get hasStarted(): boolean {
    return this.#starting.size === 0 && this.served.every(({ role }) => role !== 'starting');
  }

  led(): Reconciler[] {
    return this.served.flatMap(({ reconciler }) => (reconciler && !reconciler.lease.lost.aborted ? reconciler : []));
  }

  isStarting(): boolean {
    return this.served.some(({ role }) => role === 'starting');
  }

  leadsAll(): boolean {
    return this.hasStarted && this.led().length === this.served.length;
  }

  find(id: string): ServedTeam | undefined {
    return this.served.find((one) => one.id === id);
  }

  /** A job may have waited through a freeze, so the lead is made sure of first. */
  async open({ team: id }: RunJob): Promise<Team | undefined> {
    const reconciler = this.find(id)?.reconciler;
    await Promise.allSettled([reconciler?.lease.assure()]);
    return reconciler?.team;
  }

  mayRun(id: string, team: Team): boolean {
    const { role, reconciler } = this.find(id) ?? {};
    if (role !== 'leading' || reconciler?.team !== team) return false;
    return !reconciler.lease.lost.aborted && reconciler.lease.confirms(team.snapshot.tip);
  }

  onFault(id: string, error: unknown): void {
    void this.find(id)?.hosted?.examine(error);
  }

  /** Resolves when the first team is up, and rejects only if none could be started. */
  async start(addresses: Address[], takeOver: boolean): Promise<void> {
    const starting = addresses.map(async (address) => {
      try {
        await this.#startInTurn(address, takeOver);
      } catch (error) {
        if (addresses.length > 1) this.#serving.say(`${showAddress(address)}: ${reasonOf(error)} I keep trying.`);
        throw error;
      }
    });
    await Promise.any(starting).catch(({ errors }: AggregateError) => Promise.reject(errors[0]));
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#starting.clear();
    await Promise.all(this.served.map((one) => one.stop()));
  }

  /** After a webhook. Without a path that fits, every team is looked at. */
  lookAt(path: string | undefined): void {
    const named = this.served.filter(({ address }) => path && address.url.toLowerCase().includes(path.toLowerCase()));
    for (const { reconciler } of named.length > 0 ? named : this.served) void reconciler?.check.run();
  }

  async add(written: string): Promise<string | Refusal> {
    const address = parseAddress(written, this.#environment.cwd);
    if (address.login) {
      return refuseWith(
        "Anyone here can read that password, so change it. Give the address without it, or add it to TURNBOT_REPO on the bot's host.",
      );
    }
    if (this.#isStopped) return refuseWith('I am shutting down. Try again when I am back.');
    if (this.find(idOf(address))) return refuseWith('I serve that team already.');
    const served = this.#serve(address, false);
    try {
      await served.started;
    } catch (error) {
      await this.#drop(served);
      return refuseWith(reasonOf(error));
    }
    saveTeamChange(this.#environment, served.id, showAddress(address));
    return served.name ?? showAddress(address);
  }

  async remove({ id }: Reconciler): Promise<Refusal | undefined> {
    const served = this.find(id);
    if (!served || this.led().length === 1) {
      return refuseWith('This is my only team, and without one I would leave the chat. Pause it instead.');
    }
    saveTeamChange(this.#environment, id, undefined);
    await this.#drop(served);
    return undefined;
  }

  #startInTurn(address: Address, takeOver: boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      const turn = this.#starting.add(() => this.#serve(address, takeOver).started.then(resolve, reject));
      // Its time-out only frees the place.
      void Promise.allSettled([turn]);
    });
  }

  #serve(address: Address, takeOver: boolean): ServedTeam {
    const served = new ServedTeam(address, this.#serving, takeOver);
    this.served.push(served);
    return served;
  }

  async #drop(served: ServedTeam): Promise<void> {
    await served.stop();
    this.served = this.served.filter((other) => other !== served);
    this.#noteRoles();
  }

  #noteRoles(): void {
    const isSplit = this.served.some(({ role }) => role === 'standby');
    for (const connection of this.#serving.parts.connections) connection.isShared = isSplit;
  }

  #admit({ state }: Team, id: string): void {
    const { name } = state.settings;
    const hasNamesake = this.served.some((other) => other.id !== id && foldCase(other.name ?? '') === foldCase(name));
    if (!hasNamesake) return;
    throw new SetupError(
      `Another of my teams is also called ${name}, and they would share channels. Change the name in one team.yaml.`,
    );
  }
}
