import { rmSync } from 'node:fs';
import type { Log } from '../chat/port.ts';
import type { Address } from '../record/address.ts';
import type { Env } from '../record/git.ts';
import { removeLocks } from '../record/git-dir.ts';
import { RecordError } from '../record/layout.ts';
import { openMirror, setMirrorRef, TRUSTED_REF } from '../record/mirror.ts';
import { isDamaged, suggestsDamage, tidyMirror } from '../record/mirror-care.ts';
import { fetchTip } from '../record/remote.ts';
import { RemoteError } from '../record/remote-error.ts';
import { HOUR_MS } from '../rules/units.ts';
import { Team, type TeamOptions } from '../team/team.ts';

export interface Hosting extends Omit<TeamOptions, 'repo'> {
  mirrorDir: string;
  env: Env;
  log: Log;
}

const TIDY_EVERY_WRITES = 200;
const TIDY_MS = HOUR_MS;
/** A search for damage reads the whole mirror, and a fault that is not damage may go on for hours. */
const EXAMINE_SPACING_MS = 60_000;

async function readTeam(address: Address, hosting: Hosting): Promise<Team> {
  const { mirrorDir, env } = hosting;
  const repo = await openMirror(mirrorDir, address, env);
  removeLocks(mirrorDir);
  const tip = await fetchTip(repo);
  const team = await Team.at({ ...hosting, repo }, (await repo.objects.resolve(TRUSTED_REF)) ?? tip);
  await team.exclusively(() => team.moveTo(tip));
  return team;
}

/** A team on this host's mirror of its repository, and the care of that mirror. */
export class HostedTeam {
  readonly team: Team;
  /** Aborts when the mirror is gone or damaged. The team must then be opened again. */
  readonly damaged: AbortSignal;
  readonly #hosting: Hosting;
  readonly #damage = new AbortController();
  readonly #tidying = setInterval(() => this.#tidy(), TIDY_MS).unref();
  #writes = 0;
  #examinedAt = 0;
  #examining: Promise<void> | undefined;

  private constructor(team: Team, hosting: Hosting) {
    this.team = team;
    this.damaged = this.#damage.signal;
    this.#hosting = hosting;
    this.#trust();
    // After the listeners that start the next agent.
    team.onChange(() => queueMicrotask(() => this.#trust()));
  }

  /** Up to date with the remote. A mirror that has been damaged is made again. */
  static async open(address: Address, hosting: Hosting): Promise<HostedTeam> {
    try {
      return new HostedTeam(await readTeam(address, hosting), hosting);
    } catch (error) {
      if (!suggestsDamage(error) && (error instanceof RemoteError || error instanceof RecordError)) throw error;
      hosting.log("This host's copy of a repository was damaged, and is fetched again", error);
      rmSync(hosting.mirrorDir, { recursive: true, force: true });
      return new HostedTeam(await readTeam(address, hosting), hosting);
    }
  }

  /** Finds out whether the mirror is the cause of this fault. It never rejects. */
  examine(error: unknown): Promise<void> {
    this.#examining ??= this.#examine(error)
      .catch((failure) => this.#hosting.log("Could not examine this host's copy of a repository", failure))
      .finally(() => {
        this.#examining = undefined;
      });
    return this.#examining;
  }

  close(): void {
    clearInterval(this.#tidying);
    // Only now, since the runs that were ending still read from it.
    if (this.damaged.aborted) rmSync(this.#hosting.mirrorDir, { recursive: true, force: true, maxRetries: 3 });
  }

  async #examine(error: unknown): Promise<void> {
    if (this.damaged.aborted) return;
    const isThorough = suggestsDamage(error) && Date.now() - this.#examinedAt > EXAMINE_SPACING_MS;
    if (isThorough) this.#examinedAt = Date.now();
    if (await isDamaged(this.team.repo, isThorough)) {
      this.#damage.abort(new Error("This host's copy of the repository was deleted or damaged, and is fetched again."));
    } else if (/\.lock'/.test(String(error))) {
      // Whatever takes a lock in the mirror for the team's sake does so in here.
      await this.team.exclusively(async () => removeLocks(this.#hosting.mirrorDir));
    }
  }

  #trust(): void {
    const { snapshot, repo } = this.team;
    const isTrusted = snapshot.state.isSigned && !snapshot.isUnsettled && !snapshot.isForeign;
    try {
      if (isTrusted) setMirrorRef(repo, TRUSTED_REF, snapshot.tip);
    } catch (error) {
      this.#hosting.log('Could not note the latest commit', error);
    }
    if (this.#writes++ % TIDY_EVERY_WRITES === 0) this.#tidy();
  }

  #tidy(): void {
    tidyMirror(this.team.repo).catch((error) => this.#hosting.log('Could not repack', error));
  }
}
