import { setTimeout as sleep } from 'node:timers/promises';
import { execute, newId } from '../execute.ts';
import { type Address, idOf } from '../record/address.ts';
import { isPublic } from '../record/publicity.ts';
import { branchRef, RemoteError } from '../record/remote.ts';
import type { Outage } from '../rules/alert.ts';
import { type Plan, plan } from '../rules/plan.ts';
import { agentOf } from '../rules/queries.ts';
import { type Action, BOT } from '../rules/request.ts';
import { EXTERNAL, settingsOf } from '../rules/settings.ts';
import type { Team } from '../team.ts';
import { reminderCard } from '../views/announcements.ts';
import { note } from '../views/card.ts';
import { webPageOf } from '../views/links.ts';
import { zoneOf } from '../views/time.ts';
import { Alerting } from './alerting.ts';
import type { BotParts } from './bot-parts.ts';
import { HEARTBEAT_MS } from './bus.ts';
import { coalesced } from './coalesced.ts';
import type { Lease } from './lease.ts';
import { Pokes } from './pokes.ts';
import { Privacy } from './privacy.ts';
import { noteRefSigns, noteRunSigns } from './signs.ts';
import { TeamChat } from './team-chat.ts';
import { Voice } from './voice.ts';

const LONGEST_WAIT_MS = 60_000;
const RETRY_MS = 1000;

