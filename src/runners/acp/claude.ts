import { ignorePlaceholders, removePlaceholders } from '../../process/claude-placeholders.ts';
import { isOnPath } from '../../process/startable.ts';
import type { ConversationOptions } from './conversation.ts';
import type { Guard, PresetSettings, Reach } from './launch.ts';

/** The host's environment may override each of these. */
const DEFAULT_ENV = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
  DISABLE_TELEMETRY: '1',
  DISABLE_ERROR_REPORTING: '1',
  DISABLE_AUTOUPDATER: '1',
  DISABLE_GROWTHBOOK: '1',
  ENABLE_CLAUDEAI_MCP_SERVERS: 'false',
  // Left alone, it retries a wrong key in silence for three minutes.
  CLAUDE_CODE_MAX_RETRIES: '2',
  // `done` runs the team's gates, which may well take longer than the default minute.
  MCP_TOOL_TIMEOUT: '1800000',
  CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: '1800000',
};

const WEB_TOOLS = ['WebSearch', 'WebFetch'];
/** These would call the model with nobody prompting, or take the session out of its mode or its clone. */
const UNWANTED_TOOLS = ['CronCreate', 'ScheduleWakeup', 'RemoteTrigger', 'EnterPlanMode', 'EnterWorktree'];

function sandboxSettings({ env, hosts }: ConversationOptions, reach: Reach): Record<string, unknown> {
  const keys = Object.keys(env).filter((name) => /KEY|TOKEN|SECRET|PASSWORD|CUSTOM_HEADERS/i.test(name));
  return {
    enabled: true,
    failIfUnavailable: true,
    autoAllowBashIfSandboxed: true,
    // It may ask to leave the sandbox for one command.
    allowUnsandboxedCommands: true,
    network: { allowedDomains: hosts },
    filesystem: { denyRead: reach.hidden, allowRead: [...reach.visible, ...reach.writable] },
    credentials: { envVars: keys.map((name) => ({ name, mode: 'deny' })) },
  };
}

export async function configureClaude(
  options: ConversationOptions,
  reach: Reach,
  guard: Guard,
): Promise<PresetSettings> {
  const { env, model, web, systemPrompt } = options;
  const isLinux = process.platform === 'linux';
  const isShellSandboxed = guard !== 'none' && (!isLinux || isOnPath('socat', env));
  await removePlaceholders(options.clone);
  if (isShellSandboxed && isLinux) await ignorePlaceholders(options.clone);

  const allow = ['mcp__team', ...(web ? WEB_TOOLS : [])];
  // Without a rule it runs commands that it takes for read-only, and fetches from sites that it knows, unasked.
  const ask = [...(isShellSandboxed ? [] : ['Bash']), ...(web ? [] : WEB_TOOLS)];
  const claudeOptions = {
    // The repository's hooks, MCP servers, skills and settings are another agent's commits.
    settingSources: [],
    strictMcpConfig: true,
    allowDangerouslySkipPermissions: false,
    disallowedTools: UNWANTED_TOOLS,
    settings: { idleCompaction: false, permissions: { allow, ask } },
    sandbox: isShellSandboxed ? sandboxSettings(options, reach) : { enabled: false },
  };
  const defaults = Object.entries(DEFAULT_ENV).filter(([name]) => !(name in env));
  return {
    mode: 'acceptEdits',
    afterEnd: () => removePlaceholders(options.clone),
    env: { ...Object.fromEntries(defaults), ...(model && { ANTHROPIC_MODEL: model }) },
    sessionMeta: { systemPrompt: { append: systemPrompt, snapshot: false }, claudeCode: { options: claudeOptions } },
  };
}
