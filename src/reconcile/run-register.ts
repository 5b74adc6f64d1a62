import type { Action } from '../rules/request.ts';
import { type LiveRun, uncounted } from '../rules/usage.ts';
import type { Team } from '../team/team.ts';
import type { KnownRuns } from '../verbs/verb.ts';
import type { Ledger } from './ledger.ts';

/** A copy on this host's disk, which outlives a kill and which the CLI reads. */
export interface RunsFile {
  read(team: string): KnownRuns;
  write(team: string, runs: KnownRuns): void;
}

/** Remembers what a team's runs have used, so that it is counted also if they, or this bot, are killed. */
export class RunRegister {
  known: KnownRuns = { running: [], lost: [] };
  readonly #team: Team;
  readonly #ledger: Ledger;
  readonly #file: RunsFile;

  constructor(team: Team, ledger: Ledger, file: RunsFile) {
    this.#team = team;
    this.#ledger = ledger;
    this.#file = file;
  }

  /** The file is ahead of the ledger, but only if no other bot has led since it was written. */
  recover(): void {
    const { running, lost } = this.#file.read(this.#team.state.settings.name);
    const saved = [...running, ...lost];
    this.#ledger.runs = [...saved, ...this.#ledger.runs.filter(({ id }) => !saved.some((run) => run.id === id))];
  }

  update(reported: LiveRun[]): KnownRuns {
    const { state } = this.#team;
    const isUncounted = (run: LiveRun): boolean =>
      state.agents.some((agent) => agent.name === run.agent && uncounted(agent, run).length > 0);
    const running = reported.map(({ id, agent, spent }) => ({ id, agent, spent }));
    const lost = this.#ledger.runs.filter((run) => isUncounted(run) && !running.some(({ id }) => id === run.id));
    this.#ledger.runs = [...running.filter(isUncounted), ...lost];
    this.known = { running, lost };
    this.#file.write(state.settings.name, this.known);
    return this.known;
  }

  /** What the record must be told. */
  get actions(): Action[] {
    return this.known.lost.map(({ id, agent, spent }) => ({ kind: 'spent', agent, run: id, spent }));
  }
}
