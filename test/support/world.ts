import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import type { ChatDriver } from './chat-driver.ts';
import { until } from './until.ts';

type Env = Record<string, string | undefined>;

export interface WorldOptions {
  /** Front matter by agent. */
  agents: Record<string, object>;
  /** Added to `team.yaml`. The team is called `book`. */
  team?: object;
  /** The repository's first files. One that begins with `#!` is executable. */
  files?: Record<string, string | Uint8Array>;
  /** `command` runners, by name: the body of a module that has everything in agent-kit.mjs in scope. */
  scripts?: Record<string, string>;
  /** ACP runners, by name: the body of a module for scripted-acp.mjs. */
  acp?: Record<string, string>;
  /** The variables of everyone's git. */
  gitEnv?: Env;
  /** Added to `config.yaml`. */
  config?: { runners?: object } & Record<string, unknown>;
}

const support = (name: string) => fileURLToPath(new URL(name, import.meta.url));
export const CLI = process.env.TURNBOT_TEST_CLI ?? support('../../dist/turnbot.js');
export const KEY = 'a-signing-key-for-the-tests-only';

export function put(path: string, content: string | Uint8Array) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 });
}

/** A running `turnbot`. */
export class Program {
  stdout = '';
  stderr = '';
  readonly exited: Promise<number | null>;

  constructor(readonly child: ChildProcessWithoutNullStreams) {
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        this[name] += text;
      });
    }
    child.stdin.on('error', () => undefined);
    this.exited = once(child, 'close').then(([code]) => code);
  }

  get isRunning() {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  async result() {
    this.child.stdin.end();
    const code = await this.exited;
    return { code, stdout: this.stdout, stderr: this.stderr, said: this.stdout + this.stderr };
  }

  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.child.kill(signal);
    this.child.kill('SIGCONT');
    return this.exited;
  }
}

/** Someone's own clone, on a machine without the key. */
export class Clone {
  constructor(
    readonly world: World,
    readonly dir: string,
    readonly author: string,
    readonly env: Env,
  ) {}

  git(...args: string[]) {
    const identity = ['-c', `user.name=${this.author}`, '-c', `user.email=${this.author}@example.com`];
    return this.world.gitIn(this.dir, ...identity, ...args);
  }

  /** `null` deletes a file. */
  write(files: Record<string, string | Uint8Array | null>) {
    for (const [path, content] of Object.entries(files)) {
      if (content === null) rmSync(join(this.dir, path), { recursive: true });
      else put(join(this.dir, path), content);
    }
  }

  /** Pulls, commits the files and pushes, as an agent with only git does. Returns the commit. */
  push(files: Parameters<Clone['write']>[0], message = 'Work') {
    this.git('pull', '-q', '--rebase');
    this.write(files);
    this.git('add', '-A');
    this.git('commit', '-q', '--allow-empty', '-m', message);
    for (let attempt = 1; ; attempt++) {
      try {
        this.git('push', '-q');
        return this.git('rev-parse', 'HEAD');
      } catch (error) {
        if (attempt === 5) throw error;
        this.git('pull', '-q', '--rebase', '-X', 'theirs');
      }
    }
  }

  spawn(...args: string[]) {
    return this.world.spawn(args, { cwd: this.dir, env: this.env });
  }

  turnbot(...args: string[]) {
    return this.spawn(...args).result();
  }
}

/** A team with a real remote, and the real programs around it. It imports no test runner, so the soak and the benchmark use it too. */
export class World {
  readonly remote: string;
  readonly home: string;
  /** What a bot, a worker or the owner's CLI is started with. */
  readonly env: Env;
  readonly #bare: Env;
  readonly #programs: Program[] = [];
  #clones = 0;

