import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { firstSignInAdvice, type SignInHost, signInOf } from './sign-in.ts';

export type PresetKind = 'claude' | 'codex';
type Env = Record<string, string>;
type Problem = { ok: false; problem: string; fix: string };

interface Preset {
  title: string;
  adapter: string;
  /** Must match `assets/adapters/<kind>/`, whose lock file pins everything else. */
  version: string;
  /** The agent's own binary is in this package, with the platform added to its name. */
  binaryPackage: string;
  oldestNode: [major: number, minor: number];
  efforts: string[];
}

export const PRESETS: Record<PresetKind, Preset> = {
  claude: {
    title: 'Claude Code',
    adapter: '@agentclientprotocol/claude-agent-acp',
    version: '0.117.1',
    binaryPackage: '@anthropic-ai/claude-agent-sdk',
    oldestNode: [22, 0],
    efforts: ['low', 'medium', 'high', 'xhigh', 'max'],
  },
  codex: {
    title: 'Codex',
    adapter: '@agentclientprotocol/codex-acp',
    version: '2.14.1',
    binaryPackage: '@openai/codex',
    // It needs zstd in node:zlib.
    oldestNode: [22, 15],
    efforts: ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'],
  },
};

export function presetDir(kind: PresetKind, adaptersDir: string): string {
  return join(adaptersDir, `${kind}-${PRESETS[kind].version}`);
}

export function presetEntry(kind: PresetKind, adaptersDir: string): string {
  return join(presetDir(kind, adaptersDir), 'node_modules', PRESETS[kind].adapter, 'dist', 'index.js');
}

/** The script that starts Codex itself, which exists once its adapter is installed. */
export function codexEntry(adaptersDir: string): string {
  return join(presetDir('codex', adaptersDir), 'node_modules', PRESETS.codex.binaryPackage, 'bin', 'codex.js');
}

/** npm and the agents' own scripts start whichever `node` comes first on the PATH. */
export function pathWithNode(node: string, env: Env): string {
  return [dirname(node), env.PATH].filter(Boolean).join(delimiter);
}

/** Finds the real file behind the Node that adapters run on, which may be newer than the bot's own. */
export async function findAgentNode(
  kind: PresetKind,
  env: Env,
): Promise<{ ok: true; path: string; version: string } | Problem> {
  const { title, oldestNode } = PRESETS[kind];
  const node = env.TURNBOT_AGENT_NODE || 'node';
  const named = env.TURNBOT_AGENT_NODE ? `TURNBOT_AGENT_NODE (${node})` : 'the node on the PATH';
  const fix = 'Install Node 24 from https://nodejs.org, and put it on the PATH or set TURNBOT_AGENT_NODE to its path.';
  const refuse = (finding: string): Problem => {
    return {
      ok: false,
      problem: `${title} needs Node ${oldestNode.join('.')} or newer, but ${named} ${finding}.`,
      fix,
    };
  };

  const question = ['-p', 'process.versions.node + " " + process.execPath'];
  const reply = await promisify(execFile)(node, question, { env, timeout: 20_000 }).catch(() => undefined);
  const [, version, path] = /^(\d+\.\d+\.\d+) (.+)$/m.exec(reply?.stdout ?? '') ?? [];
  if (!version || !path) return refuse('does not run');
  const isTooOld = version.localeCompare(oldestNode.join('.'), 'en', { numeric: true }) < 0;
  return isTooOld ? refuse(`is ${version}`) : { ok: true, path, version };
}

/** Starts no adapter and asks no server, so a key that is present may still be wrong. */
export async function checkPreset(
  kind: PresetKind,
  { env, adaptersDir, secretsDir }: SignInHost & { adaptersDir: string },
): Promise<{ ok: true; detail: string } | Problem> {
  const { title, version } = PRESETS[kind];
  const node = await findAgentNode(kind, env);
  if (!node.ok) return node;
  const signIn = signInOf(kind, { env, secretsDir });
  if (!signIn) return { ok: false, problem: `${title} has no API key or other sign-in.`, fix: firstSignInAdvice(kind) };
  const state = existsSync(presetEntry(kind, adaptersDir)) ? 'is installed' : 'will be installed on first use';
  return {
    ok: true,
    detail: `${title} adapter ${version} ${state}; Node ${node.version}; signs in with ${signIn.way}`,
  };
}
