import { existsSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import which from 'which';
import { type Environment, SetupError, secretsDir } from '../../host/environment.ts';
import { hasSandbox } from '../../process/sandbox.ts';
import { shellWord } from '../../process/shell-word.ts';
import { Git } from '../../record/git.ts';
import { OLDEST_GIT } from '../../record/merge.ts';
import { failed, passed, type Verdict, verdictText, warned } from './verdict.ts';

export function isOlder(version: string, oldest: string): boolean {
  return version.localeCompare(oldest, 'en', { numeric: true }) < 0;
}

export function hasProgram({ vars }: Environment, program: string): boolean {
  return which.sync(program, { path: vars.PATH, nothrow: true }) !== null;
}

export async function checkGit(environment: Environment): Promise<Verdict> {
  const fix = `Install git ${OLDEST_GIT} or newer: https://git-scm.com/downloads`;
  if (!hasProgram(environment, 'git')) return failed('git', 'It is not on the PATH.', fix);
  const { stdout } = await new Git(tmpdir(), environment.vars).try(['--version']);
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (version === undefined) return failed('git', 'It does not run.', fix);
  return isOlder(version, OLDEST_GIT) ? failed('git', `${version} is too old.`, fix) : passed('git', version);
}

/** A git that is too old would otherwise show only at the first merge, in the night. */
export async function requireGit(environment: Environment): Promise<void> {
  const verdict = await checkGit(environment);
  if (!verdict.ok) throw new SetupError(verdictText(verdict));
}

export function checkSecrets({ home }: Environment): Verdict {
  const dir = secretsDir(home);
  if (!existsSync(dir)) return passed('Secrets', `none saved in ${home}`);
  const OTHERS_BITS = 0o077;
  if ((statSync(dir).mode & OTHERS_BITS) === 0) return passed('Secrets', `only you can read ${dir}`);
  return failed('Secrets', `Other users can look into ${dir}.`, `chmod -R go-rwx ${shellWord(dir)}`);
}

export async function checkSandbox(environment: Environment, areGatesStopped: boolean): Promise<Verdict> {
  if (await hasSandbox()) {
    if (process.platform !== 'linux' || hasProgram(environment, 'socat')) return passed('Sandbox', 'works');
    return warned('Sandbox', 'Without socat, Claude asks before each shell command.', 'Install socat.');
  }
  const fix = hasProgram(environment, 'bwrap')
    ? 'Allow bubblewrap to make user namespaces. In Docker, use the security options of docker-compose.yml.'
    : 'On Linux, install bubblewrap and socat.';
  if (areGatesStopped) {
    return failed(
      'Sandbox',
      'There is none, so gate scripts fail all work.',
      `${fix} Or set \`unsandboxedGates: true\` in config.yaml.`,
    );
  }
  const problem = "There is none. Models ask before each shell command, and other runners can read the bot's secrets.";
  return warned('Sandbox', problem, fix);
}
