import { constants, existsSync } from 'node:fs';
import { mkdir, open, realpath } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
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

/** Its Linux sandbox mounts over these names in the clone, which makes `git add -A` fail unless git ignores them. */
const PLACEHOLDERS =
  '.bash_profile .bashrc .claude/ .gitconfig .gitmodules .idea .mcp.json .profile .ripgreprc .vscode .zprofile .zshrc';

async function ignorePlaceholders(clone: string): Promise<void> {
  const info = join(await realpath(clone), '.git', 'info');
  await mkdir(info, { recursive: true });
  if ((await realpath(info)) !== info) throw new Error(`${info} is a link. Delete the clone to have it made anew.`);
  const { O_RDWR, O_CREAT, O_APPEND, O_NOFOLLOW } = constants;
  const exclude = await open(join(info, 'exclude'), O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW);
  try {
    const lines = PLACEHOLDERS.split(' ').map((name) => `/${name}\n`);
    if (!(await exclude.readFile('utf8')).includes(lines.join(''))) await exclude.write(`\n${lines.join('')}`);
  } finally {
    await exclude.close();
  }
}

function hasSocat(env: Record<string, string>): boolean {
  return (env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, 'socat')));
}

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
  const isShellSandboxed = guard !== 'none' && (!isLinux || hasSocat(env));
  if (isShellSandboxed && isLinux) await ignorePlaceholders(options.clone);

  // Without a rule it runs commands that it takes for read-only, and fetches from sites that it knows, unasked.
  const ask = [...(isShellSandboxed ? [] : ['Bash']), ...(web ? [] : WEB_TOOLS)];
  const claudeOptions = {
    // The repository's hooks, MCP servers, skills and settings are another agent's commits.
    settingSources: [],
    strictMcpConfig: true,
    allowDangerouslySkipPermissions: false,
    allowedTools: ['mcp__team', ...(web ? WEB_TOOLS : [])],
    disallowedTools: UNWANTED_TOOLS,
    settings: { idleCompaction: false, permissions: { ask } },
    sandbox: isShellSandboxed ? sandboxSettings(options, reach) : { enabled: false },
  };
  const defaults = Object.entries(DEFAULT_ENV).filter(([name]) => !(name in env));
  return {
    mode: 'acceptEdits',
    env: { ...Object.fromEntries(defaults), ...(model && { ANTHROPIC_MODEL: model }) },
    sessionMeta: { systemPrompt: { append: systemPrompt, snapshot: false }, claudeCode: { options: claudeOptions } },
  };
}
