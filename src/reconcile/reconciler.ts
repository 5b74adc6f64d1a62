import { type Address, idOf } from '../record/address.ts';
import { newId } from '../record/new-id.ts';
import { probeAudience } from '../record/publicity.ts';
import { hidesStalls, type Outage } from '../rules/alert.ts';
import { retryDelayMs } from '../rules/back-off.ts';
import { type Plan, plan } from '../rules/plan.ts';
import { agentOf } from '../rules/queries.ts';
import { BOT } from '../rules/request.ts';
import { withLiveUsage } from '../rules/usage.ts';
import { execute } from '../team/execute.ts';
import type { Team } from '../team/team.ts';
import { reminderCard } from '../views/announcements.ts';
import { type Card, note } from '../views/card.ts';
import { webPageOf } from '../views/links.ts';
import { zoneOf } from '../views/time.ts';
import { Alerting } from './alerting.ts';
import type { BotParts } from './bot-parts.ts';
import { HEARTBEAT_MS, type RunStatus } from './bus.ts';
import { coalesced } from './coalesced.ts';
import type { Predecessor } from './election.ts';
import { Errands } from './errands.ts';
import type { Lease } from './lease.ts';
import { Pokes } from './pokes.ts';
import { Privacy } from './privacy.ts';
import { RepoCheck } from './repo-check.ts';
import { RunRegister } from './run-register.ts';
import { openingAction, takeFreeSeats } from './seats.ts';
import { noteRunSigns } from './signs.ts';
import { TeamChat } from './team-chat.ts';
import { Verdicts } from './verdicts.ts';
import { Voice } from './voice.ts';

const LONGEST_WAIT_MS = 60_000;
const RETRY_MS = 500;
/** With one of these, the bot cannot tell what the record says now. */
const BLINDING: Outage['cause'][] = ['remote', 'record', 'key'];

