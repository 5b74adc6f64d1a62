import { join } from 'node:path';
import { checkPreset } from '../runners/acp/presets.ts';
import type { Runner } from '../runners/host.ts';
import { configPath, type HostConfig, readConfig } from './config.ts';
import { agentEnv } from './confinement.ts';
import { adaptersDir, type Environment, SetupError } from './environment.ts';

/** The runners that this host can launch. `only` names those to offer. */
export function runnersOf({ home, root }: Environment, config: HostConfig, only?: string[]): Map<string, Runner> {
  const runners = new Map<string, Runner>([
    ['claude', { kind: 'acp', program: { kind: 'claude' } }],
    ['codex', { kind: 'acp', program: { kind: 'codex' } }],
    ['example-script', { kind: 'command', command: [process.execPath, join(root, 'assets/example/agent.mjs')] }],
  ]);
  for (const [name, { command, acp }] of Object.entries(config.runners)) {
    if (command) runners.set(name, { kind: 'command', command });
    else if (acp) runners.set(name, { kind: 'acp', program: { kind: 'other', command: acp } });
    else runners.delete(name);
  }
  const unknown = only?.find((name) => name !== 'none' && !runners.has(name));
  if (unknown) {
    throw new SetupError(`There is no runner "${unknown}". Use claude, codex, or a name from ${configPath(home)}.`);
  }
  return new Map([...runners].filter(([name]) => only?.includes(name) ?? true));
}

/** What keeps this host from starting those of these runners that it installs itself, each with its fix. */
export async function presetProblems(environment: Environment, runners: string[]): Promise<string[]> {
  const host = { env: agentEnv(environment), adaptersDir: adaptersDir(environment.home) };
  const own = readConfig(environment.home).runners;
  const presets = (['claude', 'codex'] as const).filter((name) => runners.includes(name) && !own[name]);
  const checks = await Promise.all(presets.map((name) => checkPreset(name, host)));
  return checks.flatMap((check) => (check.ok ? [] : `${check.problem} ${check.fix}`));
}
