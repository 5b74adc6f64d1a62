import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { hasSandbox } from '../../../src/process/sandbox.ts';
import { scratch } from '../../support/scratch.ts';
import { put } from '../../support/world.ts';
import { ASSETS, agentHost } from './agent-host.ts';

const SCRIPTED = resolve('test/support/scripted-acp.mjs');

/** A host for the scripted program, whose script is `body` with the stage as `s`. */
async function scripted(body: string, ...flags: string[]) {
  const script = join(scratch(), 'script.mjs');
  writeFileSync(script, `import * as fs from 'node:fs';\nexport default async (s) => { ${body} };`);
  const host = await agentHost({ program: { kind: 'other', command: [process.execPath, SCRIPTED, script, ...flags] } });
  host.options.confinement.visible = [dirname(script), dirname(SCRIPTED)];
  return host;
}

test('a prompt calls the team’s tools, reports its steps, and ends with the closing message alone', async () => {
  const host = await scripted(`
    s.say('Let me see.');
    s.step('Reading chapter 1\\nand more');
    const { text } = await s.call('done', { summary: s.prompt });
    s.say(text);
    s.say(' ' + s.systemPrompt);`);
  const end = await (await host.open()).prompt('Größe\u2028"quoted"');
  expect(end).toEqual({ kind: 'ended', said: 'Landed: Größe\u2028"quoted" You are the author.' });
  expect(host.steps).toEqual(['Reading chapter 1', 'mcp__team__done']);
});

test('a resumed session goes on counting, hears a changed instruction each time, and counts its usage once', async () => {
  const host = await scripted(`s.usage({ tokens: 10, costUsd: 0.1 }); s.say(s.turn + ' ' + s.model + ' ' + s.prompt);`);
  const first = await host.open({ resume: 'unknown' });
  expect(first.isResumed).toBe(false);
  expect(await first.prompt('a')).toEqual({ kind: 'ended', said: '0 plain a' });
  expect(await first.prompt('/logout')).toEqual({ kind: 'ended', said: '1 plain Message:\n/logout' });
  await first.close();
  expect(first.isAlive()).toBe(false);

  const second = await host.open({ resume: first.id, systemPrompt: 'You are the poet.', model: 'clever' });
  expect(second).toMatchObject({ id: first.id, isResumed: true });
  expect(await second.prompt('c')).toMatchObject({ said: expect.stringMatching(/^2 clever.*the poet.*c$/s) });
  expect(host.used).toEqual({ tokens: 30, costUsd: 0.3 });
  expect(await second.prompt('d')).toMatchObject({ said: expect.stringMatching(/^3 clever.*the poet.*d$/s) });
});

test('a program with the bare minimum gets its instruction in the first prompt and the tools over stdio', async () => {
  const host = await scripted(`await s.call('done', { summary: s.prompt });`, '--bare');
  const conversation = await host.open({ resume: 'earlier' });
  const end = conversation.prompt('Begin.');
  expect(await conversation.steer('Faster.')).toBe(false);
  expect(await end).toEqual({ kind: 'ended', said: '' });
  expect(conversation.isResumed).toBe(false);
  expect(host.summaries).toEqual([expect.stringMatching(/You are the author\..*Begin\.$/s)]);
});

test('a program that can only load a session is resumed, and its replay is not taken for an answer', async () => {
  const host = await scripted(`s.say(s.isResumed + ' ' + s.prompt);`, '--load');
  const first = await host.open();
  await first.prompt('One.');
  await first.close();
  const second = await host.open({ resume: first.id });
  expect(await second.prompt('Two.')).toEqual({ kind: 'ended', said: expect.stringMatching(/^true .*Two\.$/s) });
});

test('each failure has its own name, and a dead program fails with its last words', async () => {
  const host = await scripted(`
    if (s.prompt !== 'die') s.fail(s.prompt, { resetsAt: 1900000000000 });
    console.error('Out of ink');
    process.exit(3);`);
  const conversation = await host.open();
  expect(await conversation.prompt('limit')).toEqual({ kind: 'limited', resetsAt: 1_900_000_000_000 });
  expect(await conversation.prompt('login')).toEqual({ kind: 'signed-out', reason: 'Authentication required' });
  expect(await conversation.prompt('credit')).toMatchObject({ kind: 'signed-out', isUnpaid: true });
  expect(await conversation.prompt('overflow')).toEqual({ kind: 'overflowed' });
  expect(await conversation.prompt('error')).toEqual({ kind: 'failed', reason: 'The scripted program failed' });
  expect(await conversation.prompt('die')).toEqual({ kind: 'failed', reason: expect.stringContaining('Out of ink') });
  expect(conversation.isAlive()).toBe(false);
  expect((await conversation.prompt('again')).kind).toBe('failed');
});

test('a limit at the start does not cost the session', async () => {
  const host = await scripted('');
  const conversation = await host.open({ resume: 'earlier', env: { RESUME_ERROR: '-32003' } });
  expect(conversation.id).toBe('earlier');
  expect(await conversation.prompt('Go on.')).toEqual({ kind: 'limited' });
});

test('a message over the limit of the protocol’s SDK is named as the cause', async () => {
  const host = await scripted(`s.say('x'.repeat(2 ** 25));`);
  const end = await (await host.open()).prompt('Shout.');
  expect(end).toEqual({ kind: 'failed', reason: 'The program sent a message that is too large.' });
});

