import { Queue, Worker } from 'bullmq';
import type { Log } from '../chat/port.ts';
import type { Outage } from '../rules/alert.ts';
import type { State } from '../rules/state.ts';
import type { Bus } from './bus.ts';
import type { Candidate } from './election.ts';
import { queueOptions } from './jobs.ts';
import type { WakingClock } from './waking-clock.ts';

interface Scheduled {
  everyMs: number;
  /** When the team's next schedule is due. */
  dueAt?: number;
  check(): void;
  lastJobMs: number;
  lastRescueMs: number;
  rescues: number;
  hasRun?: boolean;
}

const WATCHDOG_MS = 500;
const LEEWAY_MS = 1500;
const REDIS_PATIENCE_MS = 5000;
const RESCUES_BEFORE_ALERT = 3;

function schedulerId(team: string): string {
  return `check-${team}`;
}

/** Each team's repo check, on a BullMQ job scheduler, and a timer outside BullMQ that notices when they stop. */
export class Checks {
  readonly #bus: Bus;
  readonly #clock: WakingClock;
  readonly #log: Log;
  readonly #queue: Queue;
  readonly #worker: Worker;
  readonly #teams = new Map<string, Scheduled>();
  readonly #watchdog = setInterval(() => this.#watch(), WATCHDOG_MS);
  readonly #patienceMs: number;
  #lastUpMs: number;
  #isRedisAway = false;

  constructor(bus: Bus, { bot, clock, leaseMs }: Candidate, log: Log) {
    this.#patienceMs = Math.min(REDIS_PATIENCE_MS, leaseMs);
    this.#bus = bus;
    this.#clock = clock;
    this.#log = log;
    this.#lastUpMs = clock.nowMs();
    const name = `${bus.space}-checks-${bot}`;
    // Redis's own connection logs an outage, and the watchdog catches the rest.
    this.#queue = new Queue(name, queueOptions(bus)).on('error', () => undefined);
    this.#worker = new Worker(name, async (job) => this.#take(String(job.data.team)), {
      ...queueOptions(bus),
      // Taking a job is several trips to Redis. One at a time, a busy process would fall behind its teams.
      concurrency: 32,
      runRetryDelay: 1000,
    });
    this.#worker.on('error', () => undefined);
    bus.onConnect(() => {
      for (const team of this.#teams.keys()) this.#assert(team);
    });
  }

  /** Safe to repeat. `check` must return at once, so that one team's hanging remote delays no other. */
  schedule(team: string, { settings, schedules }: State, check: () => void): void {
    const everyMs = settings.checkEveryMs;
    const dueAt = schedules.length > 0 ? Math.min(...schedules.map((one) => one.dueAt)) : undefined;
    const before = this.#teams.get(team);
    if (before?.everyMs === everyMs && before.dueAt === dueAt) return;
    const nowMs = this.#clock.nowMs();
    this.#teams.set(team, { everyMs, dueAt, check, lastJobMs: nowMs, lastRescueMs: nowMs, rescues: 0 });
    this.#assert(team);
  }

  unschedule(team: string): void {
    this.#teams.delete(team);
    if (!this.#bus.isUp) return;
    this.#queue.removeJobScheduler(schedulerId(team)).catch((error) => this.#log('Could not end a check', error));
  }

  outageOf(team: string): Outage | undefined {
    if (this.#isRedisAway && !this.#bus.isUp) return { cause: 'redis' };
    return (this.#teams.get(team)?.rescues ?? 0) >= RESCUES_BEFORE_ALERT ? { cause: 'checks' } : undefined;
  }

  /** Whether BullMQ has started a check of this team since they were scheduled. */
  hasRun(team: string): boolean {
    return this.#teams.get(team)?.hasRun === true;
  }

  async close(): Promise<void> {
    clearInterval(this.#watchdog);
    if (this.#bus.isUp) await this.#worker.close(true);
  }

  #take(team: string): void {
    const scheduled = this.#teams.get(team);
    if (!scheduled) {
      this.unschedule(team);
      return;
    }
    scheduled.lastJobMs = this.#clock.nowMs();
    scheduled.rescues = 0;
    scheduled.hasRun = true;
    scheduled.check();
  }

  #assert(team: string): void {
    const scheduled = this.#teams.get(team);
    if (!scheduled || !this.#bus.isUp) return;
    const { everyMs: every, dueAt } = scheduled;
    const data = { team };
    const complain = (error: unknown): void => this.#log('Could not schedule a check', error);
    this.#queue.upsertJobScheduler(schedulerId(team), { every }, { name: 'check', data }).catch(complain);
    if (dueAt === undefined) return;
    const delay = Math.max(0, dueAt - Date.now() + 1);
    this.#queue.add('schedule', data, { jobId: `schedule-${team}-${dueAt}`, delay }).catch(complain);
  }

  /** An upsert keeps the next run's time, which after the clock was set back may be hours away. */
  async #restart(team: string): Promise<void> {
    if (this.#bus.isUp) await Promise.allSettled([this.#queue.removeJobScheduler(schedulerId(team))]);
    this.#assert(team);
  }

  #watch(): void {
    const nowMs = this.#clock.nowMs();
    const wasAway = this.#isRedisAway;
    if (this.#bus.isUp) this.#lastUpMs = nowMs;
    this.#isRedisAway = nowMs - this.#lastUpMs > this.#patienceMs;
    for (const [team, scheduled] of this.#teams) {
      if (this.#isRedisAway !== wasAway) scheduled.check();
      const isLate = nowMs - scheduled.lastJobMs > 2 * scheduled.everyMs + LEEWAY_MS;
      if (!isLate || nowMs - scheduled.lastRescueMs < Math.max(scheduled.everyMs, LEEWAY_MS)) continue;
      scheduled.lastRescueMs = nowMs;
      scheduled.rescues = this.#bus.isUp ? scheduled.rescues + 1 : 0;
      void this.#restart(team);
      scheduled.check();
    }
  }
}
