import { createHash } from 'node:crypto';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { stringify } from 'smol-toml';
import { realPaths } from '../../process/confinement.ts';
import { MARKER_PREFIX } from '../../process/watchdog.ts';
import { replaceFile } from '../../record/git-dir.ts';
import type { ConversationOptions, McpServer } from './conversation.ts';
import type { PresetHost, PresetSettings } from './launch.ts';
import { codexEntry } from './presets.ts';
import { networkNote, PROXY_NAMES, prepareShell, removalHook, replaceLink, type Shell } from './shell.ts';
import type { SignIn } from './sign-in.ts';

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
  // These call a model whose tokens are not reported.
  'multi_agent',
  'multi_agent_v2',
  'memories',
  'image_generation',
  'guardian_approval',
  // A snapshot is a file with the program's whole environment, which each command would load.
  'shell_snapshot',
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

function permissionProfile({ hosts }: ConversationOptions, { reach, guard, signIn }: PresetHost, shell: Shell): Table {
  const open = realPaths([...reach.visible, ...reach.writable]);
  const hidden = realPaths([...(guard === 'own' ? reach.hidden : []), ...(signIn?.files ?? [])]);
  const all = hidden.flatMap((path) => deniedPaths(path, open));
  // Its sandbox does not start if one denied path lies inside another.
  const denied = all.filter((path) => !all.some((outer) => path.startsWith(outer + sep)));
  return {
    extends: ':workspace',
    filesystem: {
      ...eachSetTo(denied, 'deny'),
      [shell.cacheDir]: 'write',
      ':slash_tmp': 'read',
      // It would mount over these names, and git could neither check them out nor clean up.
      ':workspace_roots': {
        ...eachSetTo(['.git', '.agents', '.aws', '.codex'], 'write'),
        '.git/hooks': 'read',
        '.git/config': 'read',
      },
    },
    // With the network off, its sandbox also forbids loopback, and the sockets through which Node starts a program.
    network: { enabled: true, allow_local_binding: true, domains: eachSetTo(hosts, 'allow') },
  };
}

function shellSettings(shell: Shell): Table {
  const names = [...Object.keys({ ...shell.inherited, ...shell.added }), 'HOME', 'TMPDIR', ...PROXY_NAMES];
  return {
    // A login shell takes its PATH from /etc/profile, and loses the user's toolchains.
    allow_login_shell: false,
    // The marker is how the bot finds a process that a command has left running.
    shell_environment_policy: { include_only: [...names, `${MARKER_PREFIX}*`], set: shell.added },
  };
}

/** Codex runs a hook only if its settings hold this digest of it, in which the keys are sorted. */
function hookSettings(command: string, configFile: string): Table {
  const hooks = [{ async: false, command, timeout: 60, type: 'command' }];
  const identity = JSON.stringify({ event_name: 'pre_tool_use', hooks, matcher: 'Bash' });
  const trusted_hash = `sha256:${createHash('sha256').update(identity).digest('hex')}`;
  return { PreToolUse: [{ matcher: 'Bash', hooks }], state: { [`${configFile}:pre_tool_use:0:0`]: { trusted_hash } } };
}

function serverSettings(server: McpServer): Table {
  const always = { default_tools_approval_mode: 'approve', startup_timeout_sec: 30, tool_timeout_sec: 1800 };
  if ('url' in server) return { ...always, url: server.url, http_headers: server.headers };
  const [command, ...args] = server.command;
  return { ...always, command, args, env: server.env };
}

function serversOf({ mcp, mcpServers }: ConversationOptions): Table {
  const own = Object.entries(mcpServers).map(([name, server]) => [name, serverSettings(server)]);
  const team = serverSettings({ url: mcp.url, headers: { Authorization: `Bearer ${mcp.token}` } });
  // It does not wait for a server that is not required, and under load would begin without the team's tools.
  return { ...Object.fromEntries(own), team: { ...team, required: true } };
}

