import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.ts';
import { shellTeam } from '../support/shell-team.ts';
import { makeWorld, runningTeam } from '../support/team.ts';
import { until } from '../support/until.ts';
import { put } from '../support/world.ts';

/** A gate that waits for the test before it runs `check`. They speak through its checkout, which is all that it can write. */
function heldGate(check = ':') {
  const folder = join(scratch(), 'tmp');
  mkdirSync(folder);
  const checkouts = () => readdirSync(folder).map((name) => join(folder, name, 'work'));
  const waiting = () => checkouts().filter((dir) => existsSync(join(dir, 'started')) && !existsSync(join(dir, 'go')));
  return {
    env: { TMPDIR: folder },
    files: { '.turnbot/gates/test.sh': `#!/bin/sh\ntouch started\nuntil [ -e go ]; do sleep 0.02; done\n${check}\n` },
    waiting,
    /** Waits for its next run, and lets that go on after `meanwhile`. */
    async release(meanwhile = (): unknown => undefined) {
      const dir = await until(() => waiting()[0]);
      await meanwhile();
      put(join(dir, 'go'), '');
    },
  };
}

test('a gate runs again when a colleague changes the work under it, and not for the record or files outside its `in`', async () => {
  const gate = heldGate('node src/index.js');
  const { world, assign, finished, sees, command } = await shellTeam({
    env: gate.env,
    team: { gates: { scripts: { test: { in: ['src/**'] } } } },
    files: { ...gate.files, 'src/index.js': '', 'src/util.js': '' },
  });
  const bob = world.clone('Bob');
  await assign(
    `grep -q "went wrong" "$WORLD_DIR/prompt" && echo '// Alone.' > src/index.js || echo "require('./util.js')" > src/index.js`,
  );
  await gate.release(() => bob.push({ 'src/util.js': null }));
  await gate.release();
  await sees('author', /Order 1 did not pass the gates/);
  expect(world.file('src/index.js')).toBe('');

  await gate.release(async () => {
    bob.push({ 'docs/a.md': 'Outside.\n' });
    expect((await command('fact The keeper was left-handed')).text).toContain('recorded');
  });
  await finished(1);
  expect([world.file('src/index.js'), world.file('docs/a.md')]).toEqual(['// Alone.', 'Outside.']);
  await finished(await assign('echo More > docs/b.md'));
});

test('after five reruns the order is parked, and Accept lands it with no further run', async () => {
  const gate = heldGate();
  const { world, assign, finished, sees, press } = await shellTeam({ env: gate.env, files: gate.files });
  const bob = world.clone('Bob');
  await assign('echo Mine > mine.md');
  for (let run = 0; run <= 5; run++) await gate.release(() => bob.push({ 'busy.md': `Change ${run}\n` }));
  const alert = await sees('author', /could not be checked, because others changed the repository each time/);
  expect([alert.buttons.slice(0, 2), world.turn, gate.waiting()]).toEqual([['Accept', 'Retry'], 'none', []]);
  await press('author', alert, 'Accept');
  await finished(1);
  expect([world.file('mine.md'), world.file('busy.md')]).toEqual(['Mine', 'Change 5']);
});

test('while a pushed hand-in is judged, once, commands and replies are recorded under their own titles', async () => {
  const gate = heldGate('! grep -Hn Draft "$@"');
  const { world, command, say, sees, matching } = await runningTeam({
    agents: { critic: {}, editor: {} },
    env: gate.env,
    files: gate.files,
  });
  await command('assign critic Read');
  const critic = world.clone('critic');
  critic.push({ 'report.md': 'Draft\n', '.turnbot/TURN': 'editor\n' }, 'Read it');
  await gate.release(async () => {
    expect((await command('pause')).text).toMatch(/paused/i);
    expect(world.git('log', '-1', '--format=%s', 'main')).toBe('owner: pause [skip ci]');
    say('editor', 'Mind the commas');
    await until(() => world.file('.turnbot/mail/editor/1.md'));
    await command('resume');
    // TURN must not show the order again, which would tell its agent that it had failed.
    expect(world.turn).toBe('none');
    expect((await world.owner('status')).said).toContain('handed in, waits for the gates');
  });
  await sees('critic', /Order 1 did not pass the gates: report.md: Draft/);
  expect(world.turn).toBe('critic 1');

  critic.push({ 'report.md': 'Final\n', '.turnbot/TURN': 'editor\n' }, 'Read it again');
  await gate.release(() => world.clone('Bob').push({ 'report.md': 'Draft by Bob\n' }));
  await sees(undefined, /Done · order 1 · \w{7} · Read it again/);
  expect([world.turn, matching(undefined, /undone/)]).toEqual(['editor 2', []]);
});

test('a cancel ends the gate of its order', async () => {
  const gate = heldGate();
  const { assign, command, sees } = await shellTeam({ env: gate.env, files: gate.files });
  await assign('echo Mine > mine.md');
  await until(() => gate.waiting()[0]);
  await command('cancel');
  await sees('author', /work on order 1 is kept/);
  expect(gate.waiting()).toEqual([]);
});

test("a joined agent's verdict holds for the commit that it names, and for no other", async () => {
  const files = { '.turnbot/gates/test.sh': '#!/bin/sh\n! grep -Hn Draft "$@"\n' };
  const { world, command, sees } = await runningTeam({ agents: { critic: {} }, files });
  await command('assign critic Read');
  const critic = world.clone('critic');
  const passed = critic.push({ 'report.md': 'Final\n' });
  critic.push({ 'report.md': 'Draft\n' });
  const request = {
    at: Date.now(),
    by: { kind: 'agent', name: 'critic' },
    action: { kind: 'done', summary: 'Read', judged: passed },
  };
  critic.push({}, `Done\n\nTurnbot-Request: x\nTurnbot-Action: ${JSON.stringify(request)}`);
  await sees('critic', /Order 1 did not pass the gates/);
});

test('reading a pushed hand-in runs no script', async () => {
  const gate = heldGate();
  const world = makeWorld({ agents: { critic: {} }, files: gate.files });
  await world.owner('assign', 'critic', 'Read');
  world.clone('critic').push({ 'report.md': 'Fine.\n', '.turnbot/TURN': 'none\n' });
  expect((await world.clone('Bob').turnbot('status')).said).toContain('handed in, waits for the gates');
  expect((await world.owner('mail', 'critic', 'Thanks')).code).toBe(0);
});
