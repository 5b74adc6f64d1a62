import { resolve } from 'node:path';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import * as z from 'zod';
import { shellWord } from '../../process/shell-word.ts';
import type { ConversationOptions } from './conversation.ts';
import { isHidden, isWorkFile, shownPath } from './places.ts';

export type Verdict = { kind: 'allow' } | { kind: 'deny' } | { kind: 'ask'; action: string };

const FILE_VERBS: Partial<Record<acp.ToolKind, string>> = {
  read: 'Read',
  search: 'Search',
  edit: 'Edit',
  delete: 'Delete',
  move: 'Move',
};
const TEAM_TOOL = /^(mcp__team__\w+|mcp_team_\w+|\w+ \(team MCP Server\))$/;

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

function pathsOf(call: acp.ToolCallUpdate): string[] {
  const located = (call.locations ?? []).map(({ path }) => path);
  const changed = (call.content ?? []).flatMap((part) => (part.type === 'diff' ? [part.path] : []));
  return [...new Set([...located, ...changed])];
}

function isTeamTool(call: acp.ToolCallUpdate, request: acp.RequestPermissionRequest): boolean {
  if (request._meta?.is_mcp_tool_approval) return inputSchema.parse(call.rawInput).server === 'team';
  // The title of a shell command or an edit is the model's own text.
  const title = (call.kind ?? 'other') === 'other' ? call.title : undefined;
  return TEAM_TOOL.test(call.name ?? '') || TEAM_TOOL.test(title ?? '');
}

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : shellWord(word);
}

/** Never shortened, and never from a description alone: an owner may allow this very string for good. */
function actionOf(call: acp.ToolCallUpdate, clone: string): string {
  const { command, cwd, url, host } = inputSchema.parse(call.rawInput);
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

export function judge(
  call: acp.ToolCallUpdate,
  request: acp.RequestPermissionRequest,
  options: ConversationOptions,
): Verdict {
  if (isTeamTool(call, request)) return { kind: 'allow' };
  const paths = pathsOf(call);
  if (paths.some((path) => isHidden(path, options))) return { kind: 'deny' };
  // Claude is configured not to ask for what is allowed. It does ask to edit files that would run code, such as hooks.
  if (options.program.kind !== 'claude' && call.kind) {
    const isOnFiles = call.kind in FILE_VERBS && paths.length > 0;
    if (isOnFiles && paths.every((path) => isWorkFile(path, options.clone))) return { kind: 'allow' };
    if (call.kind === 'fetch' && options.web) return { kind: 'allow' };
  }
  return { kind: 'ask', action: actionOf(call, options.clone) };
}

/** Never picks `allow_always`: the program would stop asking, and for more than the owner saw. */
export function answer(offered: acp.PermissionOption[], isAllowed: boolean): acp.RequestPermissionResponse {
  const option = offered.find(({ kind }) => kind === (isAllowed ? 'allow_once' : 'reject_once'));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}
