import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue, Worker } from 'bullmq';
import { newId } from '../record/new-id.ts';
import { titleOf } from '../rules/limits.ts';
import { runnerOf, shouldRun, turnOf } from '../rules/queries.ts';
import type { Agent, Spending } from '../rules/state.ts';
import type { Runner, RunnerHost } from '../runners/host.ts';
import { LaunchedAgent } from '../runners/launched-agent.ts';
import type { Team } from '../team/team.ts';
import { type Bus, type BusMessage, PRESUMED_DEAD_MS, type RunStatus } from './bus.ts';
import { Claims } from './claims.ts';
import { queueOptions, type RunJob, runJobId, runJobSchema, runQueueName } from './jobs.ts';

export interface TeamSource {
  /** The team, up to date with the job. Undefined for one that this worker may not serve now. */
  open(job: RunJob): Promise<Team | undefined>;
  /** Asked once more just before a run begins. */
  mayRun(id: string, team: Team): boolean;
  /** Hears of a run that failed for a reason of this host's. */
  onFault(id: string, error: unknown): void;
}

interface WorkerOptions {
  bus: Bus;
  host: RunnerHost;
  concurrency: number;
  /** Where each team's agents have their folders. */
  teamsDir: string;
  teams: TeamSource;
  /** How long it may be silent before its runs go to another worker. */
  patienceMs?: number;
  /** The bot that it is part of. */
  bot?: string;
}

interface Active {
  status: RunStatus;
  halt: AbortController;
  ended: Promise<void>;
  claimedAt: number;
}

const BEATS_PER_PATIENCE = 10;
/** A worker that cannot reach Redis ends its runs well before anyone else may take them over. */
const CUT_OFF_SHARE = 0.6;
const FAULT_PAUSE_MS = 2000;
/** What BullMQ says of a job that was active when Redis lost its data. */
const AFTER_WIPE = /Missing (lock|key)|could not renew/;

/** Takes runs from BullMQ. All that it knows comes from the record, and all that it tells goes there or over the bus. */
export class RunWorker {
  readonly #options: WorkerOptions;
  readonly #patienceMs: number;
  readonly #claims: Claims;
  readonly #agents = new Map<string, LaunchedAgent>();
  readonly #active = new Map<string, Active>();
  readonly #others = new Map<string, { runs: RunStatus[]; untilMs: number }>();
  readonly #heartbeat: NodeJS.Timeout;
  #starting: Promise<void> | undefined;
  #worker: Worker | undefined;
  #isClosing = false;
  #wasBusy = false;

  constructor(options: WorkerOptions) {
    const { bus, host, patienceMs = PRESUMED_DEAD_MS } = options;
    this.#options = options;
    this.#patienceMs = patienceMs;
    this.#claims = new Claims(bus, host.workerId, patienceMs);
    this.#heartbeat = setInterval(() => {
      // A bot knows that its own worker lives, but must hear once more after a run, whose end a wiped Redis never tells.
      if (!options.bot || this.#active.size > 0 || this.#wasBusy) this.#beat();
      this.#wasBusy = this.#active.size > 0;
    }, patienceMs / BEATS_PER_PATIENCE);
    bus.listen((message) => this.#hear(message));
    bus.onConnect(() => {
      this.#starting ??= this.#start().catch((error) => host.log('Could not start the worker', error));
      this.#beat();
    });
  }

