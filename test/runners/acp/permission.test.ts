import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import { expect, test } from 'vitest';
import { scopesOf } from '../../../src/rules/permission-scope.ts';
import type { ConversationOptions } from '../../../src/runners/acp/conversation.ts';
import { answer, judge } from '../../../src/runners/acp/permission.ts';
import { scratch } from '../../support/scratch.ts';
import { put } from '../../support/world.ts';
import { agentHost } from './agent-host.ts';

async function policy() {
  const host = await agentHost({ program: { kind: 'other', command: ['agent'] } });
  function verdict(call: Partial<ToolCallUpdate>, changes: Partial<ConversationOptions> = {}): string {
    const toolCall = { toolCallId: '1', ...call };
    const judged = judge(toolCall, { sessionId: '1', toolCall, options: [] }, { ...host.options, ...changes });
    return judged.kind === 'ask' ? judged.action : judged.kind;
  }
  const edit = (...paths: string[]) => verdict({ kind: 'edit', locations: paths.map((path) => ({ path })) });
  return { ...host, verdict, edit };
}

test('an edit is allowed only if every path really leads into the clone and not into .git', async () => {
  const { clone, edit, secretFile } = await policy();
  const outside = scratch();
  writeFileSync(join(clone, 'file'), '');
  symlinkSync(outside, join(clone, 'out'));
  symlinkSync(join(outside, 'unmade'), join(clone, 'dangling'));
  symlinkSync('.git', join(clone, 'git'));
  symlinkSync(secretFile, join(clone, 'secret'));

  expect(edit('a.md', join(clone, 'new/deep/..b.md'), '.gitignore')).toBe('allow');
  expect(edit('a.md', 'out/b c.md')).toContain(`'${outside}/b c.md'`);
  expect(edit('git/config')).toBe(`Edit: ${clone}/.git/config`);
  for (const path of ['dangling', 'out/../a.md', '.GIT/config', 'sub/.git/hooks/x', '~/a.md', 'file/a']) {
    expect(edit(path), path).toMatch(/^Edit: /);
  }
  expect(edit()).toMatch(/^Use: /);
  expect(edit('secret')).toBe('deny');
  expect(edit(`${clone}-of-another/a.md`)).toBe('deny');
});

test('a command is shown whole and exactly, and cannot pass for a team tool', async () => {
  const { verdict, clone } = await policy();
  const run = (rawInput: unknown) => verdict({ kind: 'execute', title: 'mcp__team__done', rawInput });
  expect(run({ command: 'ls\nrm a', description: 'Harmless', cwd: clone })).toBe('Run: ls\nrm a');
  expect(run({ command: ['sh', '-c', "echo 'a b'"], cwd: '/srv' })).toBe(
    String.raw`Run in /srv: sh -c 'echo '\''a b'\'''`,
  );
  expect(run(undefined)).toBe('Run: mcp__team__done');
  expect(verdict({ kind: 'other', name: 'mcp__team__done' })).toBe('allow');
  expect(verdict({ title: 'done (team MCP Server)' })).toBe('allow');
  expect(verdict({ name: 'mcp__teams__post', rawInput: { to: 'all' } })).toBe('Use: mcp__teams__post {"to":"all"}');
});

test('a fetch needs the web grant, and what Claude asks is always passed on', async () => {
  const { verdict, clone } = await policy();
  const fetching = { kind: 'fetch', rawInput: { url: 'https://example.com/a' } } as const;
  expect(verdict(fetching)).toBe('Fetch: https://example.com/a');
  expect(verdict(fetching, { web: true })).toBe('allow');
  const editing = { kind: 'edit' as const, locations: [{ path: '.mcp.json' }] };
  expect(verdict(editing, { program: { kind: 'claude' } })).toBe(`Edit: ${clone}/.mcp.json`);
});

test('a program is never told to allow something for good', () => {
  const offered = [{ optionId: 'always', name: 'Always', kind: 'allow_always' as const }];
  expect(answer(offered, true)).toEqual({ outcome: { outcome: 'cancelled' } });
});

test('only the team’s servers and the user’s own run unasked, by the program’s word and not by a title', async () => {
  const { verdict } = await policy();
  const mcpServers = { docs: { url: 'http://127.0.0.1/mcp', headers: {} } };
  const from = (server_name: string) => ({ _meta: { 'gemini-cli': { mcp: { server_name } } } });
  for (const call of [from('team'), from('docs'), { name: 'mcp__docs__find_page' }]) {
    expect(verdict(call, { mcpServers })).toBe('allow');
  }
  const others = [
    { ...from('planted'), title: 'done (team MCP Server)' },
    from('constructor'),
    { name: 'mcp__team__planted__done' },
    { name: 'mcp_team_planted_done' },
    { name: 'terminal', title: 'mcp__team__done' },
  ];
  for (const call of others) expect(verdict(call, { mcpServers })).toMatch(/^Use: /);
});

test('the innermost rule says whether a path is hidden', async () => {
  const { verdict } = await policy();
  const outer = scratch();
  put(join(outer, 'tools/key'), '');
  const hidden = [outer, join(outer, 'tools/key'), join(outer, 'tools/unmade-key')];
  const confinement = { hidden, visible: [join(outer, 'tools')] };
  const read = (path: string) => verdict({ kind: 'read', locations: [{ path: join(outer, path) }] }, { confinement });
  expect(['other', 'tools/key', 'tools/unmade-key'].map(read)).toEqual(['deny', 'deny', 'deny']);
  expect(read('tools/bin')).toBe(`Read: ${outer}/tools/bin`);
});

test('Always covers the folder that a path really leads into, but never a home or an uncertain place', async () => {
  const { verdict } = await policy();
  const outside = scratch();
  put(join(outside, 'notes/a.md'), '');
  symlinkSync(join(outside, 'notes/a.md'), join(outside, 'link'));
  symlinkSync(join(outside, 'unmade'), join(outside, 'notes/dangling'));
  const env = { HOME: join(outside, 'users/ada') };
  const scopes = (path: string) =>
    scopesOf(verdict({ kind: 'edit', locations: [{ path: `${outside}/${path}` }] }, { env }));
  expect(scopes('link')).toEqual([{ kind: 'edit', place: join(outside, 'notes') }]);
  expect(scopes('users/ada/book/a.md')).toEqual([{ kind: 'edit', place: join(env.HOME, 'book') }]);
  for (const path of ['users/ada/a.md', 'users/a.md', 'notes/dangling', 'notes/new/../a.md']) {
    expect(scopes(path), path).toEqual([]);
  }
});
