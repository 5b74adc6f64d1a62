import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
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

const HOOK_SECONDS = 7 * 24 * 60 * 60;
const OUR_HOOK = /turnbot\.js' hook/;
/** The table up to the next one, or to the end of the file. */
const OUR_CODEX_TABLE = /^\[mcp_servers\.team\].*\n?(?:(?!\s*\[).+\n?|\n)*/m;

const serversSchema = z.looseObject({ mcpServers: z.looseObject({}).default({}) });
const settingsSchema = z.looseObject({
  enabledMcpjsonServers: z.array(z.string()).default([]),
  hooks: z.looseObject({ Stop: z.array(z.unknown()).default([]) }).prefault({}),
});

function asJson(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

function withClaudeServer(before: string | undefined, cli: string): string {
  const file = serversSchema.parse(JSON.parse(before || '{}'));
  file.mcpServers.team = { command: process.execPath, args: [cli, 'mcp'] };
  return asJson(file);
}

function withClaudeHook(before: string | undefined, cli: string): string {
  const file = settingsSchema.parse(JSON.parse(before || '{}'));
  const command = `${shellWord(process.execPath)} ${shellWord(cli)} hook`;
  const others = file.hooks.Stop.filter((group) => !OUR_HOOK.test(JSON.stringify(group)));
  file.hooks.Stop = [...others, { hooks: [{ type: 'command', command, asyncRewake: true, timeout: HOOK_SECONDS }] }];
  if (!file.enabledMcpjsonServers.includes('team')) file.enabledMcpjsonServers.push('team');
  return asJson(file);
}

function withCodexServer(before: string | undefined, cli: string): string {
  const others = (before ?? '').replace(OUR_CODEX_TABLE, '').trimEnd();
  const table = [
    '[mcp_servers.team]',
    `command = ${JSON.stringify(process.execPath)}`,
    `args = ${JSON.stringify([cli, 'mcp'])}`,
    // Codex passes a server few variables unless it is told to, and a push over SSH needs this one.
    'env_vars = ["SSH_AUTH_SOCK"]',
  ];
  return `${others}\n\n${table.join('\n')}\n`.trimStart();
}

const CLAUDE: Setting[] = [
  { path: '.mcp.json', edit: withClaudeServer, byHand: 'claude mcp add team -- turnbot mcp' },
  { path: '.claude/settings.local.json', edit: withClaudeHook, byHand: 'turnbot wait, whenever you are idle' },
];
const CODEX: Setting[] = [
  { path: '.codex/config.toml', edit: withCodexServer, byHand: 'codex mcp add team -- turnbot mcp' },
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
  lines.push(`To use the tools, restart ${client} in this folder, trust the folder, and resume this conversation.`);
  return lines.join('\n');
}
