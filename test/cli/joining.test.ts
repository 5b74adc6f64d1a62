import { spawn } from 'node:child_process';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { parse } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { CALL_INBOX } from '../../src/views/briefing.ts';
import { makeWorld, runningTeam, WRITER } from '../support/team.ts';
import { until } from '../support/until.ts';
import { CLI, type Clone, Program } from '../support/world.ts';

/** `turnbot mcp` in a clone, behind the official client. */
async function conversationIn({ dir, env }: Clone) {
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  const server = { command: process.execPath, args: [CLI, 'mcp'], cwd: dir, env: { ...env, HOME: `${dir}-home` } };
  await client.connect(new StdioClientTransport(server));
  const call = async (name: string, args = {}) => (await client.callTool({ name, arguments: args })).content[0].text;
  return { client, call };
}

/** A process that stands for a running Claude Code, and the hooks that it would start. */
function claudeIn(clone: Clone) {
  const program = new Program(spawn('cat'));
  onTestFinished(async () => void (await program.stop()));
  const file = join(clone.dir, `.git/turnbot/listeners/${program.child.pid}.json`);
  const saved = () => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {});
  return {
    end: () => program.stop('SIGKILL'),
    failedBefore: (failures: number) => writeFileSync(file, JSON.stringify({ ...saved(), failures })),
    /** Resolves once the hook is waiting. */
    async hook(event: string, source?: string) {
      const env = { ...clone.env, CLAUDE_PID: String(program.child.pid) };
      const hook = clone.world.spawn(['hook'], { cwd: clone.dir, env });
      hook.child.stdin.end(JSON.stringify({ hook_event_name: event, source }));
      await until(() => saved().waiter === hook.child.pid);
      return hook;
    },
  };
}