  /** Ends the runs of one team, or of all. Their work stays in their clones, and is kept if the remote allows. */
  async halt(team?: string): Promise<void> {
    const isMeant = ([key]: [string, unknown]): boolean => team === undefined || key.startsWith(`run-${team}-`);
    const runs = [...this.#active].filter(isMeant).map(([, run]) => run);
    const agents = [...this.#agents].filter(isMeant);
    for (const [key] of agents) this.#agents.delete(key);
    for (const { halt } of runs) halt.abort();
    await Promise.all(runs.map(({ ended }) => ended));
    await Promise.allSettled(agents.map(([, agent]) => agent.close()));
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    await this.halt();
    clearInterval(this.#heartbeat);
    this.#announce();
    await this.#options.host.tools.close();
    if (this.#options.bus.isUp) await this.#worker?.close(true);
  }

  async #start(): Promise<void> {
    const { bus, host, concurrency } = this.#options;
    const name = runQueueName(bus, host.workerId);
    // A job that was active when this worker last died would block its agent's id. The bot asks again anyway.
    const queue = new Queue(name, queueOptions(bus)).on('error', () => undefined);
    await queue.obliterate({ force: true }).catch((error) => host.log('Could not clear old runs', error));
    await queue.close();
    if (this.#isClosing) return;

    const options = { ...queueOptions(bus), concurrency, runRetryDelay: 1000 };
    this.#worker = new Worker(name, (job) => this.#take(runJobSchema.parse(job.data)), options);
    this.#worker.on('error', (error) => {
      if (bus.isUp && !AFTER_WIPE.test(error.message)) host.log('The worker had a fault', error);
    });
    this.#worker.on('failed', (_job, error) => host.log('A run could not start', error));
    // Only now is the job's id free for the agent's next run.
    this.#worker.on('completed', () => this.#announce());
    this.#announce();
  }

  async #take(job: RunJob): Promise<void> {
    const { host, teams } = this.#options;
    const key = runJobId(job.team, job.agent);
    const team = await teams.open(job);
    const claimedAt = Date.now();
    // After Redis was wiped, a run's twin can arrive while it is still going.
    if (!team || !(await this.#claims.take(key)) || this.#active.has(key)) return;

    // Nothing is awaited from here until the run is active, so that a halt cannot miss it.
    const agent = team.state.agents.find(({ name }) => name === job.agent);
    const runner = agent && host.runners.get(runnerOf(agent) ?? '');
    const mayRun = !this.#isClosing && !team.snapshot.isUnsettled && teams.mayRun(job.team, team);
    if (agent && runner && mayRun && shouldRun(team.state, agent, Date.now())) {
      const active = { ...this.#launch(job.team, team, agent, runner), claimedAt };
      this.#active.set(key, active);
      this.#announce();
      await active.ended;
      this.#active.delete(key);
      this.#wasBusy = true;
    }
    this.#claims.giveUp(key).catch((error) => host.log('Could not give up a claim', error));
  }

  #launch(id: string, team: Team, agent: Agent, runner: Runner): Omit<Active, 'claimedAt'> {
    const { host, teams, teamsDir } = this.#options;
    const { name } = agent;
    const key = runJobId(id, name);
    const launched = this.#agents.get(key) ?? new LaunchedAgent(team, name, join(teamsDir, id, 'agents', name), host);
    this.#agents.set(key, launched);

    const order = turnOf(team.state, name)?.id;
    const status: RunStatus = { team: id, agent: name, order, id: newId(), signs: 0, steps: 0, spent: [] };
    const onActivity = (workedOn: number | undefined, doing?: string): void => {
      status.order = workedOn;
      status.signs += 1;
      if (doing === undefined) return;
      status.doing = titleOf(team.redact(doing));
      status.steps += 1;
    };
    const onStuck = (stuck: RunStatus['stuck']): void => {
      if (!stuck && !status.stuck) return;
      status.stuck = stuck;
      this.#announce();
    };
    const onSpent = (spent: Spending[]): void => {
      status.spent = spent;
      this.#announce();
      this.#checkCaps(key);
    };
    const onOverdue = (): void => {
      status.isOverdue = true;
    };
    const halt = new AbortController();
    const liveRuns = (): RunStatus[] => this.#runsOf(id);
    const context = { id: status.id, halt: halt.signal, liveRuns, onActivity, onStuck, onSpent, onOverdue };
    const ended = launched.run(agent, runner, context).catch(async (error) => {
      if (halt.signal.aborted) return;
      host.log(`The end of a run of ${name} could not be recorded`, error);
      teams.onFault(id, error);
      await sleep(FAULT_PAUSE_MS);
    });
    return { status, halt, ended };
  }

  /** A team's runs, here and on the other workers that have been heard lately. */
  #runsOf(team: string): RunStatus[] {
    const others = [...this.#others.values()].filter(({ untilMs }) => untilMs > performance.now());
    const own = Array.from(this.#active.values(), ({ status }) => status);
    return [...own, ...others.flatMap(({ runs }) => runs)].filter((run) => run.team === team);
  }

  #checkCaps(except?: string): void {
    for (const key of this.#active.keys()) if (key !== except) this.#agents.get(key)?.checkCaps();
  }

  #beat(): void {
    const { bus, bot } = this.#options;
    for (const [key, active] of this.#active) {
      // A bot's own worker is cut off only together with the bot, which then hands its runs to nobody.
      const isCutOff = !bot && Date.now() - active.claimedAt > CUT_OFF_SHARE * this.#patienceMs;
      if (isCutOff) active.halt.abort();
      if (bus.isUp) void this.#renewClaim(key, active);
    }
    this.#announce();
  }

  async #renewClaim(key: string, active: Active): Promise<void> {
    const sentAt = Date.now();
    try {
      if (await this.#claims.take(key)) active.claimedAt = sentAt;
      else active.halt.abort();
    } catch (error) {
      this.#options.host.log('Could not renew a claim', error);
    }
  }

  #announce(): void {
    const { bus, host, bot, concurrency } = this.#options;
    if (!this.#worker) return;
    const runs = Array.from(this.#active.values(), ({ status }) => status);
    bus.publish({
      kind: 'presence',
      worker: host.workerId,
      bot,
      runners: [...host.runners.keys()],
      capacity: concurrency,
      patienceMs: this.#patienceMs,
      runs,
      isLeaving: this.#isClosing && runs.length === 0,
    });
  }

  #hear(message: BusMessage): void {
    const { bot, host } = this.#options;
    if (message.kind === 'presence' && message.worker !== host.workerId) {
      this.#others.set(message.worker, { runs: message.runs, untilMs: performance.now() + message.patienceMs });
      this.#checkCaps();
    }
    if (message.kind === 'roll-call') this.#announce();
    if (message.kind === 'remind') this.#agents.get(runJobId(message.team, message.agent))?.remind();
    if (message.kind !== 'pushed' || bot) return;
    const [key = ''] = [...this.#active].find(([, { status }]) => status.team === message.team) ?? [];
    const team = this.#agents.get(key)?.team;
    team?.refresh(message.tip).catch((error) => host.log('Could not fetch', error));
  }
}
