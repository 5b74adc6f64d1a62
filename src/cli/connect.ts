import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../host/environment.ts';
import { shellWord } from '../process/shell-word.ts';
import type { Place } from '../record/own-clone.ts';

const OFFER = `## Set up this clone

Add \`--connect claude\` or \`--connect codex\` to this command to get the team's tools over MCP, and for Claude Code a hook that wakes you when it is your turn. Nothing of that is committed.`;

const WEEK_SECONDS = 604_800;
const serversSchema = z.looseObject({ mcpServers: z.looseObject({}).default({}) });
const settingsSchema = z.looseObject({
  enabledMcpjsonServers: z.array(z.string()).default([]),
  hooks: z.looseObject({ Stop: z.array(z.unknown()).default([]) }).prefault({}),
});

type Edit = [path: string, edit: (before: string | undefined) => string];

function asJson(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

function claudeEdits(cli: string): Edit[] {
  const hook = {
    type: 'command',
    command: `${shellWord(process.execPath)} ${shellWord(cli)} hook`,
    asyncRewake: true,
    timeout: WEEK_SECONDS,
  };
  const withServer = (before = '{}'): string => {
    const file = serversSchema.parse(JSON.parse(before));
    return asJson({
      ...file,
      mcpServers: { ...file.mcpServers, team: { command: process.execPath, args: [cli, 'mcp'] } },
    });
  };
  const withHook = (before = '{}'): string => {
    const file = settingsSchema.parse(JSON.parse(before));
    const others = file.hooks.Stop.filter((group) => !/turnbot\.js' hook/.test(JSON.stringify(group)));
    const enabledMcpjsonServers = [...new Set([...file.enabledMcpjsonServers, 'team'])];
    return asJson({ ...file, enabledMcpjsonServers, hooks: { ...file.hooks, Stop: [...others, { hooks: [hook] }] } });
  };
  return [
    ['.mcp.json', withServer],
    ['.claude/settings.local.json', withHook],
  ];
}

function codexEdits(cli: string): Edit[] {
  const server = `[mcp_servers.team]\ncommand = ${JSON.stringify(process.execPath)}\nargs = ${JSON.stringify([cli, 'mcp'])}\n`;
  return [
    [
      '.codex/config.toml',
      (before = '') => (before.includes('[mcp_servers.team]') ? before : `${before}\n${server}`.trimStart()),
    ],
  ];
}

/** Writes a client's settings into this clone, where git does not see them. */
export async function connect({ cli }: Environment, { git, root }: Place, client: string | undefined): Promise<string> {
  if (client === undefined) return OFFER;
  const exclude = await git.run(['rev-parse', '--path-format=absolute', '--git-path', 'info/exclude']);
  const said = ['## This clone'];
  for (const [path, edit] of client === 'claude' ? claudeEdits(cli) : codexEdits(cli)) {
    if ((await git.run(['ls-files', '--', path])) !== '') {
      said.push(
        `${path} is committed, so I left it alone. Add the server for yourself: ${client} mcp add team -- turnbot mcp`,
      );
      continue;
    }
    const file = join(root, path);
    for (const folder of [dirname(file), dirname(exclude)]) mkdirSync(folder, { recursive: true });
    if (!(await git.try(['check-ignore', '-q', path])).isOk) appendFileSync(exclude, `\n/${path}\n`);
    writeFileSync(file, edit(existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : undefined));
    said.push(`Wrote ${path}.`);
  }
  return [...said, `Restart ${client} in this folder, resuming this conversation, to use the tools.`].join('\n');
}
