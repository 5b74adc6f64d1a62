import { join } from 'node:path';
import type { Env } from '../record/git.ts';
import type { McpServer, Program } from '../runners/acp/conversation.ts';
import { checkPreset } from '../runners/acp/presets.ts';
import type { Runner } from '../runners/host.ts';
import { configPath, type HostConfig, readConfig } from './config.ts';
import { agentEnv } from './confinement.ts';
import { adaptersDir, type Environment, SetupError, secretsDir } from './environment.ts';

type RunnerConfig = HostConfig['runners'][string];

function withVariables({ home, vars }: Environment, texts: Env = {}): Env {
  const lookUp = (_whole: string, braced: string | undefined, bare: string): string => {
    const name = braced ?? bare;
    const value = vars[name];
    if (value === undefined) throw new SetupError(`${configPath(home)} uses $${name}, which is not set.`);
    return value;
  };
  const filled = (text: string): string => text.replace(/\$\{(\w+)\}|(?<!\S)\$([A-Z_][A-Z\d_]*)(?!\S)/g, lookUp);
  return Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, filled(text)]));
}

function acpRunner(environment: Environment, program: Program, own: RunnerConfig | undefined): Runner {
  const servers = Object.entries(own?.mcp ?? {}).map(
    ([name, { command, env, url = '', headers }]): [string, McpServer] => [
      name,
      command
        ? { command, env: withVariables(environment, env) }
        : { url, headers: withVariables(environment, headers) },
    ],
  );
  return { kind: 'acp', program, reads: own?.reads ?? [], mcpServers: Object.fromEntries(servers) };
}

/** The runners that this host can launch. `only` names those to offer. */
export function runnersOf(environment: Environment, config: HostConfig, only?: string[]): Map<string, Runner> {
  const { home, root } = environment;
  const example = [process.execPath, join(root, 'assets/example/agent.mjs')];
  const runners = new Map<string, Runner>([
    ['claude', acpRunner(environment, { kind: 'claude' }, config.runners.claude)],
    ['codex', acpRunner(environment, { kind: 'codex' }, config.runners.codex)],
    ['example-script', { kind: 'command', command: example, reads: [] }],
  ]);
  for (const [name, own] of Object.entries(config.runners)) {
    if (own.command) runners.set(name, { kind: 'command', command: own.command, reads: own.reads });
    else if (own.acp) runners.set(name, acpRunner(environment, { kind: 'other', command: own.acp }, own));
    else if (own.wake) runners.delete(name);
  }
  const unknown = only?.find((name) => name !== 'none' && !runners.has(name));
  if (unknown) {
    throw new SetupError(`There is no runner "${unknown}". Use claude, codex, or a name from ${configPath(home)}.`);
  }
  return new Map([...runners].filter(([name]) => only?.includes(name) ?? true));
}

/** The user's own commands that a runner starts. */
export function commandsOf(runner: Runner): string[][] {
  if (runner.kind === 'command') return [runner.command];
  const servers = Object.values(runner.mcpServers).flatMap((server) => ('command' in server ? [server.command] : []));
  return runner.program.kind === 'other' ? [runner.program.command, ...servers] : servers;
}

/** What keeps this host from starting those of these runners that it installs itself, each with its fix. */
export async function presetProblems(environment: Environment, runners: string[]): Promise<string[]> {
  const { home } = environment;
  const host = { env: agentEnv(environment), adaptersDir: adaptersDir(home), secretsDir: secretsDir(home) };
  const own = readConfig(home).runners;
  const isReplaced = (name: string): boolean => Boolean(own[name]?.command ?? own[name]?.acp ?? own[name]?.wake);
  const presets = (['claude', 'codex'] as const).filter((name) => runners.includes(name) && !isReplaced(name));
  const checks = await Promise.all(presets.map((name) => checkPreset(name, host)));
  return checks.flatMap((check) => (check.ok ? [] : `${check.problem} ${check.fix}`));
}
