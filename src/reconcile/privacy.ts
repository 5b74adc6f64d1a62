import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS } from '../rules/units.ts';
import type { Team } from '../team/team.ts';

const VALID_MS = 10 * MINUTE_MS;
const RECHECK_MS = 15_000;
const POLL_MS = 500;

/** Whether the repository can be read by strangers. It is found out in the background, so that a reply costs no trip for it. */
export class Privacy {
  /** A reply waits because the repository is public. */
  isHoldingReplies = false;
  readonly #team: Team;
  readonly #probe: () => Promise<boolean | undefined>;
  readonly #onChange: () => void;
  #isPublic: boolean | undefined;
  #probing: Promise<void> | undefined;
  #probedAt = 0;

  constructor(team: Team, probe: () => Promise<boolean | undefined>, onChange: () => void) {
    this.#team = team;
    this.#probe = probe;
    this.#onChange = onChange;
  }

  get isKnownRecordable(): boolean {
    return this.#team.state.mayBePublic === true || this.#isPublic === false;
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

  /** Resolves once an owner's words may be recorded. */
  async untilRecordable(signal: AbortSignal): Promise<void> {
    for (;;) {
      const isPrivate = await this.isPrivate();
      const mustHold = isPrivate === false;
      if (this.isHoldingReplies !== mustHold) {
        this.isHoldingReplies = mustHold;
        this.#onChange();
      }
      if (isPrivate && !this.#team.snapshot.isForeign) return;
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  async #ask(): Promise<void> {
    this.#isPublic = (await this.#probe().catch(() => undefined)) ?? this.#isPublic;
    this.#probedAt = Date.now();
    this.#probing = undefined;
  }
}
