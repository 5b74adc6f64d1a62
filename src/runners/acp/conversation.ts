import type { Confinement } from '../../process/confinement.ts';
import { openUsageFeed, type UsageFeed } from './claude-usage.ts';
import { prepareLaunch } from './launch.ts';
import type { UsageListener } from './usage-meter.ts';

export type Program = { kind: 'claude' } | { kind: 'codex' } | { kind: 'other'; command: string[] };

/** One of the user's own MCP servers. */
export type McpServer =
  { command: string[]; env: Record<string, string> } | { url: string; headers: Record<string, string> };

export interface ConversationOptions {
  program: Program;
  /** The agent's own clone. Its git objects use an alternate folder that `confinement.visible` lists. */
  clone: string;
  /** This agent's private lasting folder, outside the clone: its HOME and its session files. */
  stateDir: string;
  /** Where presets are installed on first use, shared by all agents. */
  adaptersDir: string;
  /** The package's `assets/` folder. */
  assetsDir: string;
  /** For logins that all agents of this host share. No runner can see it, unless its launch opens a part. */
  secretsDir: string;
  registry: string;
  /** Must already be free of the bot's secrets. */
  env: Record<string, string>;
  /** The clone, `stateDir` and `adaptersDir` need not be listed. */
  confinement: Confinement;
  model?: string;
  effort?: string;
  /** Whether it may search and fetch the web without asking. */
  web: boolean;
  /** The hosts that its shell may reach. */
  hosts: string[];
  /** The team's tools, served over HTTP with a bearer token. The agent knows the server as `team`. */
  mcp: { url: string; token: string };
  /** Further servers, by name. Their tools run without asking. */
  mcpServers: Record<string, McpServer>;
  /** The role and the repository's guidance. It belongs in every request to the model, and may differ on a resume. */
  systemPrompt: string;
  resume?: string;
  /** Any sign of life. `doing` is the title of a step that has just begun, or the progress of an install. */
  onActivity(doing: string | undefined): void;
  onUsage: UsageListener;
  usageFeed?: UsageFeed;
  /** A message after which the agent went on. Its last one comes with the end of the prompt. */
  onMessage?(text: string): void;
  /** `action` is the same string for the same command or path. `signal` aborts once no answer is wanted. */
  onPermission(action: string, signal: AbortSignal): Promise<boolean>;
}

/** `resetsAt` is in milliseconds since the epoch. */
export type PromptEnd =
  | { kind: 'ended'; said: string }
  | { kind: 'cancelled' }
  | { kind: 'limited'; resetsAt?: number }
  /** `isUnpaid` if the login works, but its account has no credit. */
  | { kind: 'signed-out'; reason: string; isUnpaid?: true }
  | { kind: 'overflowed' }
  | { kind: 'failed'; reason: string };

export interface Conversation {
  id: string;
  isResumed: boolean;
  /** False for a program that begins afresh with every process. */
  canResume: boolean;
  isAlive(): boolean;
  /** One at a time. Never rejects. */
  prompt(text: string): Promise<PromptEnd>;
  /** Adds a message to the running prompt. After `false`, the caller must deliver it another way. */
  steer(text: string): Promise<boolean>;
  /** Resolves once the running prompt has ended. A program that ignores the request is ended itself. */
  cancel(): Promise<void>;
  close(): Promise<void>;
}

/** The team's tools and the usage feed are on this machine, where a proxy cannot reach them. */
function withDirectLoopback(env: Record<string, string>): Record<string, string> {
  if (!Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) return env;
  const direct = [env.no_proxy ?? env.NO_PROXY ?? [], '127.0.0.1'].flat().join(',');
  return { ...env, NO_PROXY: direct, no_proxy: direct };
}

/**
 * Starts the program and opens its session: `resume` if that is possible, else a fresh one.
 * Throws, in words meant for an owner, if the program cannot be installed or started.
 */
export async function openConversation(given: ConversationOptions): Promise<Conversation> {
  const usageFeed = given.program.kind === 'claude' ? await openUsageFeed() : undefined;
  const options = { ...given, usageFeed, env: { ...withDirectLoopback(given.env), ...usageFeed?.env } };
  let conversation: Conversation | undefined;
  try {
    // The protocol's SDK is slow to load, and a team of scripts or external agents never needs it.
    const [launch, { startConversation }] = await Promise.all([prepareLaunch(options), import('./start.ts')]);
    conversation = await startConversation(launch, options);
    return conversation;
  } finally {
    if (!conversation?.isAlive()) usageFeed?.close();
  }
}
