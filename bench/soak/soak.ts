import { setTimeout as sleep } from 'node:timers/promises';
import { startDiscord } from '../../test/support/discord/server.ts';
import { startSlack } from '../../test/support/slack/server.ts';
import { until } from '../../test/support/until.ts';
import type { World } from '../../test/support/world.ts';
import { FORBIDDEN } from './agents/mishaps.mjs';
import { isAnythingDue } from './checker.ts';
import { Colleagues } from './colleagues.ts';
import { deal, type Fault, type Stage } from './faults.ts';
import type { Logs } from './logs.ts';
import { journal, Machine } from './machine.ts';
import { CliAgent, GitAgent } from './outsiders.ts';
import { Owner } from './owner.ts';
import { Random } from './random.ts';
import { Remote } from './remote.ts';
import { type Standing, standingOf } from './team.ts';

export interface Plan {
  seed: number;
  turns: number;
  faults: number;
  limitMs: number;
  /** Ends the run early, with no process left behind. */
  interruption: AbortSignal;
}

export interface Outcome {
  log: Logs;
  turns: number;
  faults: Map<string, number>;
  /** How many pushes the colleagues made in each way. */
  ways: Map<string, number>;
  presses: number;
  /** What went wrong besides what the checker looks for: a hang, a crash, a malformed call. */
  problems: string[];
}

const TICK_MS = 200;
const QUEUE_KEPT = 4;
const TURNS_PER_REPLY = 8;
/** With no turn finished and no mail read for this long, the team hangs. */
const HANG_MS = 60_000;
/** After the last order, how long the posts and replies that are still on their way may take. */
const SETTLE_MS = 30_000;
/** And how long a doubled post has to show itself. */
const QUIET_MS = 2000;

type Cast = Omit<Stage, 'leader' | 'standby' | 'random'> & { world: World; machines: [Machine, Machine] };

/** One run, from a team at work to a team at rest. */
class Soak {
  readonly faults = new Map<string, number>();
  standing: Standing = { turns: 0, openOrders: 0, unreadMail: 0 };
  readonly #cast: Cast;
  readonly #plan: Plan;
  readonly #ending = new AbortController();
  readonly #lanes = new Map<Fault['lane'], Promise<void>>();
  #struck = 0;

  constructor(cast: Cast, plan: Plan) {
    this.#cast = cast;
    this.#plan = plan;
  }

