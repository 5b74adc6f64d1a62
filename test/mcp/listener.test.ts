import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { runningTeam } from '../support/team.ts';

async function connect(url: string, token: string) {
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
  return client;
}

test('the official client gets small schemas, and acts as the agent whose token it has while that runs', async () => {
  const { world, command, sees } = await runningTeam({
    agents: { author: { runner: 'idle' }, critic: {} },
    scripts: { idle: `write('one.md', 'One.'); note('run', process.env.TURNBOT_RUN); await flag('end');` },
  });
  await command('assign author Write');
  const [url, token] = (await world.noted('run')).split('#');
  await expect(connect(url, 'not-the-token')).rejects.toThrow();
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
  const atOnce = await Promise.all([call('check'), call('done', { summary: 'A' }), call('done', { summary: 'B' })]);
  expect(atOnce.filter(({ isError }) => isError)).toHaveLength(1);
  expect(world.file('one.md')).toBe('One.');

  world.flag('end');
  await expect.poll(async () => JSON.stringify(await call('status'))).toContain('This run has ended');
});
