import { Queue } from 'bullmq';
import type { Log } from '../chat/port.ts';
import { type Bus, HEARTBEAT_MS, type Presence, type RunStatus } from './bus.ts';
import { queueOptions, type RunJob, runJobId, runQueueName } from './jobs.ts';
import type { WakingClock } from './waking-clock.ts';

interface Known {
  presence: Presence;
  heardMs: number;
  queue: Queue;
}

/** Where an agent's latest run was sent. */
interface Placement {
  worker: string;
  /** When it was last asked for, if it has not begun. */
  askedMs?: number;
}

/** A run that is still wanted is asked for again at every heartbeat. */
const WANTED_MS = 3 * HEARTBEAT_MS;

interface DispatcherOptions {
  bus: Bus;
  bot: string;
  clock: WakingClock;
  log: Log;
  /** Something changed for this team, or for all of them. */
  onChange(team?: string): void;
}

/** The bot's view of the workers, and its choice of one for each run. */
export class Dispatcher {
  readonly #options: DispatcherOptions;
  readonly #workers = new Map<string, Known>();
  readonly #placed = new Map<string, Placement>();
  readonly #timer: NodeJS.Timeout;
  readonly #startedMs: number;

  constructor(options: DispatcherOptions) {
    const { bus, bot, clock } = options;
    this.#options = options;
    this.#startedMs = clock.nowMs();
    bus.listen((message) => {
      if (message.kind === 'presence' && (message.bot ?? bot) === bot) this.#hear(message);
    });
    bus.onConnect(() => bus.publish({ kind: 'roll-call' }));
    this.#timer = setInterval(() => this.#dropSilent(), HEARTBEAT_MS);
  }

  get runners(): string[] {
    return [...new Set([...this.#workers.values()].flatMap(({ presence }) => presence.runners))];
  }

  get hasRemoteWorkers(): boolean {
    return [...this.#workers.values()].some(({ presence }) => !presence.bot);
  }

  runsOf(team: string): RunStatus[] {
    return [...this.#workers.values()].flatMap(({ presence }) => presence.runs.filter((run) => run.team === team));
  }

  /** Safe to repeat. `home` is the worker that has the agent's conversation. */
  start(job: RunJob, runner: string, home: string | undefined): void {
    const { bus, log, clock } = this.#options;
    const jobId = runJobId(job.team, job.agent);
    const able = [...this.#workers.values()].filter(({ presence }) => presence.runners.includes(runner));
    const named = (id: string | undefined): Known | undefined => able.find(({ presence }) => presence.worker === id);
    const mayYetAnswer = home !== undefined && !named(home) && clock.nowMs() - this.#startedMs < 2 * HEARTBEAT_MS;
    const placed = this.#placed.get(jobId);
    const last = named(placed?.worker);
    const bound = placed && this.#isWaiting(placed) ? last : named(home);
    const chosen = bound ?? this.#leastBusy(able, last);
    if (!chosen || mayYetAnswer || !bus.isUp) return;
    this.#placed.set(jobId, { worker: chosen.presence.worker, askedMs: clock.nowMs() });
    chosen.queue.add('run', job, { jobId }).catch((error) => log('Could not queue a run', error));
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #isWaiting({ askedMs }: Placement): boolean {
    return askedMs !== undefined && this.#options.clock.nowMs() - askedMs < WANTED_MS;
  }

  /** The agent's last worker has its clone ready. Otherwise a machine of its own comes before the bot's. */
  #leastBusy(able: Known[], last: Known | undefined): Known | undefined {
    const loadOf = ({ presence }: Known): number => {
      const waiting = [...this.#placed.values()].filter(
        (one) => one.worker === presence.worker && this.#isWaiting(one),
      );
      return (presence.runs.length + waiting.length) / presence.capacity;
    };
    if (last && loadOf(last) < 1) return last;
    const rankOf = (known: Known): number => loadOf(known) + (known.presence.bot ? 0.99 : 0);
    return able.toSorted((a, b) => rankOf(a) - rankOf(b))[0];
  }

  #hear(presence: Presence): void {
    const { clock, onChange } = this.#options;
    const known = this.#workers.get(presence.worker);
    if (presence.isLeaving) {
      this.#drop(presence.worker);
      return;
    }
    const queue = known?.queue ?? this.#queueOf(presence.worker);
    this.#workers.set(presence.worker, { presence, queue, heardMs: clock.nowMs() });
    for (const { team, agent } of presence.runs) this.#placed.set(runJobId(team, agent), { worker: presence.worker });
    if (!known) {
      onChange();
      return;
    }
    const runsIn = ({ runs }: Presence, team: string): string =>
      JSON.stringify(runs.filter((run) => run.team === team));
    for (const team of new Set([...known.presence.runs, ...presence.runs].map((run) => run.team))) {
      if (runsIn(known.presence, team) !== runsIn(presence, team)) onChange(team);
    }
  }

  #queueOf(worker: string): Queue {
    const { bus } = this.#options;
    // Redis's own connection logs an outage.
    return new Queue(runQueueName(bus, worker), queueOptions(bus)).on('error', () => undefined);
  }

  #dropSilent(): void {
    const { bus, clock } = this.#options;
    for (const [id, known] of this.#workers) {
      // While Redis is away, silence says nothing about a worker. The bot's own is silent when idle.
      if (!bus.isUp || known.presence.bot) known.heardMs = clock.nowMs();
      else if (clock.nowMs() - known.heardMs > known.presence.patienceMs) this.#drop(id);
    }
  }

  #drop(worker: string): void {
    const { log, onChange } = this.#options;
    const known = this.#workers.get(worker);
    if (!known) return;
    this.#workers.delete(worker);
    known.queue.close().catch((error) => log('Could not close a queue', error));
    onChange();
  }
}