  /** Rejects if the team hangs or the time is up. Either way no fault is left standing. */
  async run(): Promise<void> {
    const story = Promise.all([this.#injectFaults(), this.#giveWork()]).then(() => this.#comeToRest());
    try {
      await Promise.race([story, this.#watch()]);
    } finally {
      this.#ending.abort();
      await Promise.allSettled(this.#lanes.values());
    }
  }

  #pause(ms = TICK_MS): Promise<void> {
    return sleep(ms, undefined, { signal: this.#ending.signal });
  }

  async #watch(): Promise<never> {
    const { world, owner, machines } = this.#cast;
    const startedAt = Date.now();
    let movedAt = startedAt;
    for (let tick = 0; ; tick++) {
      this.#plan.interruption.throwIfAborted();
      const before = this.standing;
      this.standing = await standingOf(world);
      const { turns, unreadMail, openOrders } = this.standing;
      if (turns > before.turns || (openOrders === 0 && unreadMail <= before.unreadMail - 1)) movedAt = Date.now();
      if (Date.now() - movedAt > HANG_MS) throw new Error(`The team hangs at ${JSON.stringify(this.standing)}`);
      if (Date.now() - startedAt > this.#plan.limitMs) throw new Error(`The time is up after ${turns} turns`);
      if (tick % 5 === 0) owner.answerAlerts();
      if (tick % 5 === 0) for (const machine of machines) machine.forgetLogins();
      if (Math.floor(turns / 100) > Math.floor(before.turns / 100))
        console.error(`${turns} turns, ${this.#struck} faults`);
      await this.#pause();
    }
  }

  async #giveWork(): Promise<void> {
    const { owner } = this.#cast;
    let replies = 0;
    while (this.standing.turns < this.#plan.turns || this.#struck < this.#plan.faults) {
      for (; replies * TURNS_PER_REPLY <= this.standing.turns; replies++) owner.reply();
      if (this.standing.openOrders < QUEUE_KEPT) await owner.order();
      await this.#pause(TICK_MS / 2);
    }
  }

  /** Faults are spread over the turns, so a slow machine meets as many to a turn as a fast one. */
  async #injectFaults(): Promise<void> {
    const { seed, turns, faults } = this.#plan;
    const random = new Random(seed, 'faults');
    const deck = deal(random);
    let begun = 0;
    for (let dealt = 0; this.#struck < faults; dealt++) {
      const fault = deck.next().value;
      await this.#lanes.get(fault.lane);
      while (this.standing.turns < (turns * (begun + 0.5)) / faults && begun < faults) await this.#pause(50);
      await this.#pause(random.between(0, TICK_MS));
      begun += 1;
      const striking = this.#strike(fault, new Random(seed, `fault ${dealt}`));
      this.#lanes.set(fault.lane, striking);
      if (begun >= faults) await Promise.all(this.#lanes.values());
    }
    await Promise.all(this.#lanes.values());
  }

  async #strike({ name, lane, strike }: Fault, random: Random): Promise<void> {
    const { machines, world } = this.#cast;
    const roles = (): string =>
      machines
        .map(({ role }) => role)
        .sort()
        .join();
    try {
      if (lane === 'bots') while (roles() !== 'leader,standby') await this.#pause(50);
      const [first, second] = machines;
      const [leader, standby] = second.role === 'leader' ? [second, first] : [first, second];
      journal(world, 'FAULT', `${name} (leader ${leader.name}, ${this.standing.turns} turns)`);
      if ((await strike({ ...this.#cast, leader, standby, random })) === false) return;
      journal(world, 'fault over', name);
      this.faults.set(name, (this.faults.get(name) ?? 0) + 1);
      this.#struck += 1;
    } catch (error) {
      this.#ending.abort(new Error(`"${name}" did not end: ${error}`));
    }
  }

  async #comeToRest(): Promise<void> {
    const { world, owner } = this.#cast;
    const isAtRest = async (): Promise<boolean> => {
      const { openOrders, unreadMail } = await standingOf(world);
      return openOrders + unreadMail === 0;
    };
    let deadline: number | undefined;
    do {
      while (!(await isAtRest())) await this.#pause();
      deadline ??= Date.now() + SETTLE_MS;
      await this.#pause(QUIET_MS);
    } while (!(await isAtRest()) || (Date.now() < deadline && isAnythingDue(world.remote, owner.chatLog())));
  }
}

/** Sets the stage, runs the soak and ends every process that it started. */
export async function soak(world: World, plan: Plan): Promise<Outcome> {
  const [slack, discord] = await Promise.all([startSlack(), startDiscord({ heartbeatMs: 1000 })]);
  const chatEnv = { ...slack.env, ...discord.env, TURNBOT_OWNERS: `${slack.owner},${discord.owner}` };
  const remote = new Remote(world);
  const machineCalled = (name: string): Machine => new Machine(world, name, remote.routeFor(name), chatEnv);
  const machines: Cast['machines'] = [machineCalled('north'), machineCalled('south')];
  const owner = new Owner([slack, discord], plan.seed);
  slack.onPost((channel, post) => owner.see(channel, post));
  discord.onPost((post, channel) => owner.see(channel, post));
  const cliAgent = new CliAgent(world, 'laptop', remote.routeFor('laptop'), plan.seed);
  const colleagues = new Colleagues(world, remote.routeFor('office'), plan.seed);
  const outsiders = [cliAgent, new GitAgent(world, 'cloud', remote.routeFor('cloud'), plan.seed), colleagues];
  const run = new Soak({ world, machines, remote, slack, discord, cliAgent, owner }, plan);
  const problems: string[] = [];
  let working: Promise<void>[] = [];
  try {
    await Promise.all(machines.map((machine) => machine.startRedis()));
    for (const machine of machines) machine.startBot();
    await until(() => owner.hasChannels && machines.some(({ role }) => role === 'leader'), HANG_MS);
    working = outsiders.map((outsider) => outsider.run());
    await run.run().catch((error: Error) => problems.push(String(error.cause ?? error)));
  } finally {
    for (const outsider of outsiders) outsider.stop();
    await Promise.all([...working, ...machines.map((machine) => machine.stopBot('SIGKILL'))]);
    await Promise.all(machines.map((machine) => machine.killRedis()));
    await Promise.all([world.close(), slack.close(), discord.close()]);
  }
  // Discord gives a command to both bots while the lead changes, and refuses the slower one's answer.
  const malformed = [...slack.rejections, ...discord.rejections.filter((call) => !call.includes('already been ack'))];
  problems.push(
    ...machines.filter(({ crashes }) => crashes > 0).map(({ name, crashes }) => `${name} crashed ${crashes} times`),
    ...malformed.map((call) => `A malformed call: ${JSON.stringify(call)}`),
  );
  const log = { ...owner.chatLog(), pushed: colleagues.pushed, forbidden: FORBIDDEN };
  return {
    log,
    turns: run.standing.turns,
    faults: run.faults,
    ways: colleagues.ways,
    presses: owner.presses,
    problems,
  };
}