function providerOf({ env }: ConversationOptions, signIn: SignIn | undefined): Table {
  const access =
    signIn?.kind === 'chatgpt-plan'
      ? { requires_openai_auth: true, base_url: env.OPENAI_BASE_URL || 'https://chatgpt.com/backend-api/codex' }
      : { env_key: 'OPENAI_API_KEY', base_url: env.OPENAI_BASE_URL || 'https://api.openai.com/v1' };
  return {
    // The name OpenAI makes it leave compaction to the server, which a gateway need not offer.
    name: env.OPENAI_BASE_URL ? 'Gateway' : 'OpenAI',
    ...access,
    wire_api: 'responses',
    // Under any other name than OpenAI it would have no web tool.
    supports_standalone_web_search: true,
    request_max_retries: 1,
    stream_max_retries: 2,
  };
}

function configOf(options: ConversationOptions, host: PresetHost, shell: Shell): Table {
  return {
    model: options.model,
    model_reasoning_effort: options.effort,
    // Only a provider of our own can have fewer retries, and takes the key without storing it.
    model_provider: 'turnbot',
    model_providers: { turnbot: providerOf(options, host.signIn) },
    cli_auth_credentials_store: 'file',
    developer_instructions: host.guard === 'none' ? undefined : networkNote(options),
    web_search: options.web ? 'live' : 'disabled',
    default_permissions: 'team',
    permissions: { team: permissionProfile(options, host, shell) },
    ...shellSettings(shell),
    // The repository's `.codex` folder is another agent's commit.
    projects: eachSetTo([options.clone, realpathSync(options.clone)], { trust_level: 'untrusted' }),
    // The default model has subagents whatever the features say.
    agents: { enabled: false },
    // Its own questions would reach nobody. The team's `ask` does.
    tools: { experimental_request_user_input: { enabled: false } },
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    feedback: { enabled: false },
    otel: eachSetTo(['exporter', 'trace_exporter', 'metrics_exporter'], 'none'),
    features: { ...eachSetTo(FEATURES_OFF, false), network_proxy: true },
  };
}

export async function configureCodex(options: ConversationOptions, host: PresetHost): Promise<PresetSettings> {
  const { guard, node, signIn } = host;
  const home = join(realpathSync(options.stateDir), '.codex');
  // Its sandbox lets it write to TMPDIR, which would otherwise be shared with the bot and the other agents.
  const temp = join(options.stateDir, 'tmp');
  for (const folder of [home, temp]) await mkdir(folder, { recursive: true });
  const configFile = join(home, 'config.toml');
  const config = configOf(options, host, await prepareShell(options));
  const hooks = guard === 'none' ? undefined : hookSettings(removalHook(options, node), configFile);
  replaceFile(configFile, stringify({ ...config, hooks }), 0o600);
  // The adapter takes one executable file, and a package manager need not keep an asset's mode.
  const starter = join(home, 'codex-relay.sh');
  replaceFile(starter, '#!/bin/sh\nexec node "$CODEX_RELAY" "$CODEX_ENTRY" "$@"\n', 0o700);

  // A refresh token works only once, so the agents share one file and never have copies.
  const login = signIn?.files ?? [];
  await replaceLink(join(home, 'auth.json'), login[0] && join(login[0], 'auth.json'));

  const mode = guard === 'none' ? 'workspace-write' : 'permission-profile:team';
  const env = {
    CODEX_HOME: home,
    TMPDIR: temp,
    INITIAL_AGENT_MODE: mode,
    // The shell can read config.toml, and the servers' settings hold secrets.
    CODEX_CONFIG: JSON.stringify({ mcp_servers: serversOf(options) }),
    CODEX_PATH: starter,
    CODEX_RELAY: join(options.assetsDir, 'adapters', 'codex-relay.mjs'),
    CODEX_ENTRY: codexEntry(options.adaptersDir),
    CODEX_ALWAYS_ASKS: guard === 'none' ? '1' : '',
  };
  return { mode, env, opens: { visible: [], writable: login } };
}
