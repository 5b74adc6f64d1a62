// Which of its vendor's ways a preset signs in by. The bot has no login of its own, and reads no login's file.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { shellWord } from '../../process/shell-word.ts';
import type { PresetKind } from './presets.ts';

type Env = Record<string, string>;

export interface SignIn {
  kind: 'key' | 'token' | 'bedrock' | 'vertex' | 'foundry' | 'claude-plan' | 'chatgpt-plan';
  /** A few words that can follow "signs in with". They hold no secret. */
  way: string;
  /** What to do when it is refused, as a sentence. */
  advice: string;
  /** What the program must be able to read, and its shell must not. */
  files: string[];
}

export interface SignInHost {
  env: Env;
  secretsDir?: string;
}

export const MODEL_KEYS: Record<PresetKind, string> = { claude: 'ANTHROPIC_API_KEY', codex: 'OPENAI_API_KEY' };
const AWS_FILE_VARIABLES = ['AWS_CONFIG_FILE', 'AWS_SHARED_CREDENTIALS_FILE', 'AWS_WEB_IDENTITY_TOKEN_FILE'];

function isOn(value: string | undefined): boolean {
  return /^(1|true|yes|on)$/i.test(value ?? '');
}

function renewal(names: string): string {
  return `Set a working ${names} where the bot runs, and restart the bot.`;
}

function through(env: Env, baseName: string): string {
  return env[baseName] ? `, through ${baseName}` : '';
}

export function awsDir(env: Env): string {
  return join(env.HOME ?? homedir(), '.aws');
}

/** Where `codex login` is to keep the one login that all Codex agents of this host share. */
function codexLoginDir(secretsDir: string): string {
  return join(secretsDir, 'codex');
}

function codexLogin(secretsDir: string): string {
  return `CODEX_HOME=${shellWord(codexLoginDir(secretsDir))} codex login`;
}

function bedrock(env: Env): SignIn {
  if (env.AWS_BEARER_TOKEN_BEDROCK) {
    const way = 'Amazon Bedrock, by AWS_BEARER_TOKEN_BEDROCK';
    return { kind: 'bedrock', way, advice: renewal('AWS_BEARER_TOKEN_BEDROCK'), files: [] };
  }
  // The AWS SDK prefers a named profile to keys in the environment.
  if (env.AWS_ACCESS_KEY_ID && !env.AWS_PROFILE) {
    const advice = renewal('AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY');
    return { kind: 'bedrock', way: 'Amazon Bedrock, by AWS_ACCESS_KEY_ID', advice, files: [] };
  }
  const profile = env.AWS_PROFILE ?? 'default';
  return {
    kind: 'bedrock',
    way: `Amazon Bedrock, by the AWS profile ${profile} or the host's role`,
    advice: `Renew its credentials on the bot's host, for example with: aws sso login --profile ${profile}`,
    files: [awsDir(env), ...AWS_FILE_VARIABLES.flatMap((name) => env[name] ?? [])],
  };
}

function vertex(env: Env): SignIn {
  const named = env.GOOGLE_APPLICATION_CREDENTIALS;
  if (named) {
    const advice = 'Put working credentials in the file that GOOGLE_APPLICATION_CREDENTIALS names.';
    return { kind: 'vertex', way: 'Google Vertex AI, by GOOGLE_APPLICATION_CREDENTIALS', advice, files: [named] };
  }
  const gcloud = env.CLOUDSDK_CONFIG ?? join(env.HOME ?? homedir(), '.config', 'gcloud');
  return {
    kind: 'vertex',
    way: "Google Vertex AI, by the host's default credentials",
    advice: "On the bot's host, run: gcloud auth application-default login",
    files: [join(gcloud, 'application_default_credentials.json')],
  };
}

function apiKey(kind: PresetKind, env: Env, baseName: string): SignIn | undefined {
  const name = MODEL_KEYS[kind];
  if (!env[name]) return undefined;
  return { kind: 'key', way: `${name}${through(env, baseName)}`, advice: renewal(name), files: [] };
}

/** In the order in which Claude Code chooses. */
function claudeSignIn(env: Env): SignIn | undefined {
  if (isOn(env.CLAUDE_CODE_USE_BEDROCK)) return bedrock(env);
  if (isOn(env.CLAUDE_CODE_USE_VERTEX)) return vertex(env);
  if (isOn(env.CLAUDE_CODE_USE_FOUNDRY)) {
    return { kind: 'foundry', way: 'Microsoft Foundry', advice: renewal('ANTHROPIC_FOUNDRY_API_KEY'), files: [] };
  }
  if (env.ANTHROPIC_AUTH_TOKEN) {
    const way = `ANTHROPIC_AUTH_TOKEN${through(env, 'ANTHROPIC_BASE_URL')}`;
    return { kind: 'token', way, advice: renewal('ANTHROPIC_AUTH_TOKEN'), files: [] };
  }
  const key = apiKey('claude', env, 'ANTHROPIC_BASE_URL');
  if (key || !env.CLAUDE_CODE_OAUTH_TOKEN) return key;
  const advice = 'Run claude setup-token, set CLAUDE_CODE_OAUTH_TOKEN to the new token, and restart the bot.';
  return { kind: 'claude-plan', way: 'a Claude plan, by CLAUDE_CODE_OAUTH_TOKEN', advice, files: [] };
}

function codexSignIn({ env, secretsDir }: SignInHost): SignIn | undefined {
  const key = apiKey('codex', env, 'OPENAI_BASE_URL');
  if (key || secretsDir === undefined) return key;
  const folder = codexLoginDir(secretsDir);
  if (!existsSync(join(folder, 'auth.json'))) return undefined;
  const way = `a ChatGPT plan${through(env, 'OPENAI_BASE_URL')}`;
  return { kind: 'chatgpt-plan', way, advice: `On the bot's host, run: ${codexLogin(secretsDir)}`, files: [folder] };
}

/** Undefined if no way is set up. Asks no server, so what it finds may still be refused. */
export function signInOf(kind: PresetKind, host: SignInHost): SignIn | undefined {
  return kind === 'claude' ? claudeSignIn(host.env) : codexSignIn(host);
}

export function firstSignInAdvice(kind: PresetKind): string {
  return `Set ${MODEL_KEYS[kind]} where the bot runs, or choose another way from docs/sign-in.md.`;
}

/** Sentences for an owner, to follow the program's own words when it is signed out. */
export interface SignedOutNote {
  way: string;
  advice: string;
}

export function signedOutNote(kind: PresetKind, signIn: SignIn | undefined): SignedOutNote {
  if (!signIn) return { way: 'It has no sign-in.', advice: firstSignInAdvice(kind) };
  return { way: `It signs in with ${signIn.way}.`, advice: signIn.advice };
}
