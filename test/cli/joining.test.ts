import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { makeWorld, runningTeam, WRITER } from '../support/team.ts';
import { CLI, type Clone } from '../support/world.ts';

/** `turnbot mcp` in a clone, behind the official client. */
async function conversationIn({ dir, env }: Clone) {
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  const server = { command: process.execPath, args: [CLI, 'mcp'], cwd: dir, env: { ...env, HOME: `${dir}-home` } };
  await client.connect(new StdioClientTransport(server));
  const call = async (name: string, args = {}) => (await client.callTool({ name, arguments: args })).content[0].text;
  return { client, call };
}

test('with no bot, one of two joins wins, and a take-over shuts the old conversation out of its own folder (S2, S4)', async () => {
  const world = makeWorld({ agents: { critic: {}, editor: {} } });
  const clones = [world.clone('laptop'), world.clone('cloud')];
  const joins = await Promise.all(clones.map((clone) => clone.turnbot('join', 'critic')));
  expect(joins.map(({ code }) => code).sort()).toEqual([0, 1]);
  const won = joins.findIndex(({ code }) => code === 0);
  const [holder, newcomer] = [clones[won], clones[1 - won]];
  expect(joins[won].stdout).toMatch(/You are critic[\s\S]*Act as the critic[\s\S]*--connect claude/);
  expect(joins[1 - won].stderr).toContain(`held by ada on ${hostname()} (since 20`);

  const [old, heir] = await Promise.all([conversationIn(holder), conversationIn(holder)]);
  expect(JSON.stringify((await old.client.listTools()).tools).length).toBeLessThan(6000);
  const woken = old.call('wait');
  await world.owner('assign', 'critic', 'Read chapter 1');
  expect(await woken).toContain('Read chapter 1');
  expect(await old.call('wait', { timeout: '0' })).toContain('You still hold order 1');
  const waiting = holder.spawn('wait');
  expect((await newcomer.turnbot('mail', 'critic', 'May I take over?')).code).toBe(0);
  expect((await waiting.result()).stdout).toMatch(/From newcomer ada\n\n> May I take over\?/);

  expect(await heir.call('join', { agent: 'critic', 'take-over': true })).toContain('Read chapter 1');
  // Its pick-up is pushed after the answer, and before the next call is answered.
  await heir.call('status');
  const { tip } = world;
  for (const tool of ['done', 'mail', 'inbox', 'status', 'wait', 'check']) {
    const args = { done: { summary: 'Late' }, mail: { agent: 'editor', text: 'Late' } }[tool];
    expect(await old.call(tool, args)).toContain('This conversation has been replaced');
  }
  expect(await old.call('join', { agent: 'critic' })).toContain('seat is held by');
  expect(world.tip).toBe(tip);

  holder.write({ 'report.md': 'Weak openings.' });
  await world.owner('mail', 'critic', 'Be kind');
  expect(await heir.call('done', { summary: 'Read it' })).toMatch(/Order 1 is done[\s\S]*Be kind/);
  expect(world.file('report.md')).toBe('Weak openings.');
  // The mail that rode on the last result is unread until another call shows that it arrived.
  expect((await holder.turnbot('inbox')).stdout).toContain('Be kind');

  const [lost, takeOver] = await Promise.all([
    holder.turnbot('wait'),
    newcomer.turnbot('join', 'critic', '--take-over'),
  ]);
  expect(lost).toMatchObject({ code: 1, stderr: expect.stringContaining('has been replaced') });
  expect(takeOver.stdout).toMatch(/Your last results[\s\S]*Read it/);
});

test('--connect sets a clone up without committing it, and the hook wakes once for each signal', async () => {
  const world = makeWorld({ agents: { critic: {} } });
  const clone = world.clone('laptop');
  const read = (path: string) => readFileSync(join(clone.dir, path), 'utf8');
  clone.write({
    '.mcp.json': '{ not JSON',
    '.claude/settings.local.json': '{ "model": "mine" }',
    '.codex/config.toml': '[mcp_servers.team]\ncommand = "gone"\n\n[other]\nkept = true\n',
  });
  const first = await clone.turnbot('join', 'critic', '--connect', 'claude');
  expect(first.stdout).toMatch(/Act as the critic[\s\S]*\.mcp\.json is not valid, so I left it alone/);
  clone.write({ '.mcp.json': null });
  await clone.turnbot('join', 'critic', '--connect', 'claude');
  await clone.turnbot('join', 'critic', '--connect', 'codex');
  expect(JSON.parse(read('.mcp.json')).mcpServers.team.args).toEqual([CLI, 'mcp']);
  expect(JSON.parse(read('.claude/settings.local.json'))).toMatchObject({
    model: 'mine',
    hooks: { Stop: [{ hooks: [{ asyncRewake: true, command: expect.stringMatching(/ hook$/) }] }] },
  });
  expect(read('.codex/config.toml')).toMatch(/^\[other\]\nkept = true\n\n\[mcp_servers.team\]\ncommand = "\//);
  expect(clone.git('status', '--porcelain')).toBe('');

  const hooks = [clone.turnbot('hook'), clone.turnbot('hook')];
  expect((await Promise.race(hooks)).code).toBe(0);
  await world.owner('assign', 'critic', 'Read');
  const wakes = (await Promise.all(hooks)).filter(({ code }) => code === 2);
  expect(wakes).toMatchObject([{ stderr: expect.stringContaining('turnbot inbox') }]);

  const [again] = await Promise.all([clone.turnbot('hook'), world.owner('agent', 'replace', 'critic')]);
  expect(again.code).toBe(0);
});

test('a bot pokes a conversation, offers a line to paste, and hands its seat to a runner and back (S5)', async () => {
  const { world, command, sees, press } = await runningTeam({
    agents: { critic: { runner: 'poke', stall: { pickUp: '200ms' } } },
    scripts: { claude: WRITER },
    config: { runners: { poke: { wake: ['sh', '-c', 'echo "$TURNBOT_AGENT: $0" >> "$WORLD_DIR/pokes"', '{text}'] } } },
  });
  const clone = world.clone('laptop');
  await clone.turnbot('join', 'critic');
  await command('assign critic Read');
  const alert = await sees('critic', /has not picked up order 1[\s\S]*turnbot inbox/);
  const pokes = () => readFileSync(join(world.dir, 'pokes'), 'utf8');
  await expect.poll(pokes).toBe('critic: Your turn: order 1. Run `turnbot inbox`.\n'.repeat(2));

  await press('critic', alert, 'Hand to claude');
  await sees(undefined, /Done · order 1/);
  await sees('critic', /Resolved/);
  expect((await clone.turnbot('inbox')).stderr).toContain('now held by the bot, which runs it with claude');

  expect((await command('agent replace critic external')).text).toContain('turnbot join critic');
  await command('assign critic Read again');
  expect((await clone.turnbot('join', 'critic')).stdout).toContain('Read again');
});
