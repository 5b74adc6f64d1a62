import { join } from 'node:path';
import { ignorePlaceholders, removePlaceholders } from '../../process/claude-placeholders.ts';
import { realPaths } from '../../process/confinement.ts';
import { shellWord } from '../../process/shell-word.ts';
import { isOnPath } from '../../process/startable.ts';
import { replaceFile } from '../../record/git-dir.ts';
import type { ConversationOptions } from './conversation.ts';
import type { PresetHost, PresetSettings } from './launch.ts';
import { networkNote, PROXY_NAMES, prepareShell, removalHook, replaceLink, type Shell } from './shell.ts';
import { awsDir, type SignIn } from './sign-in.ts';

type Settings = Record<string, unknown>;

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
  // A command in the background would end the prompt, and later start the model with nobody listening.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  BASH_DEFAULT_TIMEOUT_MS: '900000',
  BASH_MAX_TIMEOUT_MS: '3600000',
};

const SHELL_NAME = /^[A-Za-z_]\w*$/;
const WEB_TOOLS = ['WebSearch', 'WebFetch'];
/** These would call the model with nobody prompting, or take the session out of its mode or its clone. */
const UNWANTED_TOOLS = [
  'CronCreate',
  'ScheduleWakeup',
  'RemoteTrigger',
  'Monitor',
  'Workflow',
  'EnterPlanMode',
  'EnterWorktree',
];

/** Claude Code cannot be given a list of the variables to keep, only of those to remove. */
function withheldNames({ env }: ConversationOptions, shell: Shell): string[] {
  return Object.keys(env).filter((name) => !(name in shell.inherited) && !PROXY_NAMES.includes(name));
}

/** It is read before every command, inside the sandbox or not. */
function shellPreamble(options: ConversationOptions, shell: Shell): string {
  const removals = withheldNames(options, shell).filter((name) => SHELL_NAME.test(name));
  const exports = Object.entries(shell.added).map(([name, value]) => `export ${name}=${shellWord(value)}`);
  return [...removals.map((name) => `unset ${name}`), ...exports, ''].join('\n');
}

function sandboxSettings(options: ConversationOptions, { reach, guard, signIn }: PresetHost, shell: Shell): Settings {
  const { hidden, visible, writable } = guard === 'own' ? reach : { hidden: [], visible: [], writable: [] };
  const reading = { denyRead: [...hidden, ...realPaths(signIn?.files)], allowRead: [...visible, ...writable] };
  return {
    enabled: true,
    failIfUnavailable: true,
    autoAllowBashIfSandboxed: true,
    // It may ask to leave the sandbox for one command.
    allowUnsandboxedCommands: true,
    network: { allowedDomains: options.hosts, strictAllowlist: true, allowLocalBinding: true },
    filesystem: { ...reading, allowWrite: [shell.cacheDir] },
    // What the preamble removes would still be in the environment of the shell's parents.
    credentials: { envVars: withheldNames(options, shell).map((name) => ({ name, mode: 'deny' })) },
  };
}

/** Its Read tool runs outside its own sandbox. It may read, unasked, what that would let the shell read. */
function readingRules({ reach, guard }: PresetHost): { allow: string[]; ask: string[] } {
  // The host's sandbox has hidden everything but the program's own environment.
  if (guard === 'nested') return { allow: ['Read'], ask: ['Read(//proc/**)', 'Read(//dev/**)'] };
  const open = guard === 'own' ? [...reach.visible, ...reach.writable] : [];
  return { allow: open.map((folder) => `Read(/${folder}/**)`), ask: [] };
}

function permissionRules(options: ConversationOptions, host: PresetHost, isShellSandboxed: boolean): Settings {
  const reading = readingRules(host);
  const servers = ['team', ...Object.keys(options.mcpServers)].map((name) => `mcp__${name}`);
  const allow = [...servers, ...reading.allow];
  const ask = [...reading.ask];
  // Without a rule it runs commands that it takes for read-only, and fetches from sites that it knows, unasked.
  (options.web ? allow : ask).push(...WEB_TOOLS);
  // Without a rule it asks about every sandboxed command that it cannot parse, such as a loop.
  if (isShellSandboxed) allow.push('Bash');
  ask.push(isShellSandboxed ? 'Bash(dangerouslyDisableSandbox:true)' : 'Bash');
  const deny = realPaths(host.signIn?.files).flatMap((path) => [`Read(/${path})`, `Read(/${path}/**)`]);
  return { allow, ask, deny };
}

/** A cloud's SDK looks for its credentials in the home folder, and the agent has one of its own. */
async function cloudAccess(
  { env, stateDir }: ConversationOptions,
  signIn: SignIn | undefined,
): Promise<Pick<PresetSettings, 'env' | 'opens'>> {
  const files = signIn?.files ?? [];
  const aws = files.find((path) => path === awsDir(env));
  await replaceLink(join(stateDir, '.aws'), aws);
  // The SDK saves the tokens that it has refreshed.
  const writable = aws ? [join(aws, 'sso', 'cache'), join(aws, 'login', 'cache')] : [];
  const [google] = signIn?.kind === 'vertex' ? realPaths(files) : [];
  return { env: google ? { GOOGLE_APPLICATION_CREDENTIALS: google } : {}, opens: { visible: files, writable } };
}

export async function configureClaude(options: ConversationOptions, host: PresetHost): Promise<PresetSettings> {
  const { guard, node, signIn } = host;
  const { env, model, effort, systemPrompt } = options;
  const isLinux = process.platform === 'linux';
  const isShellSandboxed = guard !== 'none' && (!isLinux || isOnPath('socat', env));
  await removePlaceholders(options.clone);
  if (isShellSandboxed && isLinux) await ignorePlaceholders(options.clone);
  const shell = await prepareShell(options);
  const preamble = join(options.stateDir, 'shell-env.sh');
  replaceFile(preamble, shellPreamble(options, shell), 0o600);

  const permissions = permissionRules(options, host, isShellSandboxed);
  const hooks = {
    PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: removalHook(options, node) }] }],
  };
  const append = isShellSandboxed ? `${systemPrompt}\n\n${networkNote(options)}` : systemPrompt;
  const claudeOptions = {
    appendSubagentSystemPrompt: `You help the agent that is described below, and keep to its rules.\n\n${append}`,
    // The repository's hooks, MCP servers, skills and settings are another agent's commits.
    settingSources: [],
    strictMcpConfig: true,
    allowDangerouslySkipPermissions: false,
    disallowedTools: UNWANTED_TOOLS,
    settings: { idleCompaction: false, permissions, ...(isShellSandboxed && { hooks }) },
    sandbox: isShellSandboxed ? sandboxSettings(options, host, shell) : { enabled: false },
  };
  const defaults = Object.entries(DEFAULT_ENV).filter(([name]) => !(name in env));
  const cloud = await cloudAccess(options, signIn);
  return {
    mode: 'acceptEdits',
    opens: cloud.opens,
    afterEnd: () => removePlaceholders(options.clone),
    env: {
      ...Object.fromEntries(defaults),
      ...cloud.env,
      CLAUDE_CODE_ENABLE_APPEND_SUBAGENT_PROMPT: '1',
      CLAUDE_ENV_FILE: preamble,
      ...(model && { ANTHROPIC_MODEL: model }),
      ...(effort && { CLAUDE_CODE_EFFORT_LEVEL: effort }),
    },
    sessionMeta: { systemPrompt: { append, snapshot: false }, claudeCode: { options: claudeOptions } },
  };
}
