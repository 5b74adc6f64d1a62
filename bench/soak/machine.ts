import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Redis } from 'ioredis';
import { until } from '../../test/support/until.ts';
import type { Program, World } from '../../test/support/world.ts';
import { writeJournal } from './agents/mishaps.mjs';

export const LEASE_MS = 3000;

/** One bot's host: its home, its Redis, and its route to the remote. */
export class Machine {
  readonly name: string;
  readonly route: string;
  /** How often the bot ended although nobody had told it to. */
  crashes = 0;
  readonly #world: World;
  readonly #home: string;
  readonly #socket: string;
  readonly #chatEnv: Record<string, string>;
  /** With no copy of the repository, a bot takes an unusable remote for a mistake in its set-up, and ends. */
  #isBlank = false;
  #bot: Program | undefined;
  #redis: ChildProcess | undefined;

  constructor(world: World, name: string, route: string, chatEnv: Record<string, string>) {
    this.name = name;
    this.route = route;
    this.#world = world;
    this.#home = world.newHome(name);
    this.#socket = join(world.dir, `${name}.sock`);
    this.#chatEnv = chatEnv;
  }

  /** By what the bot last said of itself. */
  get role(): 'leader' | 'standby' | undefined {
    const said = this.#bot?.stderr.match(/: ready on|standing by|stood down/g)?.at(-1);
    if (said === undefined) return undefined;
    return said === ': ready on' ? 'leader' : 'standby';
  }

  /** A bot that ends by itself is started again, as a service manager would. */
  startBot(...args: string[]): void {
    const env = {
      ...this.#chatEnv,
      TURNBOT_HOME: this.#home,
      TURNBOT_REPO: this.route,
      TURNBOT_LEASE: `${LEASE_MS}ms`,
      REDIS_URL: this.#socket,
    };
    const bot = this.#world.launch(undefined, env, ...args);
    this.#bot = bot;
    bot.child.stderr.on('data', (text: string) => journal(this.#world, this.name, text));
    void bot.exited.then((code) => {
      if (this.#bot !== bot) return;
      journal(this.#world, this.name, `ended by itself with ${code}`);
      const hasRefused = this.#isBlank && code === 1 && this.role === undefined;
      if (!hasRefused) this.crashes += 1;
      this.startBot();
    });
  }

  async stopBot(signal: NodeJS.Signals): Promise<void> {
    const bot = this.#bot;
    this.#bot = undefined;
    this.#isBlank = false;
    if (!bot?.isRunning) return;
    // Its children may hold its pipes open for longer.
    const exited = once(bot.child, 'exit');
    void bot.stop(signal);
    await exited;
  }

  signalBot(signal: NodeJS.Signals): void {
    this.#bot?.child.kill(signal);
  }

  /** A bot spaces out its logins to Discord after a dozen in an hour, and the soak packs months of restarts into minutes. */
  forgetLogins(): void {
    for (const station of this.#stations()) rmSync(join(station, 'discord-logins'), { force: true });
  }

  /** Its mirror and its agents' clones, with whatever unfinished work is in them. */
  async deleteClones(): Promise<void> {
    this.#isBlank = true;
    for (const station of this.#stations())
      await rm(join(station, 'teams'), { recursive: true, force: true, maxRetries: 10 });
  }

  #stations(): string[] {
    const work = join(this.#home, 'work');
    const entries = existsSync(work) ? readdirSync(work, { withFileTypes: true }) : [];
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(work, name));
  }

  /** The agents' own processes among the bot's descendants. */
  async agentPids(): Promise<number[]> {
    const { stdout } = await promisify(execFile)('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { maxBuffer: 2 ** 26 });
    const rows = Array.from(stdout.matchAll(/^ *(\d+) +(\d+) (.*)$/gm), ([, pid, parent, args = '']) => {
      return { pid: Number(pid), parent: Number(parent), args };
    });
    const family = new Set([this.#bot?.child.pid]);
    for (const ancestor of family) for (const { pid, parent } of rows) if (parent === ancestor) family.add(pid);
    const isAgent = (args: string): boolean => args.startsWith(process.execPath) && /soak-\w+\.mjs$/.test(args);
    return rows.filter(({ pid, args }) => family.has(pid) && isAgent(args)).map(({ pid }) => pid);
  }

  async startRedis(): Promise<void> {
    const settings = ['--port', '0', '--unixsocket', this.#socket, '--save', '', '--dir', this.#world.dir];
    rmSync(this.#socket, { force: true });
    this.#redis = spawn('redis-server', settings, { stdio: 'ignore' });
    await once(this.#redis, 'spawn');
    await until(() => existsSync(this.#socket));
  }

  async killRedis(): Promise<void> {
    const redis = this.#redis;
    this.#redis = undefined;
    if (redis?.kill('SIGKILL')) await once(redis, 'exit');
  }

  async wipeRedis(): Promise<void> {
    const client = new Redis({ path: this.#socket });
    await client.flushall();
    client.disconnect();
  }
}

/** One file tells a run's story in order: the faults, and what the bots, the agents and the colleagues had to say. */
export function journal(world: World, who: string, text: string): void {
  writeJournal(world.dir, who, text);
}
