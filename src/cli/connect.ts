import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse, stringify, TomlError } from 'smol-toml';
import * as z from 'zod';
import type { Environment } from '../host/environment.ts';
import { shellWord } from '../process/shell-word.ts';
import type { Place } from '../record/own-clone.ts';

/** A settings file of a client's, and what it must hold. */
interface Setting {
  path: string;
  edit(before: string | undefined, cli: string): string;
  /** For when the file cannot be changed. */
  byHand: string;
}

const OFFER = `## Set up this clone

Add \`--connect claude\` or \`--connect codex\` to this command to get the team's tools over MCP, and for Claude Code a hook that wakes you when it is your turn. Nothing of that is committed.`;

const WAITER_SECONDS = 7 * 24 * 60 * 60;
/** A session that has just started, or whose turn ended in an error, runs no Stop hook. */
const WAITER_EVENTS = ['SessionStart', 'Stop', 'StopFailure'];
const OUR_HOOK = /turnbot\.js' hook( --role)?$/;
/** The server's table and those below it, each up to the next table or the end of the file. */
const OUR_CODEX_TABLES = /^[ \t]*\[mcp_servers\.team[.\]].*\n?(?:(?![ \t]*\[).*\n?)*/gm;

const entriesSchema = z.looseObject({});
const namesSchema = z.array(z.string()).default([]);
const groupSchema = z.looseObject({ hooks: z.array(z.looseObject({ command: z.string().optional() })).default([]) });
const hooksSchema = z.record(z.string(), z.array(groupSchema)).default({});
const serversSchema = z.looseObject({ mcpServers: z.looseObject({ team: entriesSchema.optional() }).default({}) });
const claudeSchema = z.looseObject({
  enabledMcpjsonServers: namesSchema,
  permissions: z.looseObject({ allow: namesSchema }).prefault({}),
  hooks: hooksSchema,
});
const codexHooksSchema = z.looseObject({ hooks: hooksSchema });
const codexSchema = z.object({
  mcp_servers: z
    .object({ team: z.looseObject({ env_vars: z.array(z.unknown()).default([]) }).prefault({}) })
    .prefault({}),
});

type Hooks = z.infer<typeof hooksSchema>;
type Hook = z.infer<typeof groupSchema>['hooks'][number];

function asJson(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

function including<Item>(items: Item[], item: Item): Item[] {
  return items.includes(item) ? items : [...items, item];
}

/** With `exec` the hook's parent is the agent's program, and not a shell. */
function hookCommand(cli: string): string {
  return `exec ${shellWord(process.execPath)} ${shellWord(cli)} hook`;
}

function roleHook(cli: string): Hook {
  return { type: 'command', command: `${hookCommand(cli)} --role` };
}

/** Puts ours in place of any that were ours. A hook of the user's stays, even in the same group. */
function setHooks(hooks: Hooks, event: string, ours: Hook[]): void {
  const theirs = (hooks[event] ?? [])
    .map((group) => ({ ...group, hooks: group.hooks.filter(({ command = '' }) => !OUR_HOOK.test(command)) }))
    .filter((group) => group.hooks.length > 0);
  hooks[event] = [...theirs, { hooks: ours }];
}

function withClaudeServer(before: string | undefined, cli: string): string {
  const file = serversSchema.parse(JSON.parse(before || '{}'));
  file.mcpServers.team = { ...file.mcpServers.team, command: process.execPath, args: [cli, 'mcp'] };
  return asJson(file);
}

function withClaudeSettings(before: string | undefined, cli: string): string {
  const file = claudeSchema.parse(JSON.parse(before || '{}'));
  const waiter: Hook = { type: 'command', command: hookCommand(cli), asyncRewake: true, timeout: WAITER_SECONDS };
  for (const event of WAITER_EVENTS) {
    setHooks(file.hooks, event, event === 'SessionStart' ? [roleHook(cli), waiter] : [waiter]);
  }
  file.enabledMcpjsonServers = including(file.enabledMcpjsonServers, 'team');
  file.permissions.allow = including(file.permissions.allow, 'mcp__team');
  return asJson(file);
}

/** Only the server's tables are written anew, so that the rest of the file keeps its layout. Lines of comment stay. */
function withCodexServer(file: string | undefined, cli: string): string {
  const before = file?.replaceAll('\r\n', '\n') ?? '';
  const own = codexSchema.parse(parse(before)).mcp_servers.team;
  const team = {
    default_tools_approval_mode: 'approve',
    // Otherwise Codex may begin a turn before the tools are there.
    required: true,
    // `done` runs the team's gates.
    tool_timeout_sec: 1800,
    ...own,
    command: process.execPath,
    args: [cli, 'mcp'],
    // Codex passes a server few variables unless it is told to, and a push over SSH needs this one.
    env_vars: including(own.env_vars, 'SSH_AUTH_SOCK'),
  };
  const others = before.replace(OUR_CODEX_TABLES, (table) => table.match(/^[ \t]*#.*\n?/gm)?.join('') ?? '');
  const after = `${others.trimEnd()}\n\n${stringify({ mcp_servers: { team } }).trim()}\n`.trimStart();
  // This throws if the server was defined in another form, such as an inline table, and is now there twice.
  parse(after);
  return after;
}

function withCodexHook(before: string | undefined, cli: string): string {
  const file = codexHooksSchema.parse(JSON.parse(before || '{}'));
  setHooks(file.hooks, 'SessionStart', [roleHook(cli)]);
  return asJson(file);
}

const CLAUDE: Setting[] = [
  { path: '.mcp.json', edit: withClaudeServer, byHand: 'claude mcp add team -- turnbot mcp' },
  { path: '.claude/settings.local.json', edit: withClaudeSettings, byHand: 'turnbot wait, whenever you are idle' },
];
const CODEX: Setting[] = [
  { path: '.codex/config.toml', edit: withCodexServer, byHand: 'codex mcp add team -- turnbot mcp' },
  { path: '.codex/hooks.json', edit: withCodexHook, byHand: 'the inbox tool, whenever you have lost your role' },
];

async function hideFromGit({ git }: Place, path: string): Promise<void> {
  const { isOk: isIgnored } = await git.try(['check-ignore', '-q', path]);
  if (isIgnored) return;
  const exclude = await git.run(['rev-parse', '--path-format=absolute', '--git-path', 'info/exclude']);
  mkdirSync(dirname(exclude), { recursive: true });
  appendFileSync(exclude, `\n/${path}\n`);
}

/** Says what came of it. The seat is taken by now, so a file that is in the way must not cost the briefing. */
async function apply({ path, edit, byHand }: Setting, place: Place, cli: string): Promise<string> {
  const leftAlone = (cause: string): string => `${path} ${cause}, so I left it alone. Instead, run: ${byHand}`;
  if ((await place.git.run(['ls-files', '--', path])) !== '') return leftAlone('is committed');
  const file = join(place.root, path);
  let edited: string;
  try {
    edited = edit(existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : undefined, cli);
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof z.ZodError) return leftAlone('is not valid');
    if (error instanceof TomlError) return leftAlone('is not valid, or has no room for [mcp_servers.team]');
    throw error;
  }
  await hideFromGit(place, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, edited);
  return `Wrote ${path}.`;
}

/** Writes a client's settings into this clone, where git does not see them. */
export async function connect({ cli }: Environment, place: Place, client: string | undefined): Promise<string> {
  if (client === undefined) return OFFER;
  const lines = ['## This clone', ''];
  for (const setting of client === 'claude' ? CLAUDE : CODEX) lines.push(await apply(setting, place, cli));
  const trust = client === 'claude' ? 'the folder' : 'the folder and its hook';
  lines.push(
    `To use the tools, restart ${client} in this folder, trust ${trust}, and resume this conversation.`,
    'Until then each tool is a command: see `turnbot help`.',
  );
  return lines.join('\n');
}