/** Carries out the plan for one team, for as long as this bot leads it. Pushes, replies and timers only make it look sooner. */
export class Reconciler {
  readonly id: string;
  readonly team: Team;
  readonly lease: Lease;
  readonly check: RepoCheck;
  readonly voices: Voice[];
  readonly alerting: Alerting;
  readonly privacy: Privacy;
  readonly runs: RunRegister;
  /** It never rejects. */
  readonly reconcile = coalesced(() => this.#reconcileAndWait());
  /** Nothing runs, and nothing is about to. */
  isAtRest = false;
  readonly #address: Address;
  readonly #parts: BotParts;
  readonly #pokes: Pokes;
  readonly #errands: Errands;
  readonly #verdicts: Verdicts;
  #timer: NodeJS.Timeout | undefined;
  #plannedMs: number;

  constructor(team: Team, lease: Lease, address: Address, parts: BotParts) {
    const { assetsDir, connections, dispatcher, log, pushAlert } = parts;
    this.id = idOf(address);
    this.team = team;
    this.lease = lease;
    this.#address = address;
    this.#parts = parts;
    this.#plannedMs = lease.clockMs();
    this.#pokes = new Pokes(team, parts.pokers);
    this.#errands = new Errands(team, lease, this.reconcile);
    this.runs = new RunRegister(team, lease.ledger, parts.runsFile);
    this.#verdicts = new Verdicts(team, lease, this.reconcile);
    this.check = new RepoCheck(team, lease, () => this.#afterCheck());
    this.privacy = new Privacy(team, () => probeAudience(address, team.repo.git.env), this.reconcile);

    const chats = connections.map((connection) => new TeamChat(team, lease, connection, log));
    const hasWorked = (cause: string): boolean => this.#hasWorked(cause);
    const alerting = new Alerting({
      team,
      lease,
      chats,
      hasWorked,
      runners: () => dispatcher.runners,
      push: pushAlert,
    });
    const shared = { alerting, assetsDir, privacy: this.privacy, webPage: webPageOf(address.url) };
    this.alerting = alerting;
    this.voices = chats.map((chat) => new Voice(chat, shared));
  }

  /** What keeps the team from recording something, once that has outlasted a repo check. */
  get outage(): Outage | undefined {
    const { team, lease, privacy } = this;
    const fault = lease.faults.outage(team.state.settings.checkEveryMs);
    if (fault) return fault;
    if (team.snapshot.isForeign) return { cause: 'key' };
    const { stuck } = this.#parts.dispatcher.runsOf(this.id).find((run) => run.stuck?.hasLasted) ?? {};
    if (stuck) return { cause: 'stuck', reason: stuck.reason };
    return privacy.outage;
  }

  async start(predecessor: Predecessor | undefined, host: string): Promise<void> {
    const { team, lease } = this;
    const { checks, log, pokers } = this.#parts;
    const opening = openingAction(team.state, pokers, predecessor !== undefined);
    if (!predecessor) this.runs.recover();
    lease.faults.onFault((error) => {
      if (lease.lost.aborted) return;
      log(`The team ${team.state.settings.name} had a fault`, error);
      this.#wakeIn(0);
    });
    lease.lost.addEventListener('abort', () => {
      clearTimeout(this.#timer);
      checks.unschedule(this.id);
      for (const { chat } of this.voices) chat.outbox.close();
    });
    team.onChange(() => {
      void this.reconcile();
      this.#tellWorkers();
    });
    void this.privacy.audience();
    // If it fails, the bot stays to raise the alert, and takes the seats later.
    if (opening) await Promise.allSettled([execute(team, { by: BOT, action: opening })]);
    await this.check.run();
    if (!predecessor) return;
    const former = predecessor.host === host ? 'another one there' : `the one on ${predecessor.host}`;
    this.#postEverywhere(note(`The bot on ${host} leads this team now, in place of ${former}.`));
    if (!predecessor.hasLeft) for (const voice of this.voices) voice.expectRival();
  }

  #afterCheck(): void {
    for (const voice of this.voices) voice.tidy();
    this.#tellWorkers();
    void this.reconcile();
  }

  #tellWorkers(): void {
    const { bus, dispatcher } = this.#parts;
    if (dispatcher.hasRemoteWorkers) bus.publish({ kind: 'pushed', team: this.id, tip: this.team.snapshot.tip });
  }

  async #reconcileAndWait(): Promise<void> {
    const { faults, lost } = this.lease;
    if (lost.aborted) return;
    this.isAtRest = false;
    try {
      this.#wakeIn(await this.#reconcile());
      faults.clear('reconcile');
    } catch (error) {
      if (lost.aborted) return;
      faults.note('reconcile', error);
      this.#wakeIn(retryDelayMs(faults.count('reconcile')));
    }
  }

  /** Returns how soon it wants to run again. */
  async #reconcile(): Promise<number> {
    const { team, lease } = this;
    const { checks, dispatcher, pokers } = this.#parts;
    checks.schedule(this.id, team.state, this.check.run);
    this.runs.update(dispatcher.runsOf(this.id));
    await lease.assure();
    const outages = this.#outages();
    const isBlind = outages.some(({ cause }) => BLINDING.includes(cause));
    const unsureMs = isBlind ? undefined : this.#makeSure();
    if (unsureMs !== undefined) return unsureMs;

    const now = Date.now();
    const runs = dispatcher.runsOf(this.id);
    const areStallsHidden = outages.some(hidesStalls);
    const planned = this.#plan(runs, outages, areStallsHidden, now);
    if (!isBlind) this.#verdicts.update();
    this.#carryOut(planned);
    const waits = await Promise.all(this.voices.map((voice) => voice.speak(runs, isBlind)));
    this.#errands.report(await this.alerting.update(planned.alerts, areStallsHidden, now));
    if (!isBlind)
      waits.push(this.#errands.run([...this.runs.actions, ...planned.actions, ...takeFreeSeats(team.state, pokers)]));
    // A queued run may be lost with Redis, so it is asked for until a worker reports it.
    if (planned.runs.length > 0) waits.push(HEARTBEAT_MS);
    this.isAtRest = runs.length + planned.runs.length === 0 && !this.#errands.isBusy && !this.#verdicts.isBusy;
    return Math.min(planned.wakeInMs, ...waits);
  }