/** Carries out the plan for one team, for as long as this bot leads it. Pushes, replies and timers only make it look sooner. */
export class Reconciler {
  readonly id: string;
  readonly team: Team;
  readonly lease: Lease;
  readonly voices: Voice[];
  readonly alerting: Alerting;
  readonly privacy: Privacy;
  /** The repo check: one query, and a fetch only if the branch has moved. It never rejects. */
  readonly check = coalesced(() => this.#guarded('check', () => this.#check()));
  readonly reconcile = coalesced(() => this.#guarded('reconcile', () => this.#reconcile()));
  checkedAt = Date.now();
  /** Nothing runs, and nothing is about to. */
  isAtRest = false;
  readonly #address: Address;
  readonly #parts: BotParts;
  readonly #pokes: Pokes;
  readonly #faults = new Map<string, { count: number; error: unknown }>();
  #timer: NodeJS.Timeout | undefined;
  #recentTips: string[] = [];
  #isActing = false;
  #isHoldingReplies = false;

  constructor(team: Team, lease: Lease, address: Address, parts: BotParts) {
    this.id = idOf(address);
    this.team = team;
    this.lease = lease;
    this.#address = address;
    this.#parts = parts;
    this.#pokes = new Pokes(team, parts.pokers);
    this.privacy = new Privacy(team, () => isPublic(address, team.repo.git.env));
    const chats = parts.connections.map((connection) => new TeamChat(team, lease, connection, parts.log));
    this.alerting = new Alerting({
      team,
      lease,
      chats,
      runners: () => parts.dispatcher.runners,
      push: parts.pushAlert,
    });
    const shared = {
      alerting: this.alerting,
      assetsDir: parts.assetsDir,
      webPage: webPageOf(address.url),
      untilRecordable: () => this.#untilRecordable(),
    };
    this.voices = chats.map((chat) => new Voice(chat, { ...shared, prefix: parts.prefixOn(chat.platform) }));
  }

  /** A fault of this host's own that has lasted. */
  get fault(): unknown {
    return [...this.#faults.values()].find(({ count }) => count > 1)?.error;
  }

  /** `predecessor` is the host of the bot that led before. */
  async start(predecessor: string | undefined, host: string): Promise<void> {
    const { team, lease } = this;
    const stopListening = team.onChange(() => {
      this.#recentTips = [...this.#recentTips.slice(-3), team.snapshot.tip];
      void this.reconcile();
      if (this.#parts.dispatcher.hasRemoteWorkers)
        this.#parts.bus.publish({ kind: 'pushed', team: this.id, tip: team.snapshot.tip });
    });
    lease.lost.addEventListener('abort', () => {
      stopListening();
      clearTimeout(this.#timer);
      this.#parts.checks.unschedule(this.id);
      for (const { chat } of this.voices) chat.outbox.close();
    });
    void this.privacy.isPrivate();
    const launch = this.#seatsToTake(predecessor !== undefined);
    const { isSigned, signedOut, turn } = team.state;
    if (launch.length > 0 || !isSigned || signedOut.length > 0 || turn?.round === 0) {
      await this.#guarded('act', () => this.#ask({ kind: 'register', channels: [], launch, isStart: true }));
    }
    await this.check();
    for (const { chat } of predecessor === undefined ? [] : this.voices) {
      const card = note(`The bot on ${host} leads this team now, in place of the one on ${predecessor}.`);
      chat.inBackground('Could not announce the take-over', chat.post({ key: `lead:${newId()}`, card }));
    }
  }

  /** The branch was seen at `tip`. If that is this bot's own push, it is known by the time that the write has ended. */
  notice(tip: string): void {
    void this.team.exclusively(async () => {
      if (!this.#recentTips.includes(tip)) void this.check();
    });
  }

  async #guarded(task: string, run: () => Promise<unknown>): Promise<void> {
    try {
      if (!this.lease.lost.aborted) await run();
      this.#faults.delete(task);
    } catch (error) {
      if (this.lease.lost.aborted) return;
      const count = (this.#faults.get(task)?.count ?? 0) + 1;
      // The lease keeps count of the remote's failures.
      if (!(error instanceof RemoteError)) this.#faults.set(task, { count, error });
      if (count === 1 && !this.lease.outage)
        this.#parts.log(`A ${task} of ${this.team.state.settings.name} failed`, error);
      this.#wakeIn(RETRY_MS);
    }
  }

  async #check(): Promise<void> {
    const { team, lease } = this;
    try {
      const refs = await lease.look();
      const seen = refs.get(branchRef(team.repo));
      await team.refresh(seen);
      noteRefSigns(lease.ledger, team.state, refs);
      this.checkedAt = Date.now();
      // Only a write can show that writing works again.
      if (lease.cannotWrite) await this.#ask({ kind: 'settle' });
      for (const voice of this.voices) voice.tidy();
    } finally {
      void this.reconcile();
    }
  }

  #outages(): Outage[] {
    const { fault, lease, team } = this;
    if (lease.outage) return [{ cause: 'remote', reason: lease.outage }];
    if (fault) return [{ cause: 'record', reason: fault instanceof Error ? fault.message : String(fault) }];
    if (team.snapshot.isForeign) return [{ cause: 'key' }];
    const redis = this.#parts.checks.outageOf(this.id);
    return [...(redis ? [redis] : []), ...(this.#isHoldingReplies ? [{ cause: 'public' } as const] : [])];
  }

  async #reconcile(): Promise<void> {
    const { team, lease } = this;
    const { checks, dispatcher } = this.#parts;
    const { ledger } = lease;
    const dueAt = Math.min(...team.state.schedules.map((schedule) => schedule.dueAt));
    checks.schedule(
      this.id,
      team.state.settings.checkEveryMs,
      Number.isFinite(dueAt) ? dueAt : undefined,
      () => void this.check(),
    );
    await lease.assure();
    const outages = this.#outages();
    const isBlind = outages.some(({ cause }) => cause === 'remote' || cause === 'record' || cause === 'key');
    // Commits that came from elsewhere may be another leader's, and what was absorbed must be recorded before it is acted on.
    const isUnconfirmed = lease.confirmedTip !== team.snapshot.tip || !lease.isFresh;
    if (team.snapshot.isUnsettled && !team.snapshot.isForeign) this.#act([{ kind: 'settle' }]);
    else if (isUnconfirmed && !isBlind) this.#lookAgain();
    if ((isUnconfirmed || team.snapshot.isUnsettled) && !isBlind) return;

    const { state } = team;
    const now = Date.now();
    const runs = dispatcher.runsOf(this.id);
    noteRunSigns(ledger, state, runs);
    const planned = plan(
      state,
      { ...ledger, clockMs: lease.clockMs(), runs, runners: dispatcher.runners, outages },
      now,
      zoneOf(state.settings),
    );
    if (outages.every(({ cause }) => cause === 'public' || cause === 'checks')) ledger.watches = planned.watches;
    this.#carryOut(planned);
    const waits = await Promise.all(this.voices.map((voice) => voice.speak(runs, isBlind)));
    const reports = await this.alerting.update(
      planned.alerts,
      outages.some(({ cause }) => cause !== 'public'),
      now,
    );
    const launch = isBlind ? [] : this.#seatsToTake(false);
    this.#act([
      ...planned.actions,
      ...reports,
      ...(launch.length > 0 ? [{ kind: 'register', channels: [], launch } satisfies Action] : []),
    ]);
    this.isAtRest = runs.length + planned.runs.length + planned.actions.length === 0;
    this.#wakeIn(Math.min(planned.wakeInMs, ...waits, planned.runs.length > 0 ? HEARTBEAT_MS : LONGEST_WAIT_MS));
  }

  /** At once after a fetch, but not in a tight loop while the remote fails. */
  #lookAgain(): void {
    if (this.lease.isFailing) this.#wakeIn(RETRY_MS, this.check);
    else void this.check();
  }

  #carryOut({ runs, reminders }: Plan): void {
    const { state, tip } = this.team.snapshot;
    const { dispatcher, bus } = this.#parts;
    const { url, branch } = this.#address;
    for (const { agent, runner } of runs) {
      dispatcher.start({ team: this.id, url, branch, agent, tip }, runner, agentOf(state, agent).conversation?.worker);
    }
    this.#pokes.update(reminders);
    for (const agent of reminders) {
      bus.publish({ kind: 'remind', team: this.id, agent });
      for (const { chat } of this.voices) {
        chat.inBackground(
          'Could not post a reminder',
          chat.post({ to: agent, key: `reminder:${newId()}`, card: reminderCard(state, agent) }),
        );
      }
      this.lease.touch();
    }
  }

  /** `all` also renews the seats that the bot has already. */
  #seatsToTake(all: boolean): { agent: string; seat: string }[] {
    const { agents, settings } = this.team.state;
    const isWanted = (name: string): boolean => {
      const { runner } = settingsOf(settings, name);
      return runner !== EXTERNAL && !this.#parts.pokers.has(runner);
    };
    const wanted = agents.filter(({ name, seat }) => (seat ? all && seat.kind === 'launched' : isWanted(name)));
    return wanted.map(({ name }) => ({ agent: name, seat: newId() }));
  }

