import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { Redis } from 'ioredis';
import { configPath, type HostConfig } from '../../host/config.ts';
import { agentEnv } from '../../host/confinement.ts';
import { type Environment, secretsDir } from '../../host/environment.ts';
import { startPrivateRedis } from '../../host/private-redis.ts';
import { hasSandbox } from '../../process/sandbox.ts';
import { shellWord } from '../../process/shell-word.ts';
import { Git } from '../../record/git.ts';
import { reasonOf } from '../../rules/reason.ts';
import { checkPreset } from '../../runners/acp/presets.ts';
import { checkModelKey, MODEL_KEYS } from '../model-keys.ts';
import { failed, passed, type Verdict, warned } from './verdict.ts';

/** The first with `rev-parse --path-format`. */
const OLDEST_GIT = '2.31';
/** What BullMQ requires. */
const OLDEST_REDIS = '5.0';
const PATIENCE_MS = 5000;

function isOlder(version: string, oldest: string): boolean {
  return version.localeCompare(oldest, 'en', { numeric: true }) < 0;
}

function hasProgram({ vars }: Environment, program: string): boolean {
  const folders = program.includes('/') ? ['/'] : (vars.PATH ?? '').split(delimiter);
  const EXECUTABLE_BITS = 0o111;
  return folders.some((folder) => {
    const stat = statSync(resolve(folder, program), { throwIfNoEntry: false });
    return stat?.isFile() && (stat.mode & EXECUTABLE_BITS) !== 0;
  });
}

export async function checkGit(environment: Environment): Promise<Verdict> {
  const fix = `Install git ${OLDEST_GIT} or newer: https://git-scm.com/downloads`;
  if (!hasProgram(environment, 'git')) return failed('git', 'It is not on the PATH.', fix);
  const { stdout } = await new Git(tmpdir(), environment.vars).try(['--version']);
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (version === undefined) return failed('git', 'It does not run.', fix);
  return isOlder(version, OLDEST_GIT) ? failed('git', `${version} is too old.`, fix) : passed('git', version);
}

export function checkSecrets({ home }: Environment): Verdict {
  const dir = secretsDir(home);
  if (!existsSync(dir)) return passed('Secrets', `none saved in ${home}`);
  const OTHERS_BITS = 0o077;
  if ((statSync(dir).mode & OTHERS_BITS) === 0) return passed('Secrets', `only you can read ${dir}`);
  return failed('Secrets', `Other users can look into ${dir}.`, `chmod -R go-rwx ${shellWord(dir)}`);
}

async function inspectRedis(target: string, title: string): Promise<Verdict> {
  const options = {
    lazyConnect: true,
    retryStrategy: () => null,
    connectTimeout: PATIENCE_MS,
    commandTimeout: PATIENCE_MS,
  };
  const redis = target.startsWith('/') ? new Redis({ ...options, path: target }) : new Redis(target, options);
  // The rejection says only that the connection closed. The event says why.
  let cause: unknown;
  redis.on('error', (error) => {
    cause ??= error;
  });
  try {
    await redis.connect();
    // Hosted servers often forbid CONFIG, but not INFO.
    const info = await redis.info();
    const [version = 'of unknown version', policy] = ['redis_version', 'maxmemory_policy'].map(
      (field) => new RegExp(`^${field}:(\\S+)`, 'm').exec(info)?.[1],
    );
    const fix = 'Set `maxmemory-policy noeviction` in its configuration, and restart it.';
    if (isOlder(version, OLDEST_REDIS))
      return failed('Redis', `${version} is too old.`, `Install Redis ${OLDEST_REDIS} or newer.`);
    if (policy === undefined) return warned('Redis', 'It does not tell its eviction policy.', fix);
    if (policy !== 'noeviction') return failed('Redis', `Its eviction policy is ${policy}, so it may drop jobs.`, fix);
    return passed('Redis', `${title}, ${version}, noeviction`);
  } catch (error) {
    const fix = 'Start it, or correct REDIS_URL. Without REDIS_URL the bot runs a Redis of its own.';
    return failed('Redis', `It cannot be used (${reasonOf(cause ?? error)}).`, fix);
  } finally {
    redis.disconnect();
  }
}

export async function checkRedis({ vars }: Environment): Promise<Verdict> {
  if (vars.REDIS_URL && !/^(rediss?:\/\/|\/)/.test(vars.REDIS_URL))
    return failed('Redis', 'REDIS_URL is no address.', 'Write it as redis://host:6379, or as the path of a socket.');
  if (vars.REDIS_URL) return inspectRedis(vars.REDIS_URL, 'at REDIS_URL');
  const dir = mkdtempSync(join(tmpdir(), 'turnbot-'));
  try {
    const server = await startPrivateRedis({ dir, env: vars });
    return await inspectRedis(server.socketPath, 'private').finally(() => server.stop());
  } catch (error) {
    return failed('Redis', reasonOf(error), 'Install redis-server, or set REDIS_URL.');
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

export async function checkSandbox(environment: Environment, areGatesStopped: boolean): Promise<Verdict> {
  if (await hasSandbox()) {
    if (process.platform !== 'linux' || hasProgram(environment, 'socat')) return passed('Sandbox', 'works');
    return warned('Sandbox', 'Without socat, Claude asks before each shell command.', 'Install socat.');
  }
  const fix = hasProgram(environment, 'bwrap')
    ? 'Allow bubblewrap to make user namespaces. In Docker, add deploy/compose.sandbox.yml: see docs/running.md.'
    : 'On Linux, install bubblewrap and socat.';
  if (areGatesStopped)
    return failed(
      'Sandbox',
      'There is none, so gate scripts fail all work.',
      `${fix} Or set \`unsandboxedGates: true\` in config.yaml.`,
    );
  const problem = "There is none. Models ask before each shell command, and other runners can read the bot's secrets.";
  return warned('Sandbox', problem, fix);
}

export async function checkRunner(environment: Environment, config: HostConfig, runner: string): Promise<Verdict[]> {
  const { home, vars } = environment;
  const check = `Runner ${runner}`;
  const own = config.runners[runner];
  const [program] = own?.command ?? own?.acp ?? own?.wake ?? [];
  if (program !== undefined) {
    // It starts in the agent's clone, which is not at hand here.
    if (/^[^/].*\//.test(program)) return [passed(check, `${program} must be in the team's repository`)];
    if (hasProgram(environment, program)) return [passed(check, `${program} is there`)];
    return [failed(check, `${program} cannot be started.`, `Install it, or correct it in ${configPath(home)}.`)];
  }
  if (runner === 'example-script') return [passed(check, 'built in')];
  // With a shared Redis, a worker on another machine may have what this host lacks.
  const lacking = (problem: string, fix: string): Verdict =>
    vars.REDIS_URL
      ? warned(check, problem, `${fix} Or leave it to a worker that has it.`)
      : failed(check, problem, fix);
  if (runner !== 'claude' && runner !== 'codex')
    return [lacking('This host has no such runner.', `Add it under \`runners\` in ${configPath(home)}.`)];

  const preset = await checkPreset(runner, { env: agentEnv(environment), adaptersDir: join(home, 'adapters') });
  const key = vars[MODEL_KEYS[runner]];
  const verdict = preset.ok ? passed(check, preset.detail) : lacking(preset.problem, preset.fix);
  return key ? [verdict, await checkModelKey(runner, key, vars)] : [verdict];
}
