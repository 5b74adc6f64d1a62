import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { runningTeam } from '../support/team.ts';

const BRIDGE = resolve('assets/adapters/mcp-bridge.mjs');

async function connect(url: string, token: string) {
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
  return client;
}

/** A team whose author is in the middle of a run. */
async function workingAuthor() {
  const team = await runningTeam({
    agents: { author: { runner: 'idle' }, critic: {} },
    scripts: { idle: `write('one.md', 'One.'); note('run', process.env.TURNBOT_RUN); await flag('end');` },
  });
  await team.command('assign author Write');
  const [url, token] = (await team.world.noted('run')).split('#');
  return { ...team, url, token };
}

test('the official client gets small schemas, and acts as the agent whose token it has while that runs', async () => {
  const { world, sees, url, token } = await workingAuthor();
  await expect(connect(url, 'not-the-token')).rejects.toThrow();
  const { headers } = await fetch(`${url}/mcp`);
  expect([headers.get('connection'), headers.get('keep-alive')]).toEqual(['keep-alive', null]);
  const client = await connect(url, token);
  const { tools } = await client.listTools();
  const names = tools.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['ask', 'assign', 'check', 'done', 'inbox', 'mail', 'relay', 'status']));
  expect(names.filter((name) => ['wait', 'join', 'wake', 'cancel'].includes(name))).toEqual([]);
  expect(JSON.stringify(tools).length).toBeLessThan(6000);

  const call = (name: string, args = {}) => client.callTool({ name, arguments: args });
  await call('mail', { agent: 'critic', text: 'Hello', from: 'owner', by: 'critic' });
  expect((await sees('critic', /Hello/)).sender).toBe('author');
  expect((await call('inbox', { agent: 'critic' })).isError).toBe(true);
  const [, ...dones] = await Promise.all([
    call('check'),
    call('done', { summary: 'A' }),
    call('done', { summary: 'B' }),
  ]);
  expect(dones.filter(({ isError }) => isError)).toHaveLength(1);
  expect(world.file('one.md')).toBe('One.');

  world.flag('end');
  await expect.poll(async () => JSON.stringify(await call('status'))).toContain('This run has ended');
});

test('the bridge for programs without HTTP carries the newest protocol, and the cancellation of a call', async () => {
  const { url, token } = await workingAuthor();
  const args = [BRIDGE, `${url}/mcp`];
  const env = { TEAM_TOKEN: token };
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  expect(JSON.stringify(await client.callTool({ name: 'status' }))).toContain('author');

  const bridge = spawn(process.execPath, args, { env });
  onTestFinished(() => void bridge.kill());
  const lineOf = (message: object) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
  const send = (...messages: object[]) => bridge.stdin.write(messages.map(lineOf).join(''));
  const check = { method: 'tools/call', params: { name: 'check', arguments: {} } };
  const answered: number[] = [];
  createInterface({ input: bridge.stdout }).on('line', (line) => answered.push(JSON.parse(line).id));
  send({ id: 1, ...check }, { method: 'notifications/cancelled', params: { requestId: 1 } }, { id: 2, ...check });
  await expect.poll(() => answered).toContain(2);
  send({ id: 3, ...check });
  await expect.poll(() => answered).toEqual([2, 3]);
  bridge.stdin.end();
  expect(await once(bridge, 'exit')).toEqual([0, null]);
});
