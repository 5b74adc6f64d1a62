import PQueue from 'p-queue';
import type { Roster } from '../reconcile/listener.ts';
import type { Reconciler } from '../reconcile/reconciler.ts';
import { type Address, idOf, parseAddress, showAddress } from '../record/address.ts';
import { foldCase } from '../rules/names.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import type { Team } from '../team.ts';
import { type Environment, SetupError } from './environment.ts';
import { ServedTeam, type Serving } from './served-team.ts';
import { saveTeamChange } from './team-list.ts';

/** Starting many teams at once would only make each of them slow. A team that hangs gives up its place. */
const STARTING = { concurrency: 8, timeout: 1000 };

/** The teams that one bot serves. */
export class TeamRoster implements Roster {
  served: ServedTeam[] = [];
  readonly #environment: Environment;
  readonly #serving: Serving;
  #isStopped = false;

  constructor(environment: Environment, serving: Omit<Serving, 'admit'>) {
    this.#environment = environment;
    this.#serving = { ...serving, admit: (team, id) => this.#admit(team, id) };
  }

  led(): Reconciler[] {
    return this.served.flatMap(({ reconciler }) => (reconciler && !reconciler.lease.lost.aborted ? reconciler : []));
  }

  /** The team, if this bot may start its agents now. */
  runnable(id: string): Team | undefined {
    const served = this.served.find((one) => one.id === id);
    return served?.isWindingDown ? undefined : served?.reconciler?.team;
  }

  /** Resolves when the first team is up, and rejects only if none could be started. */
  async start(addresses: Address[], takeOver: boolean): Promise<void> {
    const queue = new PQueue(STARTING);
    const { say } = this.#serving;
    const starting = addresses.map(
      (address) =>
        new Promise<void>((resolve, reject) => {
          const start = (): Promise<void> => this.#serve(address, takeOver).started.then(resolve, reject);
          queue.add(() => this.#isStopped || start()).catch(() => undefined);
        }),
    );
    for (const [index, one] of addresses.length > 1 ? starting.entries() : []) {
      one.catch((error: Error) => say(`${addresses.map(showAddress)[index]}: ${error.message} I keep trying.`));
    }
    await Promise.any(starting).catch(({ errors }: AggregateError) => Promise.reject(errors[0]));
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.all(this.served.map((one) => one.stop()));
  }

  /** After a webhook. Without a path that fits, every team is looked at. */
  lookAt(path: string | undefined): void {
    const named = this.served.filter(({ address }) => path && address.url.toLowerCase().includes(path.toLowerCase()));
    for (const { reconciler } of named.length > 0 ? named : this.served) void reconciler?.check();
  }

  async add(written: string): Promise<string | Refusal> {
    const address = parseAddress(written, this.#environment.cwd);
    if (this.served.some(({ id }) => id === idOf(address))) return refuseWith('I serve that team already.');
    const served = this.#serve(address, false);
    try {
      await served.started;
    } catch (error) {
      await this.#drop(served);
      return refuseWith(error instanceof Error ? error.message : String(error));
    }
    saveTeamChange(this.#environment, served.id, showAddress(address));
    return served.team?.state.settings.name ?? showAddress(address);
  }

  async remove({ id }: Reconciler): Promise<Refusal | undefined> {
    const served = this.served.find((one) => one.id === id);
    if (!served || this.served.length === 1)
      return refuseWith('This is my only team, and without one I would leave the chat. Pause it instead.');
    saveTeamChange(this.#environment, id, undefined);
    await this.#drop(served);
    return undefined;
  }

  #serve(address: Address, takeOver: boolean): ServedTeam {
    const served = new ServedTeam(address, this.#serving, takeOver);
    this.served.push(served);
    return served;
  }

  async #drop(served: ServedTeam): Promise<void> {
    await served.stop();
    this.served = this.served.filter((other) => other !== served);
  }

  #admit({ state }: Team, id: string): void {
    const { name } = state.settings;
    const namesake = this.served.find(
      (other) => other.id !== id && foldCase(other.team?.state.settings.name ?? '') === foldCase(name),
    );
    if (namesake)
      throw new SetupError(
        `Another of my teams is also called ${name}, and they would share channels. Change the name in one team.yaml.`,
      );
  }
}
