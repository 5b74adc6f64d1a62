import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import { type Audience, audienceOf } from '../record/publicity.ts';
import type { Outage } from '../rules/alert.ts';
import { MINUTE_MS } from '../rules/units.ts';
import type { Team } from '../team/team.ts';

const VALID_MS = 10 * MINUTE_MS;
const RECHECK_MS = 15_000;
const POLL_MS = 500;

/** Whether the repository can be read by strangers. It is found out in the background, so that a reply costs no trip for it. */
export class Privacy {
  /** Set while an owner's words wait because they could become public. */
  outage: Extract<Outage, { cause: 'public' }> | undefined;
  readonly #team: Team;
  readonly #probe: () => Promise<Audience | undefined>;
  readonly #onChange: () => void;
  readonly #held = new PQueue({ concurrency: 1 });
  #probed: Audience | undefined;
  #probing: Promise<void> | undefined;
  #probedAt = 0;

  constructor(team: Team, probe: () => Promise<Audience | undefined>, onChange: () => void) {
    this.#team = team;
    this.#probe = probe;
    this.#onChange = onChange;
  }

  get isKnownRecordable(): boolean {
    return audienceOf(this.#team.state, this.#probed) === 'trusted';
  }

  /** Undefined while the remote does not answer. */
  async audience(): Promise<Audience | undefined> {
    if (this.#team.state.mayBePublic) return 'trusted';
    const mayGoAhead = this.#probed !== undefined && this.isKnownRecordable;
    if (this.#probed === undefined || Date.now() - this.#probedAt > (mayGoAhead ? VALID_MS : RECHECK_MS)) {
      this.#probing ??= this.#ask();
      if (!mayGoAhead) await this.#probing;
    }
    return audienceOf(this.#team.state, this.#probed);
  }

  /** Resolves once an owner's words may be recorded. */
  async untilRecordable(signal: AbortSignal): Promise<void> {
    for (;;) {
      const audience = await this.audience();
      const isSure = audience === 'anyone' || audience === 'unknown' ? audience === 'anyone' : undefined;
      if (this.outage?.isSure !== isSure) {
        this.outage = isSure === undefined ? undefined : { cause: 'public', isSure };
        this.#onChange();
      }
      if (audience === 'trusted' && !this.#team.snapshot.isForeign) return;
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  /** Runs commands once their words may be recorded, in the order in which they came. */
  hold(signal: AbortSignal, command: () => Promise<void>): Promise<void> {
    return this.#held.add(async () => {
      await this.untilRecordable(signal);
      await command();
    });
  }

  async #ask(): Promise<void> {
    const probed = await this.#probe().catch(() => undefined);
    // A forge that gave an answer before and gives none now is only out of reach.
    this.#probed = probed === 'unknown' ? (this.#probed ?? probed) : (probed ?? this.#probed);
    this.#probedAt = Date.now();
    this.#probing = undefined;
  }
}
