import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue, Worker } from 'bullmq';
import { newId } from '../execute.ts';
import { titleOf } from '../rules/limits.ts';
import { runnerOf, shouldRun, turnOf } from '../rules/queries.ts';
import type { RunnerHost } from '../runners/host.ts';
import { LaunchedAgent } from '../runners/launched-agent.ts';
import type { Team } from '../team.ts';
import { type Bus, type BusMessage, CUT_OFF_MS, HEARTBEAT_MS, PRESUMED_DEAD_MS, type RunStatus } from './bus.ts';
import { queueOptions, type RunJob, runJobId, runJobSchema, runQueueName } from './jobs.ts';

interface WorkerOptions {
  bus: Bus;
  host: RunnerHost;
  concurrency: number;
  /** Where each team's agents have their folders. */
  teamsDir: string;
  /** Undefined for a team that this worker may not serve now. */
  openTeam(job: RunJob): Promise<Team | undefined>;
  /** The bot that it is part of. */
  bot?: string;
}

interface Active {
  status: RunStatus;
  halt: AbortController;
  ended: Promise<void>;
}

/** Takes or renews the claim on an agent, unless another worker has it. */
const CLAIM = `local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`;
const FAULT_PAUSE_MS = 2000;

/** Takes runs from BullMQ. All that it knows comes from the record, and all that it tells goes there or over the bus. */
export class RunWorker {
  readonly #options: WorkerOptions;
  readonly #agents = new Map<string, LaunchedAgent>();
  readonly #active = new Map<string, Active>();
  readonly #heartbeat: NodeJS.Timeout;
  #worker: Worker | undefined;
  #lastContact = Date.now();
  #isStarting = false;
  #isClosing = false;

  constructor(options: WorkerOptions) {
    this.#options = options;
    options.bus.listen((message) => this.#hear(message));
    options.bus.onConnect(() => this.#start().catch((error) => options.host.log('Could not start the worker', error)));
    this.#heartbeat = setInterval(() => this.#beat(), HEARTBEAT_MS);
  }

  /** Ends the runs of one team, or of all. Their work stays in their clones, and is kept if the remote allows. */
  async halt(team?: string): Promise<void> {
    const isMeant = (key: string): boolean => team === undefined || key.startsWith(`run-${team}-`);
    const runs = [...this.#active].filter(([key]) => isMeant(key)).map(([, run]) => run);
    for (const { halt } of runs) halt.abort();
    await Promise.all(runs.map(({ ended }) => ended));
    for (const [key, agent] of [...this.#agents].filter(([key]) => isMeant(key))) {
      this.#agents.delete(key);
      await agent.close();
    }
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
    if (this.#isStarting || this.#isClosing) return this.#announce();
    this.#isStarting = true;
    const name = runQueueName(bus, host.workerId);
    // A job that was active when this worker last died would block its agent's id. The bot asks again anyway.
    const queue = new Queue(name, queueOptions(bus)).on('error', () => undefined);
    await queue.obliterate({ force: true }).catch((error) => host.log('Could not clear old runs', error));
    await queue.close();
    this.#worker = new Worker(name, (job) => this.#take(runJobSchema.parse(job.data)), {
      ...queueOptions(bus),
      concurrency,
      runRetryDelay: 1000,
    });
    this.#worker.on(
      'error',
      (error) =>
        bus.isUp &&
        !/Missing (lock|key)|could not renew/.test(error.message) &&
        host.log('The worker had a fault', error),
    );
    // Only now is the job's id free for the agent's next run.
    this.#worker
      .on('completed', () => this.#announce())
      .on('failed', (_job, error) => host.log('A run could not start', error));
    this.#announce();
  }

  async #take(job: RunJob): Promise<void> {
    const { bus, host, openTeam, teamsDir } = this.#options;
    const key = runJobId(job.team, job.agent);
    const team = await openTeam(job);
    if (!team) return;
    if (!this.#options.bot) await team.refresh(job.tip);
    const isClaimed = await this.#claim(key);
    const agent = team.state.agents.find(({ name }) => name === job.agent);
    const runner = agent && host.runners.get(runnerOf(agent) ?? '');
    // After Redis was wiped, a run's twin can arrive while it is still going.
    if (!isClaimed || this.#active.has(key) || this.#isClosing) return;
    if (!agent || !runner || !shouldRun(team.state, agent, Date.now()))
      return void (await bus.redis.del(this.#claimKey(key)));

    const launched =
      this.#agents.get(key) ??
      new LaunchedAgent(team, agent.name, join(teamsDir, job.team, 'agents', agent.name), host);
    this.#agents.set(key, launched);
    const status: RunStatus = {
      team: job.team,
      agent: agent.name,
      order: turnOf(team.state, agent.name)?.id,
      id: newId(),
      signs: 0,
      steps: 0,
    };
    const halt = new AbortController();
    const onActivity = (order: number | undefined, doing?: string): void => {
      status.order = order;
      status.signs += 1;
      if (doing === undefined) return;
      status.doing = titleOf(team.redact(doing));
      status.steps += 1;
    };
    const ended = launched.run(agent, runner, halt.signal, onActivity).catch(async (error) => {
      if (halt.signal.aborted) return;
      host.log(`The end of a run of ${agent.name} could not be recorded`, error);
      await sleep(FAULT_PAUSE_MS);
    });
    this.#active.set(key, { status, halt, ended });
    this.#announce();
    await ended;
    this.#active.delete(key);
    if (bus.isUp && !halt.signal.aborted) await bus.redis.del(this.#claimKey(key));
  }

  #claimKey(key: string): string {
    return `${this.#options.bus.space}-claim-${key}`;
  }

  async #claim(key: string): Promise<boolean> {
    const { bus, host } = this.#options;
    return (await bus.redis.eval(CLAIM, 1, this.#claimKey(key), host.workerId, PRESUMED_DEAD_MS)) === 1;
  }

  #beat(): void {
    const { bus, bot, host } = this.#options;
    // A bot's own worker is cut off only together with the bot, which then hands its runs to nobody.
    if (!bot && this.#active.size > 0 && Date.now() - this.#lastContact > CUT_OFF_MS) void this.halt();
    if (this.#active.size === 0) this.#lastContact = Date.now();
    if (!bus.isUp) return;
    this.#announce();
    const sentAt = Date.now();
    for (const [key, { halt }] of this.#active) {
      const renewed = (isClaimed: boolean): void => {
        this.#lastContact = Math.max(this.#lastContact, sentAt);
        if (!isClaimed) halt.abort();
      };
      if (!halt.signal.aborted) this.#claim(key).then(renewed, (error) => host.log('Could not renew a claim', error));
    }
  }

  #announce(): void {
    const { bus, host, bot, concurrency } = this.#options;
    if (!this.#worker) return;
    const runs = Array.from(this.#active.values(), ({ status }) => status);
    const isLeaving = this.#isClosing && runs.length === 0;
    bus.publish({
      kind: 'presence',
      worker: host.workerId,
      bot,
      runners: [...host.runners.keys()],
      capacity: concurrency,
      runs,
      isLeaving,
    });
  }

  #hear(message: BusMessage): void {
    const { bot, host } = this.#options;
    if (message.kind === 'roll-call') this.#announce();
    if (message.kind === 'remind') this.#agents.get(runJobId(message.team, message.agent))?.remind();
    if (message.kind !== 'pushed' || bot) return;
    const [key] = [...this.#active].find(([, { status }]) => status.team === message.team) ?? [];
    this.#agents
      .get(key ?? '')
      ?.team.refresh(message.tip)
      .catch((error) => host.log('Could not fetch', error));
  }
}
