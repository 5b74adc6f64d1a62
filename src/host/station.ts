import { createHash, randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Log } from '../chat/port.ts';
import { ToolListener } from '../mcp/listener.ts';
import { shellWord } from '../process/shell-word.ts';
import { endOrphans } from '../process/tree.ts';
import { type Address, idOf } from '../record/address.ts';
import { replaceFile } from '../record/git-dir.ts';
import { TRUSTED_REF } from '../record/mirror.ts';
import type { RunnerHost } from '../runners/host.ts';
import { type HostConfig, readConfig } from './config.ts';
import { agentEnv, confinementOfHost, teamHosting } from './confinement.ts';
import { adaptersDir, type Environment, keptDir, SetupError, secretsDir, workDir } from './environment.ts';
import { type FolderLock, lockFolder } from './home-lock.ts';
import { HostedTeam } from './hosted-team.ts';
import { commandsOf, runnersOf } from './runner-list.ts';
import { secretsIn } from './secret-vars.ts';

function makeFolders(home: string, dir: string): void {
  // A sandbox can only hide what exists.
  for (const folder of [secretsDir(home), keptDir(home), dir]) mkdirSync(folder, { recursive: true, mode: 0o700 });
}

/** The folder of one bot or worker, which no other live process uses. */
export class Station {
  /** The same after a restart, and different for a copy of the folder in another place. */
  readonly id: string;
  readonly dir: string;
  readonly registry: string;
  readonly config: HostConfig;
  readonly #environment: Environment;
  readonly #log: Log;
  readonly #seed: string;
  readonly #restoreListeners: (() => void)[] = [];
  #lock: FolderLock | undefined;
  #restoring: Promise<void> | undefined;

  private constructor(environment: Environment, dir: string, lock: FolderLock, log: Log) {
    const idFile = join(dir, 'id');
    this.#seed = existsSync(idFile) ? readFileSync(idFile, 'utf8') : randomBytes(16).toString('hex');
    this.id = createHash('sha256').update(this.#seed).update(dir).digest('hex').slice(0, 10);
    this.dir = dir;
    this.registry = join(dir, 'processes');
    this.config = readConfig(environment.home);
    this.#lock = lock;
    this.#environment = environment;
    this.#log = log;
  }

  /** Undefined if a live process has it. Whatever an earlier one left running is ended. */
  static async take(environment: Environment, name: string, log: Log): Promise<Station | undefined> {
    const dir = join(workDir(environment.home), name);
    makeFolders(environment.home, dir);
    const lock = await lockFolder(dir);
    if (!lock) return undefined;
    const station = new Station(environment, dir, lock, log);
    station.#writeFiles();
    await endOrphans(station.registry);
    return station;
  }

  async release(): Promise<void> {
    await this.#lock?.release();
  }

  /** Someone deleted the folder while this process ran, and it has been made again. */
  onRestored(listener: () => void): void {
    this.#restoreListeners.push(listener);
  }

  async #restoreIfDeleted(): Promise<void> {
    if (this.#lock && existsSync(join(this.dir, 'id'))) return;
    makeFolders(this.#environment.home, this.dir);
    await this.release();
    this.#lock = await lockFolder(this.dir);
    if (!this.#lock) throw new SetupError(`Another process has taken ${this.dir}, which was deleted while I used it.`);
    this.#writeFiles();
    for (const listener of this.#restoreListeners) listener();
  }

  #writeFiles(): void {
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
    const bin = join(this.dir, 'bin');
    const env = agentEnv(environment);
    return {
      assetsDir,
      adaptersDir: adaptersDir(home),
      secretsDir: secretsDir(home),
      registry: this.registry,
      log: this.#log,
      workerId: this.id,
      runners: runnersOf(environment, this.config, only),
      env: { ...env, PATH: [bin, env.PATH ?? []].flat().join(delimiter) },
      confinementFor: (runner) => {
        const host = confinementOfHost(environment, commandsOf(runner), [...this.config.reads, ...runner.reads]);
        // No agent may change the programs that the bot or another agent runs.
        return { ...host, visible: [...(host.visible ?? []), bin, adaptersDir(home), join(cli, '..')] };
      },
      idleMs: this.config.idle,
      tools: new ToolListener(),
    };
  }

  async openTeam(address: Address): Promise<HostedTeam> {
    this.#restoring ??= this.#restoreIfDeleted().finally(() => {
      this.#restoring = undefined;
    });
    await this.#restoring;
    const { vars: env, key } = this.#environment;
    const hosting = teamHosting(this.#environment, this.config.unsandboxedGates ? 'run' : 'fail', this);
    const mirrorDir = this.#mirrorDir(address);
    const servers = Object.values(this.config.runners).flatMap(({ mcp = {} }) => Object.values(mcp));
    const written = servers.flatMap((server) => secretsIn({ ...server.env, ...server.headers }));
    const scanner = hosting.scanner.with(written.filter(({ value }) => !value.startsWith('$')));
    return HostedTeam.open(address, { ...hosting, scanner, mirrorDir, env, key, log: this.#log });
  }

  hasServed(address: Address): boolean {
    return existsSync(join(this.#mirrorDir(address), TRUSTED_REF));
  }

  #mirrorDir(address: Address): string {
    return join(this.teamsDir, idOf(address), 'mirror.git');
  }
}