  constructor(
    readonly dir: string,
    readonly options: WorldOptions,
  ) {
    this.remote = join(dir, 'remote.git');
    this.home = this.newHome('home');
    const guard = `--require=${support('loopback-only.cjs')}`;
    this.#bare = {
      PATH: process.env.PATH,
      HOME: join(dir, 'user'),
      USER: 'ada',
      NODE_OPTIONS: guard,
      WORLD_DIR: dir,
      TZ: 'UTC',
      ...options.gitEnv,
    };
    this.env = { TURNBOT_HOME: this.home, TURNBOT_REPO: this.remote, TURNBOT_KEY: KEY };
    this.found(this.remote, options);
  }

  /** Another machine's home, with the same runners. */
  newHome(name: string) {
    const { scripts = {}, acp = {}, config = {} } = this.options;
    const runners: Record<string, object> = { ...config.runners };
    const kit = `import { agent, order, prompt, read, write, git, turnbot, flag, note } from '${support('agent-kit.mjs')}';`;
    for (const [runner, source] of Object.entries(scripts)) {
      put(join(this.dir, `${runner}.mjs`), `${kit}\n${source}\n`);
      runners[runner] = { command: [process.execPath, join(this.dir, `${runner}.mjs`)] };
    }
    for (const [runner, source] of Object.entries(acp)) {
      put(join(this.dir, `${runner}.mjs`), source);
      runners[runner] = { acp: [process.execPath, support('scripted-acp.mjs'), join(this.dir, `${runner}.mjs`)] };
    }
    put(join(this.dir, name, 'config.yaml'), stringify({ ...config, runners }));
    return join(this.dir, name);
  }

  /** Makes a remote whose record is written by hand, with no more than a valid team needs. */
  found(remote: string, { agents, team, files }: WorldOptions) {
    const seed = `${remote}-seed`;
    const all = {
      'README.md': 'A book.\n',
      '.turnbot/TURN': 'none\n',
      '.turnbot/team.yaml': stringify({ format: 1, name: 'book', checkEvery: '1s', ...team }),
      ...Object.fromEntries(
        Object.entries(agents).map(([name, settings]) => [
          `.turnbot/agents/${name}.md`,
          `---\n${stringify(settings)}---\nAct as the ${name}.\n`,
        ]),
      ),
      ...files,
    };
    for (const [path, content] of Object.entries(all)) put(join(seed, path), content);
    this.gitIn(this.dir, 'init', '-q', '--bare', '--template=', '-b', 'main', remote);
    const inSeed = (...args: string[]) => this.gitIn(seed, `--git-dir=${remote}`, '--work-tree=.', ...args);
    inSeed('add', '-A');
    inSeed('-c', 'gc.auto=0', '-c', 'user.name=Ada', '-c', 'user.email=ada@example.com', 'commit', '-q', '-m', 'Begin');
    rmSync(seed, { recursive: true });
    rmSync(join(remote, 'index'));
  }

  gitIn(cwd: string, ...args: string[]) {
    const output = execFileSync('git', ['-c', 'core.quotePath=false', ...args], {
      cwd,
      env: this.#bare,
      stdio: 'pipe',
      maxBuffer: 2 ** 30,
    });
    return output.toString().trim();
  }

  /** Runs git on the remote. */
  git(...args: string[]) {
    return this.gitIn(this.remote, '--git-dir=.', ...args);
  }

  /** A file as the remote has it. */
  file(path: string, at = 'main') {
    return this.git('ls-tree', at, '--', path) === '' ? undefined : this.git('show', `${at}:${path}`);
  }

  get turn() {
    return this.git('show', 'main:.turnbot/TURN');
  }

  get tip() {
    return this.git('rev-parse', 'main');
  }

  get keptRefs() {
    return this.git('for-each-ref', '--format=%(refname)', 'refs/turnbot/kept').split('\n').filter(Boolean);
  }

  /** With `author` as its git identity. `env` can set TURNBOT_AGENT, and `options` are those of `git clone`. */
  clone(author: string, env: Env = {}, ...options: string[]) {
    const dir = join(this.dir, `clone-${++this.#clones}`);
    // A clone by path passes over a depth or a filter.
    const remote = options.length > 0 ? `file://${this.remote}` : this.remote;
    this.gitIn(this.dir, 'clone', '-q', '--template=', ...options, remote, dir);
    return new Clone(this, dir, author, { TURNBOT_HOME: `${dir}-home`, ...env });
  }

  spawn(args: string[], { cwd = this.dir, env = this.env }: { cwd?: string; env?: Env } = {}) {
    const program = new Program(spawn(process.execPath, [CLI, ...args], { cwd, env: { ...this.#bare, ...env } }));
    this.#programs.push(program);
    return program;
  }

  /** The CLI on the bot's host, which has the key and so acts as the owner. */
  owner(...args: string[]) {
    return this.spawn(args).result();
  }

  async status() {
    const { stdout, stderr } = await this.owner('status', '--json');
    if (stdout === '') throw new Error(stderr);
    const status = JSON.parse(stdout);
    return { ...status, of: (agent: string) => status.agents.find(({ name }) => name === agent) };
  }

  /** Starts a bot without waiting for it. */
  launch(chat: ChatDriver | undefined, env: Env = {}, ...args: string[]) {
    return this.spawn(['start', ...args], { env: { ...this.env, ...chat?.env, ...env } });
  }

  /** Starts a bot in Slack or Discord, and waits until its channels are there. */
  async start(chat: ChatDriver, env: Env = {}, ...args: string[]) {
    const bot = this.launch(chat, env, ...args);
    await until(() => bot.stderr.includes(': ready on') || !bot.isRunning);
    if (!bot.isRunning) throw new Error(`The bot ended: ${bot.stderr}`);
    return bot;
  }

  /** Every start of a `command` agent so far. */
  runs(agent?: string): { agent: string; order?: number; prompt: string; pid: number }[] {
    const file = join(this.dir, 'runs.jsonl');
    const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line)).filter((run) => agent === undefined || run.agent === agent);
  }

  flag(name: string) {
    put(join(this.dir, name), '');
  }

  async noted(name: string) {
    const file = join(this.dir, name);
    return JSON.parse(await until(() => existsSync(file) && readFileSync(file, 'utf8')));
  }

  /** What the programs wrote on standard error, for a test that fails. */
  get complaints() {
    return this.#programs.map(({ stderr }) => stderr).join('');
  }

  /** Whatever a killed bot started ends with it. */
  async close() {
    await Promise.all(this.#programs.filter(({ isRunning }) => isRunning).map((program) => program.stop('SIGKILL')));
  }
}

/** Adds outside commits to the branch, each with its own version of one file. */
export function pushMany(world: World, count: number, message = 'Outside') {
  const commits = Array.from({ length: count }, (_, index) => {
    const from = index === 0 ? `from ${world.tip}\n` : '';
    const header = `commit refs/heads/main\ncommitter Bob <bob@example.com> 1700000000 +0000\ndata ${message.length}\n${message}\n`;
    return `${header}${from}M 644 inline src/count.txt\ndata <<END\n${index}\nEND\n`;
  });
  execFileSync('git', ['fast-import', '--quiet'], {
    env: { PATH: process.env.PATH, GIT_DIR: world.remote },
    input: commits.join(''),
  });
}
