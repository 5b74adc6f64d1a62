import { mkdir, realpath, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ConversationOptions } from './conversation.ts';
import type { PresetSettings, Reach } from './launch.ts';

type Toml = string | number | boolean | undefined | { [key: string]: Toml };
type Table = Record<string, Toml>;

const MODE = 'permission-profile:team';

const FEATURES_OFF = [
  'plugins',
  'remote_plugin',
  'apps',
  'tool_suggest',
  'in_app_updates',
  'daemon_updates',
  'api_key_model_discovery',
  'skill_mcp_dependency_install',
];

/** JSON's strings, numbers and booleans are TOML's too, and every table can be written inline. */
function tomlPairs(table: Table): string[] {
  return Object.entries(table).flatMap(([key, value]) => {
    if (value === undefined) return [];
    const written = typeof value === 'object' ? `{ ${tomlPairs(value).join(', ')} }` : JSON.stringify(value);
    return [`${JSON.stringify(key)} = ${written}`];
  });
}

function eachSetTo(names: string[], value: Toml): Table {
  return Object.fromEntries(names.map((name) => [name, value]));
}

function permissionProfile({ hosts }: ConversationOptions, reach: Reach): Table {
  return {
    extends: ':workspace',
    filesystem: {
      ...eachSetTo(reach.hidden, 'deny'),
      ...eachSetTo([...reach.visible, ...reach.writable], 'read'),
      ':slash_tmp': 'read',
      ':workspace_roots': { '.': 'write', '.git': 'write', '.git/hooks': 'read', '.git/config': 'read' },
    },
    network: { enabled: hosts.length > 0, domains: eachSetTo(hosts, 'allow') },
  };
}

function configOf(options: ConversationOptions, reach: Reach, realClone: string): Table {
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
    permissions: { team: permissionProfile(options, reach) },
    shell_environment_policy: { ignore_default_excludes: false },
    // The repository's `.codex` folder is another agent's commit.
    projects: eachSetTo([options.clone, realClone], { trust_level: 'untrusted' }),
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

export async function configureCodex(
  options: ConversationOptions,
  reach: Reach,
  _isSandboxed: boolean,
): Promise<PresetSettings> {
  const home = join(options.stateDir, '.codex');
  const file = join(home, 'config.toml');
  const config = configOf(options, reach, await realpath(options.clone));
  await mkdir(home, { recursive: true });
  await rm(file, { force: true });
  await writeFile(file, `${tomlPairs(config).join('\n')}\n`, { flag: 'wx' });
  return { mode: MODE, env: { CODEX_HOME: home, INITIAL_AGENT_MODE: MODE, TEAM_TOKEN: options.mcp.token } };
}
