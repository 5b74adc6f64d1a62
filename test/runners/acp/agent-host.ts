import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import { McpServer } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { mcpHandler } from '../../../src/mcp/handler.ts';
import type { Usage } from '../../../src/rules/state.ts';
import { addUsage } from '../../../src/rules/usage.ts';
import { type ConversationOptions, openConversation } from '../../../src/runners/acp/conversation.ts';
import { scratch } from '../../support/scratch.ts';

export const ASSETS = resolve('assets');
export const SECRET = 'the-bots-own-secret';

/** An MCP server with one tool, `done`, which notes each summary in `summaries`. */
async function serveTeam(summaries: string[]): Promise<ConversationOptions['mcp']> {
  const token = 'token-of-the-author';
  const handle = mcpHandler(() => {
    const mcp = new McpServer({ name: 'team', version: '1' });
    mcp.registerTool('done', { inputSchema: z.object({ summary: z.string() }) }, ({ summary }) => {
      summaries.push(summary);
      return { content: [{ type: 'text', text: `Landed: ${summary}` }] };
    });
    return mcp;
  });
  const server = createServer((request, response) => {
    if (request.headers.authorization === `Bearer ${token}`) void handle(request, response);
    else response.writeHead(401).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`, token };
}

/** The bot's side of one agent: a hidden home that holds a secret and the agent's clone, the team's tools, an owner. */
export async function agentHost(given: Pick<ConversationOptions, 'program'> & Partial<ConversationOptions>) {
  const home = scratch();
  const clone = join(home, 'clones', 'author');
  const secretFile = join(home, 'secrets.env');
  mkdirSync(clone, { recursive: true });
  execFileSync('git', ['init', '--quiet', clone]);
  writeFileSync(secretFile, SECRET);

  const seen = { summaries: [] as string[], asked: [] as string[], steps: [] as string[] };
  /** All that its conversations have reported. */
  const used: Usage = { tokens: 0 };
  const owner = { allows: false };
  const options: ConversationOptions = {
    clone,
    stateDir: join(home, 'state', 'author'),
    adaptersDir: join(home, 'adapters'),
    assetsDir: ASSETS,
    secretsDir: join(home, 'secrets'),
    mcpServers: {},
    registry: join(home, 'processes'),
    env: { PATH: process.env.PATH ?? '' },
    confinement: { hidden: [home] },
    web: false,
    hosts: [],
    mcp: await serveTeam(seen.summaries),
    systemPrompt: 'You are the author.',
    onActivity: (doing) => doing && seen.steps.push(doing),
    onUsage: (more) => Object.assign(used, addUsage(used, more)),
    onPermission: async (action) => seen.asked.push(action) > 0 && owner.allows,
    ...given,
  };

  async function open(changes: Partial<ConversationOptions> = {}) {
    const conversation = await openConversation({ ...options, ...changes });
    onTestFinished(() => conversation.close());
    return conversation;
  }
  return { ...seen, used, home, clone, secretFile, owner, options, open };
}
