import type { Team } from '../team.ts';

const VALID_MS = 10 * 60_000;
const RECHECK_MS = 15_000;

/** Whether the repository can be read by strangers. It is found out in the background, so that a reply costs no trip for it. */
export class Privacy {
  readonly #team: Team;
  readonly #probe: () => Promise<boolean | undefined>;
  #isPublic: boolean | undefined;
  #probing: Promise<void> | undefined;
  #probedAt = 0;

  constructor(team: Team, probe: () => Promise<boolean | undefined>) {
    this.#team = team;
    this.#probe = probe;
  }

  /** Undefined while the remote does not answer. */
  async isPrivate(): Promise<boolean | undefined> {
    if (this.#team.state.mayBePublic) return true;
    const isKnownPrivate = this.#isPublic === false;
    const ageMs = Date.now() - this.#probedAt;
    if (this.#isPublic === undefined || ageMs > (isKnownPrivate ? VALID_MS : RECHECK_MS)) {
      this.#probing ??= this.#ask();
      if (!isKnownPrivate) await this.#probing;
    }
    return this.#isPublic === undefined ? undefined : !this.#isPublic;
  }

  async #ask(): Promise<void> {
    this.#isPublic = (await this.#probe().catch(() => undefined)) ?? this.#isPublic;
    this.#probedAt = Date.now();
    this.#probing = undefined;
  }
}