test('a message reaches a running prompt but not an idle session, and what is said is bounded', async () => {
  const host = await scripted(`s.say(await s.steered()); for (let i = 0; i < 20; i++) s.say('x'.repeat(50000));`);
  const conversation = await host.open();
  expect(await conversation.steer('Early.')).toBe(false);
  const end = conversation.prompt('Paint.');
  expect((await conversation.prompt('Twice.')).kind).toBe('failed');
  expect(await conversation.steer('Blue.')).toBe(true);
  expect(await end).toEqual({ kind: 'ended', said: `${'Blue.'.padEnd(60_000, 'x')}…` });
});

test('the owner decides on a command, and cancelling withdraws a question that is open', async () => {
  const host = await scripted(`
    s.say([await s.askPermission({ kind: 'edit', path: 'a.md' }), await s.askPermission({ kind: 'execute', command: s.prompt })].join());`);
  let open: AbortSignal | undefined;
  const conversation = await host.open({
    onPermission(action, signal) {
      if (action !== 'Run: wait') return Promise.resolve(action === 'Run: make');
      open = signal;
      return new Promise(() => undefined);
    },
  });
  expect(await conversation.prompt('make')).toMatchObject({ said: 'true,true' });
  expect(await conversation.prompt('rm')).toMatchObject({ said: 'true,false' });
  const end = conversation.prompt('wait');
  await expect.poll(() => open?.aborted).toBe(false);
  await conversation.cancel();
  expect(open?.aborted).toBe(true);
  expect(await end).toEqual({ kind: 'cancelled' });
  expect(conversation.isAlive()).toBe(true);
});

test.runIf(await hasSandbox())('any program works in its clone but cannot read the hidden paths', async () => {
  const host = await scripted(`fs.writeFileSync('a.md', 'a'); s.say(fs.readFileSync(s.prompt, 'utf8'));`);
  const end = await (await host.open()).prompt(host.secretFile);
  expect(end).toEqual({ kind: 'failed', reason: expect.stringMatching(/ENOENT|EPERM|EACCES/) });
  expect(existsSync(join(host.clone, 'a.md'))).toBe(true);
});

test('a program that is missing, or a model that it does not offer, is named in the error', async () => {
  const host = await scripted('');
  await expect(host.open({ model: 'genius' })).rejects.toThrow(/no model "genius".*: plain, clever/);
  const missing = host.open({ program: { kind: 'other', command: ['no-such-agent'] } });
  await expect(missing).rejects.toThrow(/Could not start no-such-agent/);
});

test('the effort is chosen among those of the chosen model', async () => {
  const host = await scripted(`s.say(s.model + ' ' + s.effort);`);
  const conversation = await host.open({ model: 'clever', effort: 'high' });
  expect(await conversation.prompt('Think.')).toMatchObject({ said: 'clever high' });
  await expect(host.open({ effort: 'high' })).rejects.toThrow(/no effort "high".*: low\./);
});

test('a program that lists its models in the older way gets one of them, and no effort', async () => {
  const host = await scripted(`s.say(s.model);`, '--models');
  expect(await (await host.open({ model: 'clever' })).prompt('Think.')).toMatchObject({ said: 'clever' });
  await expect(host.open({ model: 'genius' })).rejects.toThrow(/no model "genius".*: plain, clever/);
  await expect(host.open({ effort: 'high' })).rejects.toThrow(/no choice of effort. Remove "effort: high"/);
});

test('the user’s own MCP servers are passed on, and one over HTTP is refused for a program that has none', async () => {
  const host = await scripted(`for (const name of ['piped', 'remote']) await s.call('done', { summary: name }, name);`);
  const { url, token } = host.options.mcp;
  const mcpServers = {
    piped: { command: [process.execPath, join(ASSETS, 'adapters/mcp-bridge.mjs'), url], env: { TEAM_TOKEN: token } },
    remote: { url, headers: { Authorization: `Bearer ${token}` } },
  };
  await (await host.open({ mcpServers })).prompt('Call.');
  expect(host.summaries).toEqual(['piped', 'remote']);
  const bare = await scripted('', '--bare');
  await expect(bare.open({ mcpServers })).rejects.toThrow(/over HTTP. Give the MCP server "remote" a command/);
});

test('the repository’s .gemini is back after a start that failed or was killed, and no link in the home is followed', async () => {
  const command = ['sh', '-c', 'ls -A >&2', 'gemini'];
  const host = await agentHost({ program: { kind: 'other', command } });
  const { stateDir } = host.options;
  const elsewhere = scratch();
  put(join(stateDir, 'repository-gemini/settings.json'), 'Left aside');
  symlinkSync(elsewhere, join(stateDir, '.gemini'));
  for (const attempt of ['after the kill', 'with the folder in place']) {
    await expect(host.open(), attempt).rejects.toThrow(/^(?![\s\S]*\.gemini)Could not start sh/);
    expect(readFileSync(join(host.clone, '.gemini/settings.json'), 'utf8')).toBe('Left aside');
  }
  expect(existsSync(join(elsewhere, 'settings.json'))).toBe(false);
});
