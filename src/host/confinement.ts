import { homedir } from 'node:os';
import { join } from 'node:path';
import { platforms } from '../chat/platforms.ts';
import type { ScriptHost } from '../gates/script-verdicts.ts';
import type { Env } from '../record/git.ts';
import type { TeamOptions } from '../team/team.ts';
import { type Environment, keptDir, leaseMsOf, secretsDir, workDir } from './environment.ts';

const GIT_CREDENTIALS = [
  '.ssh',
  '.git-credentials',
  '.netrc',
  '.config/gh',
  '.config/glab-cli',
  '.config/git/credentials',
];
const THE_BOTS = [
  /^(TURNBOT_(?!AGENT_NODE)|REDIS_)/,
  ...platforms.map(({ name }) => new RegExp(`^${name.toUpperCase()}_`)),
  /^(GIT_(ASKPASS|SSH|CONFIG|AUTHOR|COMMITTER|DIR|WORK_TREE|INDEX)|SSH_AUTH_SOCK|(GH|GITHUB|GITLAB)_TOKEN)/,
  /^(npm_(package|lifecycle|config_(local_)?prefix)|INIT_CWD)/,
];
/** What it takes to reach a model. These may hold secrets, and are passed on all the same. */
const FOR_MODELS = [/_API_KEY$|_AUTH_TOKEN$/, /^(CLAUDE_CODE_|ANTHROPIC_|OPENAI_)|_proxy$/i];

/** What no agent and no gate script may read. */
export function hiddenPaths({ home, cwd, vars }: Environment): string[] {
  const credentials = GIT_CREDENTIALS.map((path) => join(vars.HOME ?? homedir(), path));
  return [
    secretsDir(home),
    workDir(home),
    keptDir(home),
    join(cwd, '.env'),
    ...credentials,
    ...(vars.SSH_AUTH_SOCK ? [vars.SSH_AUTH_SOCK] : []),
  ];
}

/** The host's variables without the bot's secrets, under whatever name they stand. Model keys stay. */
export function agentEnv({ vars, redact }: Environment): Env {
  const isHarmless = ([name, value]: [string, string]): boolean => {
    if (THE_BOTS.some((pattern) => pattern.test(name))) return false;
    return FOR_MODELS.some((pattern) => pattern.test(name)) || redact(value) === value;
  };
  return Object.fromEntries(Object.entries(vars).filter(isHarmless));
}

/** What this host lends to a team, besides its repository and key. */
export function teamHosting(
  environment: Environment,
  withoutSandbox: ScriptHost['withoutSandbox'],
  registry?: string,
): Omit<TeamOptions, 'repo' | 'key'> {
  const { home, vars, redact } = environment;
  const scripts = { path: vars.PATH ?? '', hidden: hiddenPaths(environment), withoutSandbox, registry };
  return { scripts, redact, keptDir: keptDir(home), leaseMs: leaseMsOf(environment) };
}
