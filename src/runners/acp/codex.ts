import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { stringify } from 'smol-toml';
import { realPaths } from '../../process/confinement.ts';
import type { ConversationOptions } from './conversation.ts';
import type { Guard, PresetSettings, Reach } from './launch.ts';
import { presetDir } from './presets.ts';

type Table = Record<string, unknown>;

const FEATURES_OFF = [
  'plugins',
  'remote_plugin',
  'apps',
  'tool_suggest',
  'in_app_updates',
  'daemon_updates',
  'api_key_model_discovery',
  'skill_mcp_dependency_install',
  // Goals make it prompt itself.
  'goals',
];

function eachSetTo(names: string[], value: unknown): Table {
  return Object.fromEntries(names.map((name) => [name, value]));
}

/**
 * Codex cannot open a readable path inside a denied folder, so such a folder is denied entry by entry.
 * What is added to it later stays readable until the next start.
 */
function deniedPaths(path: string, open: string[]): string[] {
  if (!existsSync(path) || open.includes(path)) return [];
  if (!open.some((each) => each.startsWith(path + sep))) return [path];
  return readdirSync(path).flatMap((name) => deniedPaths(join(path, name), open));
}

function permissionProfile({ hosts }: ConversationOptions, reach: Reach, guard: Guard): Table {
  const open = realPaths([...reach.visible, ...reach.writable]);
  const denied = guard === 'own' ? realPaths(reach.hidden).flatMap((path) => deniedPaths(path, open)) : [];
  return {
    extends: ':workspace',
    filesystem: {
      ...eachSetTo(denied, 'deny'),
      ':slash_tmp': 'read',
      ':workspace_roots': { '.git': 'write', '.git/hooks': 'read', '.git/config': 'read' },
    },
    network: { enabled: hosts.length > 0, domains: eachSetTo(hosts, 'allow') },
  };
}

function configOf(options: ConversationOptions, reach: Reach, guard: Guard): Table {
  const { env, mcp, hosts } = options;
  return {
    model: options.model,
    // Only a provider of our own can have fewer retries, and takes the key without storing it.
    model_provider: 'turnbot',
    model_providers: {
      turnbot: {
        name: 'OpenAI',
        base_url: env.OPENAI_BASE_URL || 'https://api.openai.com/v1',
        env_key: 'OPENAI_API_KEY',
        wire_api: 'responses',
        request_max_retries: 1,
        stream_max_retries: 2,
      },
    },
    web_search: options.web ? 'live' : 'disabled',
    default_permissions: 'team',
    permissions: { team: permissionProfile(options, reach, guard) },
    shell_environment_policy: { ignore_default_excludes: false },
    // The repository's `.codex` folder is another agent's commit.
    projects: eachSetTo([options.clone, realpathSync(options.clone)], { trust_level: 'untrusted' }),
    mcp_servers: {
      team: {
        url: mcp.url,
        bearer_token_env_var: 'TEAM_TOKEN',
        default_tools_approval_mode: 'approve',
        tool_timeout_sec: 1800,
      },
    },
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    feedback: { enabled: false },
    otel: eachSetTo(['exporter', 'trace_exporter', 'metrics_exporter'], 'none'),
    features: { ...eachSetTo(FEATURES_OFF, false), network_proxy: hosts.length > 0 },
  };
}

/** The agent can write to its own folder, so a link that it left in the file's place is removed, not followed. */
async function replaceFile(file: string, content: string, mode: number): Promise<void> {
  await rm(file, { force: true });
  await writeFile(file, content, { flag: 'wx', mode });
}

export async function configureCodex(
  options: ConversationOptions,
  reach: Reach,
  guard: Guard,
): Promise<PresetSettings> {
  const home = join(options.stateDir, '.codex');
  // Its sandbox lets it write to TMPDIR, which would otherwise be shared with the bot and the other agents.
  const temp = join(options.stateDir, 'tmp');
  for (const folder of [home, temp]) await mkdir(folder, { recursive: true });
  await replaceFile(join(home, 'config.toml'), stringify(configOf(options, reach, guard)), 0o600);

  const mode = guard === 'none' ? 'workspace-write' : 'permission-profile:team';
  const env = { CODEX_HOME: home, TMPDIR: temp, INITIAL_AGENT_MODE: mode, TEAM_TOKEN: options.mcp.token };
  if (guard !== 'none') return { mode, env };

  // The adapter takes one executable file, and a package manager need not keep an asset's mode.
  const starter = join(home, 'codex-asking.sh');
  await replaceFile(starter, '#!/bin/sh\nexec node "$CODEX_ASKER" "$CODEX_ENTRY" "$@"\n', 0o700);
  const asking = {
    CODEX_PATH: starter,
    CODEX_ASKER: join(options.assetsDir, 'adapters', 'codex-asking.mjs'),
    CODEX_ENTRY: join(presetDir('codex', options.adaptersDir), 'node_modules', '@openai', 'codex', 'bin', 'codex.js'),
  };
  return { mode, env: { ...env, ...asking } };
}