  #outages(): Outage[] {
    const { outage } = this;
    if (outage && BLINDING.includes(outage.cause)) return [outage];
    return [outage, this.#parts.checks.outageOf(this.id)].filter((one) => one !== undefined);
  }

  /** An outage that is not seen is not over for that: the bot may only just have started, or another may hide it. */
  #hasWorked(cause: string): boolean {
    const { lease, team, privacy } = this;
    const { bus, checks, dispatcher } = this.#parts;
    const evidence: Record<string, boolean> = {
      remote: lease.faults.isEmpty && lease.hasWritten && dispatcher.runsOf(this.id).every(({ stuck }) => !stuck),
      record: lease.faults.isEmpty,
      key: !team.snapshot.isForeign,
      public: privacy.isKnownRecordable,
      redis: bus.isUp,
      checks: checks.hasRun(this.id) && !checks.outageOf(this.id),
    };
    return evidence[cause] ?? true;
  }

  /** Undefined if the snapshot may be acted on. Otherwise it does what that takes, and says when to see again. */
  #makeSure(): number | undefined {
    const { tip, isUnsettled } = this.team.snapshot;
    if (isUnsettled) return Math.min(this.#errands.run([{ kind: 'settle' }]), RETRY_MS);
    if (this.lease.confirms(tip)) return undefined;
    // A check that fails repeats by itself, and no check can freshen the lease.
    if (this.check.failures === 0 && this.lease.isFresh) void this.check.run();
    return RETRY_MS;
  }

  #plan(runs: RunStatus[], outages: Outage[], areStallsHidden: boolean, now: number): Plan {
    const { running, lost } = this.runs.update(runs);
    const state = withLiveUsage(this.team.state, [...running, ...lost], now);
    const { ledger } = this.lease;
    const clockMs = this.lease.clockMs();
    noteRunSigns(ledger, state, runs);
    const { watches, signs } = ledger;
    const observed = { watches, signs, clockMs, runs, runners: this.#parts.dispatcher.runners, outages };
    const planned = plan(state, observed, now, zoneOf(state.settings));
    if (areStallsHidden) {
      // An agent may be as cut off as the bot is, so its time stands still.
      const stillMs = clockMs - this.#plannedMs;
      for (const [key, watch] of Object.entries(watches)) if (!planned.watches[key]) watch.sinceMs += stillMs;
    }
    ledger.watches = areStallsHidden ? { ...watches, ...planned.watches } : planned.watches;
    this.#plannedMs = clockMs;
    return planned;
  }

  #carryOut({ runs, reminders }: Plan): void {
    const { state, tip } = this.team.snapshot;
    const { dispatcher, bus } = this.#parts;
    const { url, branch } = this.#address;
    for (const { agent, runner } of runs) {
      dispatcher.start({ team: this.id, url, branch, agent, tip }, runner, agentOf(state, agent).conversation?.worker);
    }
    if (this.lease.confirms(tip)) this.#pokes.update(reminders);
    for (const agent of reminders) {
      bus.publish({ kind: 'remind', team: this.id, agent });
      this.#postEverywhere(reminderCard(state, agent), agent);
      this.lease.touch(true);
    }
  }

  #postEverywhere(card: Card, to?: string): void {
    for (const { chat } of this.voices) {
      chat.inBackground('Could not post a notice', chat.post({ to, key: `notice:${newId()}`, card }));
    }
  }

  #wakeIn(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.lease.lost.aborted) this.#timer = setTimeout(this.reconcile, Math.min(ms, LONGEST_WAIT_MS));
  }
}
