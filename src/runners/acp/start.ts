import { join } from 'node:path';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import * as z from 'zod';
import { SECOND_MS } from '../../rules/units.ts';
import { type Connection, connect, within } from './connection.ts';
import type { Conversation, ConversationOptions, PromptEnd } from './conversation.ts';
import type { Launch } from './launch.ts';
import { LiveConversation, type Session } from './live-conversation.ts';
import { endOfError, textOfError } from './prompt-end.ts';
import { SessionNotes } from './session-notes.ts';

const START_LIMIT_MS = 45 * SECOND_MS;
const steeringOffer = z.object({ steering: z.object({ supported: z.literal(true) }) });

type Opened = Pick<acp.NewSessionResponse, 'sessionId' | 'configOptions'>;

/** The protocol obliges a program to speak MCP over stdio only, so one without HTTP gets a bridge to it. */
function teamServer({ mcp, assetsDir, program }: ConversationOptions, offers: acp.AgentCapabilities): acp.McpServer[] {
  // Codex can approve a server's tools in advance only if its own configuration names the server.
  if (program.kind === 'codex') return [];
  if (offers.mcpCapabilities?.http) {
    const headers = [{ name: 'Authorization', value: `Bearer ${mcp.token}` }];
    return [{ type: 'http', name: 'team', url: mcp.url, headers }];
  }
  const args = [join(assetsDir, 'adapters', 'mcp-bridge.mjs'), mcp.url];
  return [{ name: 'team', command: process.execPath, args, env: [{ name: 'TEAM_TOKEN', value: mcp.token }] }];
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
    return { sessionId: request.sessionId, configOptions: response?.configOptions };
  } catch (error) {
    if (!connection.isAlive() || obstacleOf(error)) throw error;
    return undefined;
  }
}

async function chooseModel({ agent }: Connection, { sessionId, configOptions }: Opened, model: string): Promise<void> {
  const option = configOptions?.find(({ category, id }) => category === 'model' || id === 'model');
  if (!option) throw new Error(`The program offers no choice of model. Remove "model: ${model}" from the agent.`);
  if (option.currentValue === model) return;
  await agent.request('session/set_config_option', { sessionId, configId: option.id, value: model });
}

async function openSession(connection: Connection, launch: Launch, options: ConversationOptions): Promise<Session> {
  const { agent } = connection;
  const { program, resume, systemPrompt } = options;
  const hello = await agent.request('initialize', { protocolVersion: 1, clientCapabilities: {} });
  if (hello.protocolVersion !== 1) {
    throw new Error(`The program speaks version ${hello.protocolVersion} of the Agent Client Protocol, not 1.`);
  }
  options.onActivity(undefined);

  const offers = hello.agentCapabilities ?? {};
  const request: acp.NewSessionRequest = {
    cwd: options.clone,
    mcpServers: teamServer(options, offers),
    _meta: launch.sessionMeta,
  };
  // Claude's travels in `_meta`, the only form that also applies to a resumed session.
  const isAlwaysInstructed = program.kind === 'claude' || systemPrompt === '';
  if (!isAlwaysInstructed && offers.sessionCapabilities?.systemPrompt) {
    request.systemPrompt = { mode: 'append', content: [{ type: 'text', text: systemPrompt }] };
  }

  const resumed = resume ? await resumeSession(connection, offers, { ...request, sessionId: resume }) : undefined;
  const opened = resumed ?? (await agent.request('session/new', request));
  const { sessionId } = opened;
  if (launch.mode) {
    await agent.request('session/set_config_option', { sessionId, configId: 'mode', value: launch.mode });
  }
  if (options.model && program.kind === 'other') await chooseModel(connection, opened, options.model);

  const notes = await SessionNotes.read(options.stateDir, sessionId);
  if (isAlwaysInstructed || (!resumed && request.systemPrompt)) await notes.update({ systemPrompt });
  return {
    id: sessionId,
    isResumed: resumed !== undefined,
    canResume: resumeMethod(offers) !== undefined,
    canSteer: steeringOffer.safeParse(hello._meta).success,
    canClose: Boolean(offers.sessionCapabilities?.close),
    notes,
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

export async function startConversation(launch: Launch, options: ConversationOptions): Promise<Conversation> {
  const connection = connect(launch, options.clone, options.registry);
  try {
    const session = await within(START_LIMIT_MS, openSession(connection, launch, options));
    if (!session) throw new Error(`The program did not open a session within ${START_LIMIT_MS / SECOND_MS} seconds.`);
    return new LiveConversation(connection, session, options);
  } catch (error) {
    const hasDied = !connection.isAlive();
    const reason = hasDied ? await connection.obituary() : textOfError(error);
    await connection.end();
    const obstacle = hasDied ? undefined : obstacleOf(error);
    if (obstacle) return obstructed(obstacle, options.resume);
    // A damaged session file can bring the program down, every time.
    if (hasDied && options.resume) return startConversation(launch, { ...options, resume: undefined });
    const name = options.program.kind === 'other' ? launch.command[0] : options.program.kind;
    throw new Error(`Could not start ${name}. ${reason}`, { cause: error });
  }
}
