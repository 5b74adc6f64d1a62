import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BotParts } from '../reconcile/bot-parts.ts';
import { type Candidate, type Victory, winLead } from '../reconcile/election.ts';
import { Lease } from '../reconcile/lease.ts';
import type { Ledger } from '../reconcile/ledger.ts';
import { Reconciler } from '../reconcile/reconciler.ts';
import { type Address, idOf, showAddress } from '../record/address.ts';
import { RemoteError } from '../record/remote-error.ts';
import { retryDelayMs } from '../rules/back-off.ts';
import { reasonOf } from '../rules/reason.ts';
import type { Team } from '../team/team.ts';
import type { HostedTeam } from './hosted-team.ts';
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
  /** Some team's role has changed. */
  onRole(): void;
  onLead(reconciler: Reconciler): Promise<void>;
}

export type Role = 'starting' | 'standby' | 'leading' | 'stopping' | 'failing';

const FLUSH_MS = 2000;
const FAILURES_BEFORE_ALERT = 8;

/** Not `AbortSignal.any`: Node 20 may collect its signal while it is only listened to. */
async function untilAnyAborts(signals: AbortSignal[]): Promise<void> {
  if (signals.some(({ aborted }) => aborted)) return;
  const waiting = new AbortController();
  await Promise.race(signals.map((signal) => once(signal, 'abort', { signal: waiting.signal })));
  waiting.abort();
}

/** One team in a bot: standing by, leading, and starting over after whatever goes wrong. */
export class ServedTeam {
  readonly id: string;
  readonly address: Address;
  /** Settles once it leads or stands by, or when the first attempt has failed. Attempts go on either way. */
  readonly started: Promise<void>;
  role: Role = 'starting';
  hosted: HostedTeam | undefined;
  reconciler: Reconciler | undefined;
  readonly #serving: Serving;
  readonly #stopping = new AbortController();
  #ended: Promise<void> | undefined;
  #takeOver: boolean;
  #ledger: Ledger | undefined;
  #failures = 0;

  constructor(address: Address, serving: Serving, takeOver: boolean) {
    this.id = idOf(address);
    this.address = address;
    this.#serving = serving;
    this.#takeOver = takeOver;
    this.started = new Promise((resolve, reject) => {
      this.#ended = this.#keepServing(resolve, reject);
    });
  }

  get name(): string | undefined {
    return this.hosted?.team.state.settings.name;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#ended;
  }

  async #keepServing(onStarted: () => void, onFailed: (error: unknown) => void): Promise<void> {
    const { signal } = this.#stopping;
    const { station, say } = this.#serving;
    const hasWorkedBefore = station.hasServed(this.address);
    for (let attempt = 1; !signal.aborted; attempt++) {
      try {
        await this.#serve(onStarted);
      } catch (error) {
        if (signal.aborted) return;
        this.#become('failing');
        if (attempt > 1) {
          this.#serving.parts.log(`Cannot serve ${showAddress(this.address)}`, error);
        } else if (hasWorkedBefore && error instanceof RemoteError) {
          // That is no mistake in the set-up: the network may not be up yet.
          say(`${error.message} I keep trying.`);
          onStarted();
        }
        onFailed(error);
        await this.#pauseAfter(error);
      }
    }
  }

  /** Without the lead there is no chat, so a failure that lasts is told by the second route alone. */
  async #pauseAfter(error: unknown): Promise<void> {
    const { parts, candidate } = this.#serving;
    this.#failures += 1;
    if (this.#failures === FAILURES_BEFORE_ALERT) parts.pushAlert(this.name ?? 'turnbot', reasonOf(error));
    const delayMs = Math.min(retryDelayMs(this.#failures), candidate.leaseMs / 2);
    await Promise.allSettled([sleep(delayMs, undefined, { signal: this.#stopping.signal })]);
  }

  async #serve(onStarted: () => void): Promise<void> {
    const { station, admit } = this.#serving;
    const hosted = await station.openTeam(this.address);
    try {
      admit(hosted.team, this.id);
      this.hosted = hosted;
      await this.#lead(hosted, await this.#campaign(hosted.team, onStarted), onStarted);
    } catch (error) {
      await hosted.examine(error);
      throw error;
    } finally {
      hosted.close();
    }
  }

  async #campaign(team: Team, onStarted: () => void): Promise<Victory> {
    const { candidate, parts, say } = this.#serving;
    const victory = await winLead(team.repo, candidate, {
      takeOver: this.#takeOver,
      channels: team.state.channels.map(({ id }) => id),
      ownLedger: this.#ledger,
      signal: this.#stopping.signal,
      isInChat: () => parts.connections.some(({ isUp }) => isUp),
      onStandby: (leader) => {
        this.#become('standby');
        say(
          `${this.name}: standing by, since the bot on ${leader} leads. To lead from here: turnbot start --take-over`,
        );
        onStarted();
      },
    });
    this.#takeOver = false;
    this.#ledger = victory.ledger;
    return victory;
  }

  async #lead(hosted: HostedTeam, victory: Victory, onStarted: () => void): Promise<void> {
    const { parts, candidate, connect, onLead } = this.#serving;
    const { team } = hosted;
    const lease = new Lease(team.repo, candidate, victory);
    lease.faults.onFault((error) => void hosted.examine(error));
    team.lead = lease;
    try {
      await Promise.all([connect(), team.refresh(victory.tip)]);
      lease.lost.throwIfAborted();
      const reconciler = new Reconciler(team, lease, this.address, parts);
      this.reconciler = reconciler;
      this.#become('leading');
      await reconciler.start(victory.predecessor, candidate.host);
      void onLead(reconciler);
      onStarted();
      await this.#untilOver(reconciler, hosted);
    } finally {
      await this.#windDown(lease);
    }
  }

  /** Resolves when the lead is lost or given up, and throws if this host's copy of the repository must be made again. */
  async #untilOver({ team, lease, check }: Reconciler, { damaged }: HostedTeam): Promise<void> {
    const watcher = watchLocalRemote(this.address, team.repo, (tip) => check.notice(tip));
    await untilAnyAborts([this.#stopping.signal, lease.lost, damaged]);
    watcher?.close();
    if (lease.lost.aborted) this.#serving.say(`${this.name}: this bot has stood down.`);
    damaged.throwIfAborted();
  }

  async #windDown(lease: Lease): Promise<void> {
    const { haltRuns, disconnect } = this.#serving;
    const outboxes = this.reconciler?.voices.map(({ chat }) => chat.outbox) ?? [];
    this.#become('stopping');
    // Once another bot leads, every event that this one still hears is one that the other misses.
    const leftAtOnce = lease.lost.aborted ? disconnect() : undefined;
    await haltRuns(this.id);
    const flushed = Promise.all(outboxes.map((outbox) => outbox.idle()));
    await Promise.race([flushed, sleep(FLUSH_MS, undefined, { ref: false })]);
    this.reconciler = undefined;
    // A standby that finds the lease released counts on having the chat to itself.
    await Promise.race([Promise.allSettled([leftAtOnce ?? disconnect()]), sleep(FLUSH_MS, undefined, { ref: false })]);
    await Promise.allSettled([lease.release()]);
  }

  #become(role: Role): void {
    this.role = role;
    if (role === 'leading' || role === 'standby') this.#failures = 0;
    this.#serving.onRole();
  }
}
