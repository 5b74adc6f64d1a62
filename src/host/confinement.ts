// What runners and gate scripts can see of this host.

import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { ScriptHost } from '../gates/script-verdicts.ts';
import { type Confinement, isInside, realPaths } from '../process/confinement.ts';
import { shellEnv } from '../process/shell-env.ts';
import { namesIn, pathsOfCommands, pathsOfPath, toolchainsOf, toolchainVariables } from '../process/toolchains.ts';
import type { Env } from '../record/git.ts';
import type { TeamOptions } from '../team/team.ts';
import { configPath, type HostConfig, readConfig } from './config.ts';
import { type Environment, keptDir, leaseMsOf, secretsDir, workDir } from './environment.ts';
import { withoutBotSecrets } from './secret-vars.ts';

/** These move what would be in a dot-folder to somewhere else. */
const MOVED_DOT_FOLDERS = [
  'XDG_CONFIG_HOME',
  'XDG_DATA_HOME',
  'XDG_STATE_HOME',
  'GNUPGHOME',
  'DOCKER_CONFIG',
  'CLAUDE_CONFIG_DIR',
  'CODEX_HOME',
  'SSH_AUTH_SOCK',
];

function userHome({ vars }: Environment): string {
  const home = resolve(vars.HOME ?? homedir());
  return existsSync(home) ? realpathSync.native(home) : home;
}

/** A dot-file that is a link is hidden where it leads, unless that would hide the home or the system with it. */
function hiddenOfUser(environment: Environment): string[] {
  const home = userHome(environment);
  const isHiddenName = (name: string): boolean =>
    name.startsWith('.') || (name === 'Library' && process.platform === 'darwin');
  const entries = namesIn(home)
    .filter(isHiddenName)
    .map((name) => join(home, name));
  const moved = MOVED_DOT_FOLDERS.flatMap((name) => environment.vars[name] ?? []);
  return realPaths([...entries, ...moved]).filter(
    (path) =>
      dirname(path) === home || !(isInside(home, path) || dirname(path) === '/' || /^\/(dev|usr|nix)\//.test(path)),
  );
}

/** Looked at anew for each process, since the home changes. `commands` are what that process will start. */
export function confinementOfHost(environment: Environment, commands: string[][], reads: string[]): Confinement {
  const { home: ownHome, cwd, root, vars } = environment;
  const home = userHome(environment);
  const own = realPaths([
    secretsDir(ownHome),
    workDir(ownHome),
    keptDir(ownHome),
    configPath(ownHome),
    join(cwd, '.env'),
  ]);
  const hidden = hiddenOfUser(environment);
  const named = pathsOfCommands([...commands, [process.execPath, root]], vars);
  const { parts, credentials } = toolchainsOf(home, [...named, ...pathsOfPath(home, vars)], hidden);
  // A script beside config.yaml may need the other files there.
  const beside = named.some((path) => isInside(path, ownHome)) ? [ownHome] : [];
  const wanted = reads.map((path) => resolve(home, path.replace(/^~(?=\/|$)/, '.')));
  const isIn = (folders: string[], path: string): boolean =>
    [path, ...realPaths([path])].some((one) => folders.some((folder) => isInside(one, folder)));
  const visible = [...parts, ...beside, ...wanted].filter((path) => isIn(hidden, path) && !isIn(own, path));
  return { hidden: [...hidden, ...credentials, ...own], visible, frozen: home };
}

/** The host's variables without the bot's secrets. Model keys stay. */
export function agentEnv(environment: Environment): Env {
  return { ...toolchainVariables(userHome(environment)), ...withoutBotSecrets(environment.vars) };
}

/** What this host lends to a team, besides its repository and key. */
export function teamHosting(
  environment: Environment,
  withoutSandbox: ScriptHost['withoutSandbox'],
  station?: { registry: string; config: HostConfig },
): Omit<TeamOptions, 'repo' | 'key'> {
  const { home, scanner, redact } = environment;
  const surroundings: ScriptHost['surroundings'] = () => ({
    env: shellEnv(agentEnv(environment)),
    confinement: confinementOfHost(environment, [], (station?.config ?? readConfig(home)).reads),
  });
  const scripts = { surroundings, redact, withoutSandbox, registry: station?.registry };
  return { scripts, scanner, keptDir: keptDir(home), leaseMs: leaseMsOf(environment) };
}
