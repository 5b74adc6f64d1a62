import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BotParts } from '../reconcile/bot-parts.ts';
import { type Candidate, winLead } from '../reconcile/election.ts';
import { Lease } from '../reconcile/lease.ts';
import { Reconciler } from '../reconcile/reconciler.ts';
import { type Address, idOf, showAddress } from '../record/address.ts';
import { RecordError } from '../record/layout.ts';
import { tidyMirror } from '../record/mirror.ts';
import type { Team } from '../team.ts';
import { watchLocalRemote } from './push-watch.ts';
import type { Station } from './station.ts';

export interface Serving {
  station: Station;
  parts: BotParts;
  candidate: Candidate;
  say(text: string): void;
  /** Throws if this team cannot be served beside the others. */
  admit(team: Team, id: string): void;
  connect(): Promise<void>;
  disconnect(): Promise<void>;
  haltRuns(team: string): Promise<void>;
  onLead(reconciler: Reconciler): Promise<void>;
}

const LONGEST_DELAY_MS = 30_000;
const FLUSH_MS = 2000;
const HEALTH_MS = 2000;
const TIDY_MS = 3_600_000;

/** One team in a bot: standing by, leading, and starting over after whatever goes wrong. */
export class ServedTeam {
  readonly id: string;
  readonly address: Address;
  /** Settles once it leads or stands by, or when the first attempt has failed. Attempts go on either way. */
  readonly started: Promise<void>;
  team: Team | undefined;
  reconciler: Reconciler | undefined;
  problem: unknown;
  isWindingDown = false;
  readonly #serving: Serving;
  readonly #stopping = new AbortController();
  #ended: Promise<void> | undefined;

  constructor(address: Address, serving: Serving, takeOver: boolean) {
    this.id = idOf(address);
    this.address = address;
    this.#serving = serving;
    this.started = new Promise((resolve, reject) => {
      this.#ended = this.#keepServing(takeOver, resolve, reject);
    });
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#ended;
  }

  async #keepServing(takeOver: boolean, onStarted: () => void, onFailed: (error: unknown) => void): Promise<void> {
    const { signal } = this.#stopping;
    for (let failures = 0, attempts = 0; !signal.aborted; attempts++) {
      try {
        await this.#serve(takeOver && attempts === 0, onStarted);
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        this.problem = error;
        onFailed(error);
        if (attempts > 0) this.#serving.parts.log(`Cannot serve ${showAddress(this.address)}`, error);
        const delayMs = Math.min(250 * 2 ** failures++, this.#serving.candidate.leaseMs / 2, LONGEST_DELAY_MS);
        await Promise.allSettled([sleep(delayMs, undefined, { signal })]);
      }
    }
  }

  async #serve(takeOver: boolean, onStarted: () => void): Promise<void> {
    const serving = this.#serving;
    const { station, parts, candidate } = serving;
    const team = await station.openTeam(this.address);
    serving.admit(team, this.id);
    this.team = team;
    this.problem = undefined;
    const onStandby = (leader: string): void => {
      serving.say(
        `${team.state.settings.name}: standing by, since the bot on ${leader} leads. To lead from here: turnbot start --take-over`,
      );
      onStarted();
    };
    const victory = await winLead(team.repo, candidate, { takeOver, signal: this.#stopping.signal, onStandby });
    const lease = new Lease(team.repo, candidate, victory);
    team.push = (updates) => lease.push(updates);
    try {
      await Promise.all([serving.connect(), team.refresh(victory.tip)]);
      const reconciler = new Reconciler(team, lease, this.address, parts);
      this.reconciler = reconciler;
      await reconciler.start(victory.predecessor, candidate.host);
      void serving.onLead(reconciler);
      onStarted();
      await this.#lead(reconciler);
    } finally {
      this.isWindingDown = true;
      await serving.haltRuns(this.id);
      const flushed = Promise.all((this.reconciler?.voices ?? []).map(({ chat }) => chat.outbox.idle()));
      await Promise.race([flushed, sleep(FLUSH_MS, undefined, { ref: false })]);
      this.reconciler = undefined;
      this.isWindingDown = false;
      await Promise.allSettled([lease.release(), serving.disconnect()]);
    }
  }

  /** Resolves when the lead is lost or given up, and throws if this host's copy of the repository must be made again. */
  async #lead(reconciler: Reconciler): Promise<void> {
    const { team, lease } = reconciler;
    const { station, parts, say } = this.#serving;
    const watcher = watchLocalRemote(this.address, team.repo.branch, (tip) => reconciler.notice(tip));
    const tidying = setInterval(
      () => tidyMirror(team.repo).catch((error) => parts.log('Could not repack', error)),
      TIDY_MS,
    );
    const damage = new AbortController();
    const health = setInterval(() => {
      const { fault } = reconciler;
      if (fault && !(fault instanceof RecordError) && !/ENOSPC|No space/.test(String(fault))) damage.abort(fault);
    }, HEALTH_MS);
    const ended = AbortSignal.any([this.#stopping.signal, lease.lost, damage.signal]);
    if (!ended.aborted) await once(ended, 'abort');
    watcher?.close();
    clearInterval(tidying);
    clearInterval(health);
    if (lease.lost.aborted) say(`${team.state.settings.name}: this bot has stood down.`);
    if (!damage.signal.aborted) return;
    station.restore();
    throw damage.signal.reason;
  }
}