async function joinedCritic() {
  const world = makeWorld({ agents: { critic: { owns: ['reports/**'] } } });
  const clone = world.clone('laptop');
  await clone.turnbot('join', 'critic');
  return { world, clone };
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

test("--connect upgrades a clone's files, keeps the user's entries, and commits nothing", async () => {
  const world = makeWorld({ agents: { critic: {} } });
  const clone = world.clone('laptop');
  const read = (path: string) => readFileSync(join(clone.dir, path), 'utf8');
  const mine = { type: 'command', command: 'say stopped' };
  const earlier = { type: 'command', command: "'/old/node' '/old/turnbot.js' hook", asyncRewake: true };
  const settings = { model: 'mine', permissions: { allow: ['Read'] }, hooks: { Stop: [{ hooks: [earlier, mine] }] } };
  clone.write({
    '.mcp.json': '{ not JSON',
    '.claude/settings.local.json': JSON.stringify(settings),
    '.codex/config.toml':
      '[mcp_servers.team]\ncommand = "gone"\ntool_timeout_sec = 5\n[mcp_servers.team.env]\nA = "b"\n\n# Mine\n[other]\nkept = true\n',
  });
  const first = await clone.turnbot('join', 'critic', '--connect', 'claude');
  expect(first.stdout).toMatch(/Act as the critic.*MCP tools.*\.mcp\.json is not valid, so I left it alone/s);
  expect(first.stdout).not.toContain('turnbot done');
  clone.write({ '.mcp.json': '{ "mcpServers": { "team": { "command": "gone", "env": { "A": "b" } } } }' });
  for (const client of ['claude', 'codex', 'codex']) await clone.turnbot('join', 'critic', '--connect', client);

  const server = { command: process.execPath, args: [CLI, 'mcp'], env: { A: 'b' } };
  const waiter = { asyncRewake: true, command: expect.stringMatching(/^exec .* hook$/) };
  const role = { command: expect.stringMatching(/ hook --role$/) };
  expect(JSON.parse(read('.mcp.json')).mcpServers.team).toEqual(server);
  expect(JSON.parse(read('.claude/settings.local.json'))).toMatchObject({
    model: 'mine',
    permissions: { allow: ['Read', 'mcp__team'] },
    hooks: {
      SessionStart: [{ hooks: [role, waiter] }],
      Stop: [{ hooks: [mine] }, { hooks: [waiter] }],
      StopFailure: [{ hooks: [waiter] }],
    },
  });
  expect(read('.codex/config.toml')).toMatch(/^# Mine\n\[other\]\nkept = true\n\n\[mcp_servers.team\]\n/);
  expect(parse(read('.codex/config.toml'))).toMatchObject({
    mcp_servers: { team: { ...server, default_tools_approval_mode: 'approve', tool_timeout_sec: 5 } },
  });
  expect(JSON.parse(read('.codex/hooks.json'))).toMatchObject({ hooks: { SessionStart: [{ hooks: [role] }] } });
  expect(clone.git('status', '--porcelain')).toBe('');

  const inline = 'mcp_servers = { team = { command = "mine" } }\n';
  clone.write({ '.codex/config.toml': inline });
  expect((await clone.turnbot('join', 'critic', '--connect', 'codex')).stdout).toContain('so I left it alone');
  expect(read('.codex/config.toml')).toBe(inline);
});

test('the hook wakes once for each signal, and only the last session that is still there', async () => {
  const { world, clone } = await joinedCritic();
  const [older, newer, killed] = [claudeIn(clone), claudeIn(clone), claudeIn(clone)];
  const standby = await older.hook('Stop');
  const replaced = await newer.hook('SessionStart', 'startup');
  const waiter = await newer.hook('Stop');
  const orphan = await killed.hook('Stop');
  await killed.end();
  await world.owner('assign', 'critic', 'Read');
  expect(await waiter.result()).toMatchObject({ code: 2, stderr: expect.stringContaining('mcp__team__inbox') });
  expect([await replaced.exited, await orphan.exited]).toEqual([0, 0]);

  const again = await newer.hook('Stop');
  await world.owner('agent', 'replace', 'critic');
  expect([await again.exited, await standby.exited]).toEqual([0, 0]);
});

test('an order in hand wakes a session after a start and after an error, but not for ever', async () => {
  const { world, clone } = await joinedCritic();
  await world.owner('assign', 'critic', 'Read');
  await clone.turnbot('inbox');
  const claude = claudeIn(clone);
  const interrupted = { code: 2, stderr: expect.stringContaining('was interrupted') };
  expect(await (await claude.hook('SessionStart', 'resume')).result()).toMatchObject(interrupted);
  expect(await (await claude.hook('StopFailure')).result()).toMatchObject(interrupted);

  await claude.hook('Stop');
  const compacted = await claude.hook('SessionStart', 'compact');
  claude.failedBefore(6);
  const givenUp = await claude.hook('StopFailure');
  expect(await compacted.exited).toBe(0);
  await world.owner('mail', 'critic', 'Are you there?');
  expect(await givenUp.result()).toMatchObject({ code: 2, stderr: expect.stringContaining('order or mail for you') });
});

test.each([
  { CLAUDE_CODE_ENTRYPOINT: 'sdk-cli' },
  { CLAUDE_CODE_ENTRYPOINT: 'claude-vscode', CLAUDE_CODE_SESSION_ATTENDED: '0' },
])('the hook does not wait under claude -p: %j', async (vars) => {
  const { world, clone } = await joinedCritic();
  const hook = world.spawn(['hook'], { cwd: clone.dir, env: { ...clone.env, ...vars } });
  expect(await hook.result()).toMatchObject({ code: 0, said: '' });
});

test('the current role comes from the hook, with inbox, and once with any tool after it has changed', async () => {
  const { world, clone } = await joinedCritic();
  const { client, call } = await conversationIn(clone);
  expect(client.getInstructions().length).toBeLessThan(250);
  expect(await call('status')).toContain('You may change only: reports/**');
  expect(await call('status')).not.toContain('You are critic');
  expect((await call('inbox')).match(/You are critic/g)).toHaveLength(1);

  await world.owner('agent', 'edit', 'critic', '--owns', 'notes/**');
  const racing = await Promise.all([1, 2, 3].map(() => clone.turnbot('hook', '--role')));
  for (const { stdout } of racing) expect(stdout).toContain('You may change only: notes/**');
  expect(await call('status')).toMatch(/Your role has changed.*You may change only: notes/s);
  expect(await call('status')).not.toContain('You are critic');

  await world.owner('assign', 'critic', 'Read');
  expect(await call('wait')).toMatch(/You are critic.*Order 1/s);
  await call('done', { summary: 'Read it', result: 'It drags.\n\nCut page 2.' });
  expect(world.file('.turnbot/orders/0/1.md')).toMatch(/## Result\n\nRead it\n\nIt drags.\n\nCut page 2.$/);

  renameSync(world.remote, `${world.remote}-away`);
  expect((await clone.turnbot('hook', '--role')).stdout).toContain('You may change only: notes/**');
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
  await expect.poll(pokes).toBe(`critic: Your turn: order 1. ${CALL_INBOX}\n`.repeat(2));

  await press('critic', alert, 'Hand to claude');
  await sees(undefined, /Done · order 1/);
  await sees('critic', /Resolved/);
  expect((await clone.turnbot('inbox')).stderr).toContain('now held by the bot, which runs it with claude');

  expect((await command('agent replace critic external')).text).toContain('turnbot join critic');
  await command('assign critic Read again');
  expect((await clone.turnbot('join', 'critic')).stdout).toContain('Read again');
});

test('commands that run at once in one clone all succeed, although each fetches', async () => {
  const world = makeWorld({ agents: { critic: {} } });
  const [clone, bob] = [world.clone('critic'), world.clone('bob')];
  for (let round = 0; round < 4; round++) {
    bob.push({ 'notes.md': `${round}\n` });
    const results = await Promise.all(Array.from({ length: 4 }, () => clone.turnbot('status')));
    expect(results.map(({ stderr }) => stderr)).toEqual(['', '', '', '']);
  }
});
