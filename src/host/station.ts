import { createHash, randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ToolListener } from '../mcp/listener.ts';
import { shellWord } from '../process/shell-word.ts';
import { endOrphans } from '../process/tree.ts';
import { type Address, idOf } from '../record/address.ts';
import { RecordError } from '../record/layout.ts';
import { openMirror, removeLocks, replaceFile, setMirrorRef, TRUSTED_REF, tidyMirror } from '../record/mirror.ts';
import { fetchTip, RemoteError } from '../record/remote.ts';
import type { Log, Runner, RunnerHost } from '../runners/host.ts';
import { Team } from '../team.ts';
import { configPath, type HostConfig, readConfig } from './config.ts';
import { agentEnv, hiddenPaths, scriptHost } from './confinement.ts';
import { type Environment, SetupError, secretsDir, workDir } from './environment.ts';
import { type FolderLock, lockFolder } from './home-lock.ts';

const TIDY_EVERY_WRITES = 200;

/** The folder of one bot or worker, which no other live process uses. */
export class Station {
  /** The same after a restart, and different for a copy of the folder in another place. */
  readonly id: string;
  readonly dir: string;
  readonly registry: string;
  readonly config: HostConfig;
  readonly lock: FolderLock;
  readonly #environment: Environment;
  readonly #log: Log;
  readonly #seed: string;

  private constructor(environment: Environment, dir: string, lock: FolderLock, log: Log) {
    const idFile = join(dir, 'id');
    this.#seed = existsSync(idFile) ? readFileSync(idFile, 'utf8') : randomBytes(16).toString('hex');
    this.id = createHash('sha256').update(this.#seed).update(dir).digest('hex').slice(0, 10);
    this.dir = dir;
    this.registry = join(dir, 'processes');
    this.config = readConfig(environment.home);
    this.lock = lock;
    this.#environment = environment;
    this.#log = log;
  }

  /** Undefined if a live process has it. Whatever an earlier one left running is ended. */
  static async take(environment: Environment, name: string, log: Log): Promise<Station | undefined> {
    const dir = join(workDir(environment.home), name);
    // A sandbox can only hide what exists.
    for (const folder of [secretsDir(environment.home), dir]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    const lock = await lockFolder(dir);
    if (!lock) return undefined;
    const station = new Station(environment, dir, lock, log);
    station.restore();
    await endOrphans(station.registry);
    return station;
  }

  /** Writes its own files, which someone may have deleted while it ran. */
  restore(): void {
    const shim = join(this.dir, 'bin/turnbot');
    replaceFile(join(this.dir, 'id'), this.#seed);
    replaceFile(shim, `#!/bin/sh\nexec ${shellWord(process.execPath)} ${shellWord(this.#environment.cli)} "$@"\n`);
    chmodSync(shim, 0o755);
  }

  get teamsDir(): string {
    return join(this.dir, 'teams');
  }

  /** `only` names the runners to offer. Without it, all that this host knows. */
  runnerHost(only: string[] | undefined): RunnerHost {
    const environment = this.#environment;
    const { home, root, cli } = environment;
    const assetsDir = join(root, 'assets');
    const runners = new Map<string, Runner>([
      ['claude', { kind: 'acp', program: { kind: 'claude' } }],
      ['codex', { kind: 'acp', program: { kind: 'codex' } }],
      ['example-script', { kind: 'command', command: [process.execPath, join(assetsDir, 'example/agent.mjs')] }],
    ]);
    for (const [name, { command, acp }] of Object.entries(this.config.runners)) {
      if (command) runners.set(name, { kind: 'command', command });
      else if (acp) runners.set(name, { kind: 'acp', program: { kind: 'other', command: acp } });
      else runners.delete(name);
    }
    const unknown = only?.find((name) => name !== 'none' && !runners.has(name));
    if (unknown)
      throw new SetupError(`There is no runner "${unknown}". Use claude, codex, or a name from ${configPath(home)}.`);

    const bin = join(this.dir, 'bin');
    const env = agentEnv(environment);
    const adaptersDir = join(home, 'adapters');
    return {
      ...{ assetsDir, adaptersDir, registry: this.registry, log: this.#log },
      workerId: this.id,
      runners: new Map([...runners].filter(([name]) => only?.includes(name) ?? true)),
      env: { ...env, PATH: [bin, env.PATH ?? []].flat().join(delimiter) },
      hidden: hiddenPaths(environment),
      readOnly: [bin, configPath(home), adaptersDir, join(cli, '..')],
      idleMs: this.config.idle,
      tools: new ToolListener(),
    };
  }

  /** Up to date with the remote. A mirror that has been damaged is made again. */
  async openTeam(address: Address): Promise<Team> {
    try {
      return await this.#openTeam(address);
    } catch (error) {
      const isDamage = /corrupt|is empty|bad object|did not send all|inflate/.test(String(error));
      if (!isDamage && (error instanceof RemoteError || error instanceof RecordError)) throw error;
      this.#log("This host's copy of a repository was damaged, and is fetched again", error);
      rmSync(this.#mirrorDir(address), { recursive: true, force: true });
      return this.#openTeam(address);
    }
  }

  #mirrorDir(address: Address): string {
    return join(this.teamsDir, idOf(address), 'mirror.git');
  }

  async #openTeam(address: Address): Promise<Team> {
    const { vars, key, redact } = this.#environment;
    const repo = await openMirror(this.#mirrorDir(address), address, vars);
    removeLocks(this.#mirrorDir(address));
    const scripts = scriptHost(this.#environment, this.config.unsandboxedGates ? 'run' : 'fail', this.registry);
    const tip = await fetchTip(repo);
    const team = await Team.at({ repo, key, redact, scripts }, (await repo.objects.resolve(TRUSTED_REF)) ?? tip);
    let writes = 0;
    const trust = (): void => {
      const { snapshot } = team;
      if (snapshot.state.isSigned && !snapshot.isUnsettled && !snapshot.isForeign)
        setMirrorRef(repo, TRUSTED_REF, snapshot.tip);
      if (writes++ % TIDY_EVERY_WRITES === 0) tidyMirror(repo).catch((error) => this.#log('Could not repack', error));
    };
    await team.exclusively(() => team.moveTo(tip));
    trust();
    team.onChange(() => {
      Promise.resolve()
        .then(trust)
        .catch((error) => this.#log('Could not note the latest commit', error));
    });
    return team;
  }
}
