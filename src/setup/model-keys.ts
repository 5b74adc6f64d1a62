import type { Diagnosis } from '../chat/port.ts';
import { type Environment, savedVars } from '../host/environment.ts';
import type { Env } from '../record/git.ts';
import type { PresetKind } from '../runners/acp/presets.ts';
import type { Dialogue } from './dialogue.ts';

export const MODEL_KEYS: Record<PresetKind, string> = { claude: 'ANTHROPIC_API_KEY', codex: 'OPENAI_API_KEY' };
const PATIENCE_MS = 10_000;

function modelListRequest(runner: PresetKind, key: string, vars: Env): [string, Env] {
  const base = (url: string): string => url.replace(/\/$/, '');
  if (runner === 'codex') {
    return [`${base(vars.OPENAI_BASE_URL ?? 'https://api.openai.com/v1')}/models`, { authorization: `Bearer ${key}` }];
  }
  const headers = { 'x-api-key': key, 'anthropic-version': '2023-06-01' };
  return [`${base(vars.ANTHROPIC_BASE_URL ?? 'https://api.anthropic.com')}/v1/models`, headers];
}

/** Lists the models, which runs none. Only a plain refusal fails, since a gateway or a narrow key may not list them. */
export async function checkModelKey(runner: PresetKind, key: string, vars: Env): Promise<Diagnosis> {
  const check = MODEL_KEYS[runner];
  const fix = "Make a new key in the provider's console, and give it to turnbot setup.";
  if (!/^[!-~]+$/.test(key)) {
    return { check, ok: false, problem: `${check} holds spaces or other stray characters.`, fix };
  }
  const [url, headers] = modelListRequest(runner, key, vars);
  const asking = fetch(url, { headers, redirect: 'manual', signal: AbortSignal.timeout(PATIENCE_MS) });
  const response = await asking.catch(() => undefined);
  await response?.body?.cancel();
  if (response?.status === 401) return { check, ok: false, problem: `The provider refuses ${check}.`, fix };
  const doubt = `not verified, since the provider ${response ? `answered ${response.status}` : 'did not answer'}`;
  return { check, ok: true, detail: response?.ok ? 'accepted' : doubt };
}

async function askKey({ home, vars }: Environment, dialogue: Dialogue, runner: PresetKind): Promise<string> {
  const name = MODEL_KEYS[runner];
  const given = vars[name];
  const mayUse =
    given && (given === savedVars(home)[name] || (await dialogue.confirm(`Save the ${name} of this shell?`)));
  if (mayUse && dialogue.passes(await checkModelKey(runner, given, vars))) return given;
  for (;;) {
    const pasted = await dialogue.secret(`${name}, for ${runner} agents (Enter to skip)`);
    if (pasted === '' || dialogue.passes(await checkModelKey(runner, pasted, vars))) return pasted;
  }
}

/** The variables to save, and the runners that have a key. */
export async function modelKeysStep(
  environment: Environment,
  dialogue: Dialogue,
): Promise<{ vars: Env; runners: PresetKind[] }> {
  const { TURNBOT_AGENT_NODE } = environment.vars;
  const vars: Env = TURNBOT_AGENT_NODE ? { TURNBOT_AGENT_NODE } : {};
  const runners: PresetKind[] = [];
  for (const [runner, baseName] of [
    ['claude', 'ANTHROPIC_BASE_URL'],
    ['codex', 'OPENAI_BASE_URL'],
  ] as const) {
    const key = await askKey(environment, dialogue, runner);
    if (key === '') continue;
    runners.push(runner);
    vars[MODEL_KEYS[runner]] = key;
    // A gateway's key must never go to the provider itself.
    const base = environment.vars[baseName];
    if (base) vars[baseName] = base;
  }
  return { vars, runners };
}
