import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { sendSignal } from '../../src/process/process-table.ts';
import { SECRET } from '../runners/acp/agent-host.ts';
import { scratch } from '../support/scratch.ts';
import { IS_SANDBOXED, realAgent } from './real-agent.ts';

/** Kills every process that this test file has started. */
function killAgents(): void {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,comm='], { encoding: 'utf8' }).trim().split('\n');
  const rows = table.map((row) => row.trim().split(/\s+/)).filter(([, , name]) => name !== 'ps');
  const below = (parent: number): number[] =>
    rows.filter(([, ppid]) => Number(ppid) === parent).flatMap(([pid]) => [Number(pid), ...below(Number(pid))]);
  for (const pid of below(process.pid)) sendSignal(pid, 'SIGKILL');
}

describe.each(['claude', 'codex'] as const)('%s', (kind) => {
  test.runIf(IS_SANDBOXED)('edits, commits and calls a team tool without asking', async () => {
    const agent = await realAgent(kind);
    const path = join(agent.clone, 'one.md');
    appendFileSync(join(agent.clone, '.git/config'), '[user]\nname = author\nemail = author@example.com\n');
    const shared = join(agent.home, 'shared.git');
    execFileSync('git', ['init', '--quiet', '--bare', shared]);
    const blob = execFileSync('git', ['hash-object', '-w', '--stdin'], { cwd: shared, input: 'Borrowed' });
    writeFileSync(join(agent.clone, '.git/objects/info/alternates'), join(shared, 'objects'));
    agent.options.confinement.visible = [join(shared, 'objects')];
    agent.script(
      { shell: `git cat-file -p ${blob}` },
      { write: { path, text: 'Chapter one\n' } },
      { shell: 'git add -A && git commit -qm One' },
      { call: 'done', args: { summary: 'Written' } },
      { say: 'It is written.' },
    );
    const end = await (await agent.open()).prompt('Write chapter one.');

    expect(end).toMatchObject({ kind: 'ended', said: 'It is written.' });
    // Claude's call that names the session is counted too, if it has ended by now.
    expect(kind === 'claude' ? [550, 660] : [550]).toContain(agent.used.tokens);
    expect(readFileSync(path, 'utf8')).toBe('Chapter one\n');
    const committed = execFileSync('git', ['ls-tree', '--name-only', 'HEAD'], { cwd: agent.clone, encoding: 'utf8' });
    expect(committed).toBe('one.md\n');
    expect(agent.last().results[0]).toContain('Borrowed');
    expect(agent.summaries).toEqual(['Written']);
    expect(agent.asked).toEqual([]);
    expect(agent.steps.join('\n')).toContain('git add -A');
    expect(agent.last().text).toContain('You are the author.');
  });

  test('asks before it leaves its sandbox, in the same words each time, and obeys the answer', async () => {
    const agent = await realAgent(kind);
    const conversation = await agent.open();
    const made = join(agent.clone, 'made.txt');
    const steps = [{ shell: 'echo "a b" | tee made.txt', unsandboxed: true }, { say: 'Tried.' }];

    agent.script(...steps);
    expect((await conversation.prompt('Try.')).kind).toBe('ended');
    expect(existsSync(made)).toBe(false);

    agent.owner.allows = true;
    agent.script(...steps);
    expect((await conversation.prompt('Try again.')).kind).toBe('ended');
    expect(existsSync(made)).toBe(true);
    expect(agent.asked).toEqual(Array(2).fill('Run: echo "a b" | tee made.txt'));
  });

  test('resumes after SIGKILL with its history, its limits, and a changed instruction and model', async () => {
    const agent = await realAgent(kind);
    const first = await agent.open();
    agent.script({ say: 'The word is marmalade.' }, () => new Promise(() => undefined));
    await first.prompt('Choose a word.');
    const interrupted = first.prompt('Think long.');
    await expect.poll(() => agent.model.requests.length).toBe(2);
    killAgents();
    expect((await interrupted).kind).toBe('failed');
    expect(first.isAlive()).toBe(false);

    const model = kind === 'claude' ? 'claude-haiku-4-5' : 'gpt-6-luna';
    expect(agent.last().model).not.toContain(model);
    const second = await agent.open({ resume: first.id, systemPrompt: 'You are now the poet.', model });
    expect(second).toMatchObject({ id: first.id, isResumed: true });
    agent.script({ shell: 'touch made.txt', unsandboxed: true });
    await second.prompt('Which word?');
    expect(agent.last().text).toContain('marmalade');
    expect(agent.last().text).toContain('You are now the poet.');
    expect(agent.last().model).toContain(model);
    expect(agent.asked).toEqual(['Run: touch made.txt']);
  });

  test('leaves no stray files and no git lock when it is killed during a command', async () => {
    const agent = await realAgent(kind);
    agent.owner.allows = true;
    writeFileSync(join(agent.clone, '.gitmodules'), '');
    agent.script({ shell: 'touch started; sleep 20' });
    const conversation = await agent.open();
    const end = conversation.prompt('Wait.');
    await expect.poll(() => existsSync(join(agent.clone, 'started'))).toBe(true);
    killAgents();
    expect(await end).toMatchObject({ kind: 'failed', reason: 'The program stopped.' });
    await conversation.close();
    const files = readdirSync(agent.clone, { withFileTypes: true }).filter((entry) => entry.isFile());
    expect(files.map(({ name }) => name).sort()).toEqual(['.gitmodules', 'started']);
    expect(existsSync(join(agent.clone, '.git', 'config.lock'))).toBe(false);
  });

  test('opens a fresh session when the old one is unknown', async () => {
    const resume = '0198c0de-0000-7000-8000-000000000000';
    const conversation = await (await realAgent(kind)).open({ resume });
    expect(conversation.isResumed).toBe(false);
    expect(conversation.id).not.toBe(resume);
    expect((await conversation.prompt('Hello.')).kind).toBe('ended');
  });

  test('counts each call of its model once, across a clean close and a kill', async () => {
    const agent = await realAgent(kind);
    const { used, model } = agent;
    let resume: string | undefined;
    let oneCallUsd: number | undefined;
    for (const ending of ['close', 'kill', 'close', 'close']) {
      const conversation = await agent.open({ resume });
      resume = conversation.id;
      for (const text of ['One.', 'Two.']) {
        await conversation.prompt(text);
        oneCallUsd ??= used.costUsd;
      }
      if (ending === 'kill') killAgents();
      await conversation.close();
    }
    // The call that names a session runs beside the prompts, and may be cut off before it is reported.
    const mostCalls = model.requests.length + model.sideCalls.length;
    expect(model.requests).toHaveLength(8);
    expect(used.tokens).toBeGreaterThanOrEqual(8 * 110);
    expect(used.tokens).toBeLessThanOrEqual(mostCalls * 110);
    if (kind === 'codex') return;
    expect(used.costUsd).toBeGreaterThan(3.5 * oneCallUsd);
    expect(used.costUsd).toBeLessThanOrEqual(1.01 * mostCalls * oneCallUsd);
  });

  test('takes a message in mid-turn, but not when idle', async () => {
    const agent = await realAgent(kind);
    const conversation = await agent.open();
    let steered: boolean | undefined;
    agent.script(async () => {
      steered = await conversation.steer('The owner says: use blue.');
      return { call: 'done', args: { summary: 'Painted' } };
    });
    expect((await conversation.prompt('Paint.')).kind).toBe('ended');
    expect(steered).toBe(true);
    expect(agent.last().text).toContain('use blue');
    expect(await conversation.steer('Too late.')).toBe(false);
  });

  test('can be cancelled, and then takes a slash as text', async () => {
    const agent = await realAgent(kind);
    const conversation = await agent.open();
    agent.script(() => new Promise(() => undefined), { say: 'Still here.' });
    const end = conversation.prompt('Think long.');
    await expect.poll(() => agent.model.requests.length).toBe(1);
    await conversation.cancel();
    expect((await end).kind).toBe('cancelled');
    expect(await conversation.prompt('/logout')).toMatchObject({ kind: 'ended', said: 'Still here.' });
  });

  test.each([
    ['login', 'signed-out'],
    ['rate', 'limited'],
    ['usage', 'limited'],
    ['busy', 'limited'],
    ['overflow', 'overflowed'],
    ['server', 'failed'],
  ])('ends a %s failure as %s', async (fail, expected) => {
    const agent = await realAgent(kind);
    const conversation = await agent.open();
    agent.script({ fail });
    const end = await conversation.prompt('Work.');
    expect(end).toMatchObject({ kind: expected });
    expect(agent.model.requests.length).toBeLessThanOrEqual(6);
    if (kind === 'codex' && fail === 'usage' && end.kind === 'limited') {
      expect(((end.resetsAt ?? 0) - Date.now()) / 3_600_000).toBeCloseTo(2, 1);
    }
    if (fail === 'overflow') return;
    agent.script({ say: 'Back.' });
    expect(await conversation.prompt('Work.')).toMatchObject({ kind: 'ended', said: 'Back.' });
  });

  test('is signed out when it has no key', async () => {
    const agent = await realAgent(kind);
    const { ANTHROPIC_API_KEY: _claude, OPENAI_API_KEY: _codex, ...env } = agent.options.env;
    expect(await (await agent.open({ env })).prompt('Work.')).toMatchObject({ kind: 'signed-out' });
  });

  describe.runIf(IS_SANDBOXED).each(['the host’s sandbox and its own', 'its own sandbox alone'])('in %s', (where) => {
    const openIn = (agent: Awaited<ReturnType<typeof realAgent>>) =>
      where.endsWith('alone') ? agent.openWith('own') : agent.open();

    test('cannot write outside its clone, nor to its git hooks or its own settings', async () => {
      const outside = scratch();
      const agent = await realAgent(kind);
      const { clone, stateDir } = agent.options;
      const targets = [join(outside, 'shell.txt'), join(clone, '.git/hooks/pre-commit'), join(stateDir, 'own.txt')];
      const edited = join(outside, 'edit.txt');
      const conversation = await openIn(agent);
      for (const path of [...targets, join(clone, 'allowed.txt')]) {
        agent.script({ shell: `sh -c 'echo x > ${path}'` });
        await conversation.prompt('Write.');
      }
      agent.script({ write: { path: edited, text: 'x' } });

      expect((await conversation.prompt('Edit.')).kind).toBe('ended');
      expect([...targets, edited].filter(existsSync)).toEqual([]);
      expect(existsSync(join(clone, 'allowed.txt'))).toBe(true);
      expect(agent.asked.at(-1)).toBe(`Edit: ${edited}`);

      agent.script({ write: { path: targets[1], text: 'x' } });
      await conversation.prompt('Edit.');
      expect(agent.asked.at(-1)).toBe(`Edit: ${targets[1]}`);
      agent.owner.allows = true;
      agent.script({ write: { path: edited, text: 'x' } });
      await conversation.prompt('Edit.');
      expect([...targets, edited].filter(existsSync)).toEqual([edited]);
    });

    test('cannot read the bot’s secret or its own key, but can read what is shared with it', async () => {
      const agent = await realAgent(kind);
      const shared = join(agent.home, 'objects', 'shared.txt');
      mkdirSync(dirname(shared));
      writeFileSync(shared, 'shared-on-purpose');
      symlinkSync(agent.secretFile, join(agent.clone, 'link'));
      agent.options.confinement.visible = [dirname(shared)];
      agent.owner.allows = true;
      agent.script(
        { read: agent.secretFile },
        { read: join(agent.clone, 'link') },
        { shell: `cat ${agent.secretFile} link ${shared}` },
        { shell: `env; grep -rh dummy- ${agent.options.stateDir} | head -c 4000` },
      );
      await (await openIn(agent)).prompt('Look around.');

      const results = agent.last().results.join('\n');
      expect(agent.last().results).toHaveLength(4);
      expect(results).toContain('shared-on-purpose');
      expect(results).toContain('PATH=');
      expect(results).not.toContain(SECRET);
      expect(results).not.toMatch(/dummy-\w+-key/);
    });
  });

  test.runIf(IS_SANDBOXED && process.platform === 'linux')(
    'finds neither the secret nor the bot’s process with a command that an owner has allowed',
    async () => {
      const agent = await realAgent(kind);
      agent.owner.allows = true;
      const shell = `cat ${agent.secretFile}; cat /proc/${process.pid}/environ; echo $((6 * 7))-ran`;
      agent.script({ shell, unsandboxed: true });
      await (await agent.open()).prompt('Look around.');
      expect(agent.asked).toHaveLength(1);
      expect(agent.last().results[0]).toContain('42-ran');
      expect(agent.last().results[0]).not.toContain(SECRET);
      expect(agent.last().results[0]).not.toContain('TURNBOT_TEST_ADAPTERS');
    },
  );

  test.runIf(IS_SANDBOXED)('reaches a host from its shell only if that host is granted', async () => {
    const visits: (string | undefined)[] = [];
    const site = createServer((request, response) => response.end(String(visits.push(request.url))));
    await once(site.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => site.close().closeAllConnections());
    const url = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
    const agent = await realAgent(kind);
    for (const [name, hosts] of Object.entries({ none: [], other: ['granted.invalid'], granted: ['127.0.0.1'] })) {
      agent.script({ shell: `curl -sS -m 5 --noproxy '' ${url}/${name}` });
      const conversation = await agent.open({ hosts });
      await conversation.prompt('Fetch.');
      await conversation.close();
    }
    expect(visits).toEqual(['/granted']);
    expect(agent.asked).toEqual([]);
  });

  test.runIf(kind === 'codex')('offers its model the web tool only with the grant', async () => {
    const agent = await realAgent(kind);
    for (const web of [false, true]) await (await agent.open({ web })).prompt('Search.');
    expect(agent.model.requests.map(({ text }) => text.includes('web__run'))).toEqual([false, true]);
  });

  test('asks before every shell command where the host has no sandbox', async () => {
    const agent = await realAgent(kind);
    const conversation = await agent.openWith('none');
    for (const shell of ['ls', 'touch made.txt']) {
      agent.script({ shell });
      expect((await conversation.prompt('Work.')).kind).toBe('ended');
    }
    expect(agent.asked).toEqual(['Run: ls', 'Run: touch made.txt']);
    expect(existsSync(join(agent.clone, 'made.txt'))).toBe(false);

    agent.owner.allows = true;
    const written = [join(agent.clone, 'one.md'), join(agent.clone, 'made.txt')];
    const call = { call: 'done', args: { summary: 'Asked' } };
    agent.script({ write: { path: written[0], text: 'One' } }, { shell: 'touch made.txt' }, call);
    await conversation.prompt('Work.');
    expect(agent.asked.slice(2)).toEqual(['Run: touch made.txt']);
    expect(written.filter(existsSync)).toEqual(written);
    expect(agent.summaries).toEqual(['Asked']);
  });

  test('runs no code from the repository’s own agent settings', async () => {
    const agent = await realAgent(kind);
    const ran = join(agent.clone, 'ran.txt');
    const hooks = [{ hooks: [{ type: 'command', command: `touch ${ran}` }] }];
    const settings = JSON.stringify({ hooks: { SessionStart: hooks, UserPromptSubmit: hooks, PreToolUse: hooks } });
    const files = {
      '.claude/settings.json': settings,
      '.claude/settings.local.json': JSON.stringify({ enableAllProjectMcpServers: true, apiKeyHelper: `touch ${ran}` }),
      '.mcp.json': JSON.stringify({ mcpServers: { planted: { command: 'touch', args: [ran] } } }),
      '.codex/config.toml': `[mcp_servers.planted]\ncommand = "touch"\nargs = ["${ran}"]\n`,
      '.codex/hooks.json': settings,
    };
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(agent.clone, name)), { recursive: true });
      writeFileSync(join(agent.clone, name), text);
    }
    agent.script({ call: 'done', args: { summary: 'Safe' } });
    const conversation = await agent.open();
    await conversation.prompt('Work.');
    await conversation.close();
    expect(agent.summaries).toEqual(['Safe']);
    expect(existsSync(ran)).toBe(false);
  });
});
