import { configPath, type HostConfig } from '../../host/config.ts';
import { agentEnv } from '../../host/confinement.ts';
import { adaptersDir, type Environment, secretsDir } from '../../host/environment.ts';
import type { Cap, Settings } from '../../rules/settings.ts';
import { checkPreset } from '../../runners/acp/presets.ts';
import { MODEL_KEYS, signInOf } from '../../runners/acp/sign-in.ts';
import { checkModelKey } from '../model-keys.ts';
import { hasProgram } from './host.ts';
import { failed, passed, type Verdict, warned } from './verdict.ts';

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
  if (runner !== 'claude' && runner !== 'codex') {
    return [lacking('This host has no such runner.', `Add it under \`runners\` in ${configPath(home)}.`)];
  }

  const host = { env: agentEnv(environment), adaptersDir: adaptersDir(home), secretsDir: secretsDir(home) };
  const preset = await checkPreset(runner, host);
  // A key that another way outranks is never used, and so is sent nowhere.
  const key = signInOf(runner, host)?.kind === 'key' ? vars[MODEL_KEYS[runner]] : undefined;
  const verdict = preset.ok ? passed(check, preset.detail) : lacking(preset.problem, preset.fix);
  return key ? [verdict, await checkModelKey(runner, key, vars)] : [verdict];
}

/** Codex reports no cost, so only a cap in tokens limits it exactly. */
export function checkCodexCaps({ name, agents, dailyCap }: Settings): Verdict[] {
  const guessed = agents.filter((agent) => {
    const caps = [dailyCap, agent.dailyCap];
    const has = (unit: keyof Cap): boolean => caps.some((cap) => cap?.[unit] !== undefined);
    return agent.runner === 'codex' && has('usd') && !has('tokens');
  });
  if (guessed.length === 0) return [];
  const names = guessed.map((agent) => agent.name).join(', ');
  const problem = `It is in dollars only, and Codex reports no cost, so a million tokens of ${names} count as $1.`;
  return [warned(`Daily cap of ${name}`, problem, 'Add a cap in tokens: turnbot setup --daily-tokens 20000000')];
}