  #ask(action: Action): Promise<unknown> {
    return execute(this.team, { by: BOT, action });
  }

  /** Does not hold up the next reconcile, which may have an alert to raise about the very remote that this waits for. */
  #act(actions: Action[]): void {
    if (this.#isActing || actions.length === 0) return;
    this.#isActing = true;
    const acting = this.#guarded('write', async () => {
      for (const action of actions) await this.#ask(action);
    });
    void acting.then(() => {
      this.#isActing = false;
      this.#wakeIn(this.lease.isFailing ? RETRY_MS : 50);
    });
  }

  #wakeIn(ms: number, wake = this.reconcile): void {
    clearTimeout(this.#timer);
    if (!this.lease.lost.aborted) this.#timer = setTimeout(() => void wake(), Math.min(ms, LONGEST_WAIT_MS));
  }

  async #untilRecordable(): Promise<void> {
    for (;;) {
      const isPrivate = await this.privacy.isPrivate();
      if (this.#isHoldingReplies !== (isPrivate === false)) {
        this.#isHoldingReplies = isPrivate === false;
        void this.reconcile();
      }
      if (isPrivate && !this.team.snapshot.isForeign) return;
      await sleep(RETRY_MS / 2, undefined, { signal: this.lease.lost });
    }
  }
}
