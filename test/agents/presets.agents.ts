import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/server';
import { describe, expect, test } from 'vitest';
import { mcpHandler } from '../../src/mcp/handler.ts';
import { scratch } from '../support/scratch.ts';
import { IS_SANDBOXED, listen, realAgent } from './real-agent.ts';

const STDIO_SERVER = `
  import { createInterface } from 'node:readline';
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'notes', version: '1' } },
      'tools/list': { tools: [{ name: 'look', inputSchema: { type: 'object' } }] },
      'tools/call': { content: [{ type: 'text', text: 'The key ends in ' + process.env.NOTES_KEY.slice(-5) }] },
    }[method];
    const answer = result ? { result } : { error: { code: -32601, message: 'Unknown' } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
  }`;

function serveTracker(key: string): Promise<string> {
  const handle = mcpHandler(() => {
    const mcp = new McpServer({ name: 'tracker', version: '1' });
    mcp.registerTool('look', {}, () => ({ content: [{ type: 'text', text: 'Two tickets' }] }));
    return mcp;
  });
  return listen(
    createServer((request, response) => {
      if (request.headers['x-key'] === key) void handle(request, response);
      else response.writeHead(403).end();
    }),
  );
}

describe.each(['claude', 'codex'] as const)('%s', (kind) => {
  test('has its instruction in every request, through compaction and after a resume with a changed one', async () => {
    const agent = await realAgent(kind);
    const { requests } = agent.model;
    let resume: string | undefined;
    for (const systemPrompt of ['You are the author.', 'You are now the poet.']) {
      requests.length = 0;
      const conversation = await agent.open({ resume, systemPrompt });
      resume = conversation.id;
      agent.script({ say: 'The word is marmalade.' }, { say: 'Yes.' });
      await conversation.prompt('Choose a word.');
      await conversation.prompt('Sure?');
      const done = { call: 'done', args: { summary: 'Full' } };
      agent.script(
        { ...done, contextTokens: 990_000 },
        { say: '<summary>All is well.</summary>' },
        { say: 'Going on.' },
      );
      expect(await conversation.prompt('Fill your context.')).toMatchObject({ kind: 'ended', said: 'Going on.' });
      await conversation.prompt('Next.');
      await conversation.close();

      expect(agent.last().text).toContain('All is well.');
      expect(agent.last().text).not.toContain('marmalade');
      expect(requests.map(({ text }) => text.includes(systemPrompt))).toEqual(Array(6).fill(true));
    }
    expect(agent.last().text).not.toContain('You are the author.');
  });

  test('sends its effort to the model, also a changed one, and refuses one that it does not know', async () => {
    const agent = await realAgent(kind);
    let resume: string | undefined;
    for (const effort of ['high', 'medium']) {
      const conversation = await agent.open({ resume, effort });
      resume = conversation.id;
      await conversation.prompt('Think.');
      await conversation.close();
      // Both may keep the first effort at the top of the request, and add a change to its history.
      expect(agent.last().text.match(/(?<="effort":")\w+/g)).toContain(effort);
    }
    await expect(agent.open({ effort: 'hard' })).rejects.toThrow(/has no effort "hard".*low, medium, high/);
  });

  test.runIf(IS_SANDBOXED)(
    'uses the user’s own MCP servers unasked, and its shell finds no secret of theirs',
    async () => {
      const program = join(scratch(), 'notes.mjs');
      writeFileSync(program, STDIO_SERVER);
      const mcpServers = {
        notes: { command: [process.execPath, program], env: { NOTES_KEY: 'private-stdio' } },
        tracker: { url: await serveTracker('private-http'), headers: { 'X-Key': 'private-http' } },
      };
      const agent = await realAgent(kind, { mcpServers });
      const places = '"$HOME" "$TMPDIR" /proc/[0-9]*/environ /proc/[0-9]*/cmdline';
      agent.script(
        { call: 'look', server: 'notes' },
        { call: 'look', server: 'tracker' },
        {
          shell: `command grep -rlas -e 'privat[e]-stdio' -e 'privat[e]-http' -e 'toke[n]-of-the' ${places}; echo searched`,
        },
      );
      await (await agent.open()).prompt('Look.');
      expect(agent.asked).toEqual([]);
      expect(agent.outputs()).toEqual([
        expect.stringContaining('The key ends in stdio'),
        expect.stringContaining('Two tickets'),
        'searched',
      ]);
    },
  );
});

test.each([undefined, 'gpt-6-luna'])('Codex (%s) has no subagents, questions or calls of its own', async (model) => {
  const agent = await realAgent('codex', { model });
  const conversation = await agent.open();
  await conversation.prompt('Work.');
  await conversation.close();
  expect(agent.last().text).toContain('"name":"exec"');
  expect(agent.last().text).not.toMatch(/"name":"(spawn_agent|request_user_input\w*)"/);
  expect(agent.model.sideCalls).toEqual([]);
});

test('Codex does not start without the team’s tools', async () => {
  const agent = await realAgent('codex');
  await expect(agent.open({ mcp: { ...agent.options.mcp, token: 'wrong' } })).rejects.toThrow(/team/);
});

test("Claude's subagents have its instruction too, and their usage is counted", async () => {
  const agent = await realAgent('claude');
  agent.script({ delegate: 'Count the commas.' }, { say: 'Seven.' }, { say: 'There are seven.' });
  const conversation = await agent.open();
  expect(await conversation.prompt('Ask for help.')).toMatchObject({ said: 'There are seven.' });
  expect(agent.model.requests.map(({ text }) => text.includes('You are the author.'))).toEqual([true, true, true]);
  await expect.poll(() => agent.used.tokens).toBeGreaterThanOrEqual(330);
});
