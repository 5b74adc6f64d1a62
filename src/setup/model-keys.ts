import type { Diagnosis } from '../chat/port.ts';
import { type Environment, savedVars, secretsDir } from '../host/environment.ts';
import type { Env } from '../record/git.ts';
import type { PresetKind } from '../runners/acp/presets.ts';
import { MODEL_KEYS, type SignIn, signInOf } from '../runners/acp/sign-in.ts';
import type { Dialogue } from './dialogue.ts';

const PATIENCE_MS = 10_000;

/** What is saved with any way of signing in. Without its URL, a gateway's key would go to the provider itself. */
const OF_RUNNER: Record<PresetKind, RegExp> = {
  claude: /^ANTHROPIC_(BASE_URL|CUSTOM_HEADERS|MODEL|SMALL_FAST_MODEL\w*|DEFAULT_\w+_MODEL)$/,
  codex: /^OPENAI_BASE_URL$/,
};
const OF_WAY: Partial<Record<SignIn['kind'], RegExp>> = {
  token: /^ANTHROPIC_AUTH_TOKEN$/,
  bedrock: /^(AWS_|ANTHROPIC_BEDROCK_|CLAUDE_CODE_\w+_BEDROCK)/,
  vertex:
    /^(GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_PROJECT)$|CLOUD_ML_REGION$|CLOUDSDK_CONFIG$|VERTEX_REGION_|ANTHROPIC_VERTEX_|CLAUDE_CODE_\w+_VERTEX)/,
  foundry: /^(ANTHROPIC_FOUNDRY_|CLAUDE_CODE_\w+_FOUNDRY)/,
};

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

function variablesOf(runner: PresetKind, kind: SignIn['kind'], vars: Env): Env {
  const belongs = (name: string): boolean => OF_RUNNER[runner].test(name) || OF_WAY[kind]?.test(name) === true;
  // A saved value is one line, and custom headers may be several.
  return Object.fromEntries(Object.entries(vars).filter(([name, value]) => belongs(name) && !value.includes('\n')));
}

/** The variables to save for this runner, or undefined if it is left without a sign-in. */
async function settle(environment: Environment, dialogue: Dialogue, runner: PresetKind): Promise<Env | undefined> {
  const { home, vars } = environment;
  const signIn = signInOf(runner, { env: vars, secretsDir: secretsDir(home) });
  if (!signIn || signIn.kind === 'key') {
    const key = await askKey(environment, dialogue, runner);
    return key === '' ? undefined : { ...variablesOf(runner, 'key', vars), [MODEL_KEYS[runner]]: key };
  }

  dialogue.say(`${runner} agents sign in with ${signIn.way}.`, 'success');
  const saved = savedVars(home);
  // Anthropic's terms do not let another product collect or store the token of a plan.
  if (signIn.kind === 'claude-plan' && !saved.CLAUDE_CODE_OAUTH_TOKEN) {
    dialogue.say('I do not save CLAUDE_CODE_OAUTH_TOKEN. Keep it set where the bot runs.', 'warn');
  }
  const own = variablesOf(runner, signIn.kind, vars);
  const unsaved = Object.keys(own).filter((name) => own[name] !== saved[name]);
  const maySave = unsaved.length > 0 && (await dialogue.confirm(`Save ${unsaved.join(', ')} of this shell?`));
  return maySave ? own : {};
}

/** The variables to save, and the runners that can sign in. */
export async function modelKeysStep(
  environment: Environment,
  dialogue: Dialogue,
): Promise<{ vars: Env; runners: PresetKind[] }> {
  const { TURNBOT_AGENT_NODE } = environment.vars;
  const vars: Env = TURNBOT_AGENT_NODE ? { TURNBOT_AGENT_NODE } : {};
  const runners: PresetKind[] = [];
  for (const runner of ['claude', 'codex'] as const) {
    const own = await settle(environment, dialogue, runner);
    if (!own) continue;
    runners.push(runner);
    Object.assign(vars, own);
  }
  return { vars, runners };
}
