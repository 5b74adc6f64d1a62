import { configPath, type HostConfig } from '../../host/config.ts';
import { agentEnv } from '../../host/confinement.ts';
import { adaptersDir, type Environment } from '../../host/environment.ts';
import { checkPreset } from '../../runners/acp/presets.ts';
import { checkModelKey, MODEL_KEYS } from '../model-keys.ts';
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

  const preset = await checkPreset(runner, { env: agentEnv(environment), adaptersDir: adaptersDir(home) });
  const key = vars[MODEL_KEYS[runner]];
  const verdict = preset.ok ? passed(check, preset.detail) : lacking(preset.problem, preset.fix);
  return key ? [verdict, await checkModelKey(runner, key, vars)] : [verdict];
}
