import { join } from 'node:path';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import * as z from 'zod';
import { SECOND_MS } from '../../rules/units.ts';
import { type Connection, connect, within } from './connection.ts';
import type { Conversation, ConversationOptions, McpServer, PromptEnd } from './conversation.ts';
import { configureGemini, GEMINI_NAME, looksLikeGemini, withoutRepositorySettings } from './gemini.ts';
import type { Launch } from './launch.ts';
import { LiveConversation, type Session } from './live-conversation.ts';
import { endOfError, textOfError, withSignedOutNote } from './prompt-end.ts';
import { chooseModelAndEffort, type Opened } from './session-choices.ts';
import { SessionNotes } from './session-notes.ts';

const START_LIMIT_MS = 45 * SECOND_MS;
const steeringOffer = z.object({ steering: z.object({ supported: z.literal(true) }) });

/** Thrown to start again, with its settings, a Gemini whose command did not give it away. */
class UnconfiguredGemini extends Error {}

function pairs(values: Record<string, string>): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}

/** The protocol obliges a program to speak MCP over stdio only, so one without HTTP gets a bridge to the team. */
function teamServer({ mcp, assetsDir }: ConversationOptions, hasHttp: boolean): McpServer {
  if (hasHttp) return { url: mcp.url, headers: { Authorization: `Bearer ${mcp.token}` } };
  const bridge = join(assetsDir, 'adapters', 'mcp-bridge.mjs');
  return { command: [process.execPath, bridge, mcp.url], env: { TEAM_TOKEN: mcp.token } };
}

function serversOf(options: ConversationOptions, offers: acp.AgentCapabilities): acp.McpServer[] {
  // Codex can approve a server's tools in advance only if its own configuration names the server.
  if (options.program.kind === 'codex') return [];
  const hasHttp = Boolean(offers.mcpCapabilities?.http);
  const servers = { ...options.mcpServers, team: teamServer(options, hasHttp) };
  return Object.entries(servers).map(([name, server]) => {
    if ('command' in server) {
      const [command = '', ...args] = server.command;
      return { name, command, args, env: pairs(server.env) };
    }
    if (hasHttp) return { type: 'http', name, url: server.url, headers: pairs(server.headers) };
    const fix = `Give the MCP server "${name}" a command in place of its url in config.yaml, or remove it there.`;
    throw new Error(`The program cannot reach an MCP server over HTTP. ${fix}`);
  });
}

function resumeMethod(offers: acp.AgentCapabilities): 'session/resume' | 'session/load' | undefined {
  if (offers.sessionCapabilities?.resume) return 'session/resume';
  return offers.loadSession ? 'session/load' : undefined;
}

/** A missing login or a limit passes. It says nothing about the session, which must not be given up for it. */
function obstacleOf(error: unknown): PromptEnd | undefined {
  const end = endOfError(error);
  return end.kind === 'signed-out' || end.kind === 'limited' ? end : undefined;
}

async function resumeSession(
  connection: Connection,
  offers: acp.AgentCapabilities,
  request: acp.LoadSessionRequest,
): Promise<Opened | undefined> {
  const method = resumeMethod(offers);
  if (!method) return undefined;
  try {
    const response = await connection.agent.request(method, request);
    return { ...response, sessionId: request.sessionId };
  } catch (error) {
    if (!connection.isAlive() || obstacleOf(error)) throw error;
    return undefined;
  }
}

async function openSession(
  connection: Connection,
  launch: Launch,
  options: ConversationOptions,
  hasGeminiSettings: boolean,
): Promise<Session> {
  const { agent } = connection;
  const { program, resume, systemPrompt } = options;
  const hello = await agent.request('initialize', { protocolVersion: 1, clientCapabilities: {} });
  if (hello.protocolVersion !== 1) {
    throw new Error(`The program speaks version ${hello.protocolVersion} of the Agent Client Protocol, not 1.`);
  }
  const isGemini = hello.agentInfo?.name === GEMINI_NAME;
  if (isGemini && !hasGeminiSettings) throw new UnconfiguredGemini();
  options.onActivity(undefined);

  const offers = hello.agentCapabilities ?? {};
  const request: acp.NewSessionRequest = {
    cwd: options.clone,
    mcpServers: serversOf(options, offers),
    _meta: launch.sessionMeta,
  };
  // Claude's travels in `_meta`, the only form that also applies to a resumed session. Gemini's is in a file.
  const isAlwaysInstructed = program.kind === 'claude' || isGemini || systemPrompt === '';
  if (!isAlwaysInstructed && offers.sessionCapabilities?.systemPrompt) {
    request.systemPrompt = { mode: 'append', content: [{ type: 'text', text: systemPrompt }] };
  }

  const resumed = resume ? await resumeSession(connection, offers, { ...request, sessionId: resume }) : undefined;
  const opened = resumed ?? (await agent.request('session/new', request));
  const { sessionId } = opened;
  if (launch.mode) {
    await agent.request('session/set_config_option', { sessionId, configId: 'mode', value: launch.mode });
  }
  if (program.kind === 'other') await chooseModelAndEffort(agent, opened, options);

  const notes = await SessionNotes.read(options.stateDir, sessionId);
  if (isAlwaysInstructed || (!resumed && request.systemPrompt)) await notes.update({ systemPrompt });
  return {
    id: sessionId,
    isResumed: resumed !== undefined,
    canResume: resumeMethod(offers) !== undefined,
    canSteer: steeringOffer.safeParse(hello._meta).success,
    canClose: Boolean(offers.sessionCapabilities?.close),
    notes,
    signedOutNote: launch.signedOutNote,
  };
}

/** Stands for a program that opens no session for now, so that callers meet the obstacle in one place. */
function obstructed(obstacle: PromptEnd, resume: string | undefined): Conversation {
  return {
    id: resume ?? '',
    isResumed: Boolean(resume),
    canResume: true,
    isAlive: () => false,
    prompt: () => Promise.resolve(obstacle),
    steer: () => Promise.resolve(false),
    cancel: () => Promise.resolve(),
    close: () => Promise.resolve(),
  };
}

async function start(launch: Launch, options: ConversationOptions, hasGeminiSettings: boolean): Promise<Conversation> {
  const connection = connect(launch, options.clone, options.registry);
  try {
    const session = await within(START_LIMIT_MS, openSession(connection, launch, options, hasGeminiSettings));
    if (!session) throw new Error(`The program did not open a session within ${START_LIMIT_MS / SECOND_MS} seconds.`);
    return new LiveConversation(connection, session, options);
  } catch (error) {
    const hasDied = !connection.isAlive();
    const reason = hasDied ? await connection.obituary() : textOfError(error);
    await connection.end();
    if (error instanceof UnconfiguredGemini) return startGemini(launch, options);
    const obstacle = hasDied ? undefined : obstacleOf(error);
    if (obstacle) return obstructed(withSignedOutNote(obstacle, launch.signedOutNote), options.resume);
    // A damaged session file can bring the program down, every time.
    if (hasDied && options.resume) return start(launch, { ...options, resume: undefined }, hasGeminiSettings);
    const name = options.program.kind === 'other' ? launch.command[0] : options.program.kind;
    throw new Error(`Could not start ${name}. ${reason}`, { cause: error });
  }
}

async function startGemini(launch: Launch, options: ConversationOptions): Promise<Conversation> {
  const configured = await configureGemini(launch, options);
  return withoutRepositorySettings(options, () => start(configured, options, true));
}

export function startConversation(launch: Launch, options: ConversationOptions): Promise<Conversation> {
  return looksLikeGemini(options) ? startGemini(launch, options) : start(launch, options, false);
}
