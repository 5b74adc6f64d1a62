import { resolve } from 'node:path';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import * as z from 'zod';
import { shellWord } from '../../process/shell-word.ts';
import { EXACT_MARK, scopesOf } from '../../rules/permission-scope.ts';
import type { ConversationOptions } from './conversation.ts';
import { holdsHome, isCertain, isHidden, isWorkFile, shownPath } from './places.ts';

export type Verdict = { kind: 'allow' } | { kind: 'deny' } | { kind: 'ask'; action: string };

const FILE_VERBS: Partial<Record<acp.ToolKind, string>> = {
  read: 'Read',
  search: 'Search',
  edit: 'Edit',
  delete: 'Delete',
  move: 'Move',
};
/** The ways in which programs name a tool of an MCP server. A name that can be split in two ways is never matched. */
const SERVER_IN_NAME = [
  /^mcp__((?:(?!__).)+)__(?!.*__)[\w.-]+$/,
  /^mcp_([^_]+)_[a-z]+$/,
  /^[\w.-]+ \((.+) MCP Server\)$/,
];
const GEMINI_FETCH = /^Fetching content from: (\S+)$/;
const GEMINI_FOLDER = /^\[in (.*?)\](?: \(| \[background\]$|$)/s;

const text = z.string().optional().catch(undefined);
const inputSchema = z
  .object({
    command: z
      .union([z.string(), z.array(z.string())])
      .optional()
      .catch(undefined),
    cwd: text,
    url: text,
    host: text,
    server: text,
  })
  .catch({});
const geminiMeta = z.object({ 'gemini-cli': z.object({ mcp: z.object({ server_name: z.string() }) }) });

function pathsOf(call: acp.ToolCallUpdate): string[] {
  const located = (call.locations ?? []).map(({ path }) => path);
  const changed = (call.content ?? []).flatMap((part) => (part.type === 'diff' ? [part.path] : []));
  return [...new Set([...located, ...changed])];
}

/** The MCP server whose tool this is, by the program's own word. */
function serverOf(call: acp.ToolCallUpdate, request: acp.RequestPermissionRequest): string | undefined {
  if (request._meta?.is_mcp_tool_approval) return inputSchema.parse(call.rawInput).server;
  const named = geminiMeta.safeParse(request.toolCall._meta).data?.['gemini-cli'].mcp.server_name;
  if (named !== undefined) return named;
  // The title of a shell command or an edit is the model's own text.
  const name = call.name ?? ((call.kind ?? 'other') === 'other' ? call.title : undefined);
  return SERVER_IN_NAME.map((form) => form.exec(name ?? '')?.[1]).find(Boolean);
}

/** Whether the tool is of the team's server or of one of the user's own. */
function isGivenTool(
  call: acp.ToolCallUpdate,
  request: acp.RequestPermissionRequest,
  options: ConversationOptions,
): boolean {
  // Claude is configured to load no other server, and respells the names of those that it is given.
  if (options.program.kind === 'claude' && call.name?.startsWith('mcp__')) return true;
  const server = serverOf(call, request);
  return server !== undefined && (server === 'team' || Object.hasOwn(options.mcpServers, server));
}

/** Gemini sends no input. Its title is the whole command or has the URL, and a note names the command's folder. */
function inputOf(call: acp.ToolCallUpdate, request: acp.RequestPermissionRequest): z.infer<typeof inputSchema> {
  if (call.rawInput !== undefined) return inputSchema.parse(call.rawInput);
  const [part] = request.toolCall.content ?? [];
  const remark = part?.type === 'content' && part.content.type === 'text' ? part.content.text : '';
  const cwd = GEMINI_FOLDER.exec(remark)?.[1];
  const title = call.title ?? '';
  return { command: cwd === undefined ? undefined : title, cwd, url: GEMINI_FETCH.exec(title)?.[1] };
}

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : shellWord(word);
}

/** Never shortened, and never from a description alone: an owner may allow this very string for good. */
function actionOf(call: acp.ToolCallUpdate, request: acp.RequestPermissionRequest, clone: string): string {
  const { command, cwd, url, host } = inputOf(call, request);
  if (command && call.kind === 'execute') {
    const line = typeof command === 'string' ? command : command.map(quoted).join(' ');
    return cwd && resolve(clone, cwd) !== clone ? `Run in ${quoted(cwd)}: ${line}` : `Run: ${line}`;
  }
  const verb = call.kind && FILE_VERBS[call.kind];
  const targets = pathsOf(call).map((path) => quoted(shownPath(path, clone)));
  if (verb && targets.length > 0) return `${verb}: ${targets.sort().join(' ')}`;
  if (url && call.kind === 'fetch') return `Fetch: ${url}`;
  if (host && call.name === 'SandboxNetworkAccess') return `Connect to: ${host}`;
  const input = call.rawInput === undefined ? [] : [JSON.stringify(call.rawInput)];
  const tool = call.name ?? call.title ?? 'an unnamed tool';
  return [call.kind === 'execute' ? 'Run:' : 'Use:', tool, ...targets, ...input].join(' ');
}

/** Whether "Always" would cover a home, or a folder that the paths may not really lead into. */
function mustStayExact(action: string, paths: string[], options: ConversationOptions): boolean {
  const folders = scopesOf(action).filter(({ kind }) => kind !== 'host');
  if (folders.length === 0) return false;
  return (
    folders.some(({ place }) => holdsHome(place, options)) || !paths.every((path) => isCertain(path, options.clone))
  );
}

export function judge(
  call: acp.ToolCallUpdate,
  request: acp.RequestPermissionRequest,
  options: ConversationOptions,
): Verdict {
  if (isGivenTool(call, request, options)) return { kind: 'allow' };
  const paths = pathsOf(call);
  if (paths.some((path) => isHidden(path, options))) return { kind: 'deny' };
  // Claude is configured not to ask for what is allowed. It does ask to edit files that would run code, such as hooks.
  if (options.program.kind !== 'claude' && call.kind) {
    const isOnFiles = call.kind in FILE_VERBS && paths.length > 0;
    if (isOnFiles && paths.every((path) => isWorkFile(path, options.clone))) return { kind: 'allow' };
    if (call.kind === 'fetch' && options.web) return { kind: 'allow' };
  }
  const action = actionOf(call, request, options.clone);
  return { kind: 'ask', action: mustStayExact(action, paths, options) ? `${action}${EXACT_MARK}` : action };
}

/** Never picks `allow_always`: the program would stop asking, and for more than the owner saw. */
export function answer(offered: acp.PermissionOption[], isAllowed: boolean): acp.RequestPermissionResponse {
  const option = offered.find(({ kind }) => kind === (isAllowed ? 'allow_once' : 'reject_once'));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}
