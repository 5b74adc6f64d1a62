import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeWorld, runningTeam } from '../support/team.ts';
import { until } from '../support/until.ts';

const agents = { coordinator: {}, critic: { owns: ['reports/**'] }, editor: {} };

describe('with the CLI and no bot', () => {
  test('done lands committed and uncommitted work with the moved turn, over whatever was pushed meanwhile', async () => {
    const world = makeWorld({
      agents,
      team: { humans: ['ada@example.com'] },
      files: { 'reports/old.md': 'one\n2\n3\n4\nfive\n', 'reports/gone.md': 'x' },
    });
    const [boss, critic, editor] = ['coordinator', 'critic', 'editor'].map((name) =>
      world.clone(name, { TURNBOT_AGENT: name }),
    );
    expect((await boss.turnbot('assign', 'critic', 'Read', 'chapters', '1-10')).stdout).toBe(
      'Order 1: the critic has the turn.\nNobody has joined as the critic yet, so its order will wait for that.\n',
    );
    expect((await critic.turnbot('inbox')).stdout).toContain('## Order 1 from coordinator\n\nRead chapters 1-10');

    const { tip } = world;
    editor.write({ 'typos.md': 'Fixed.' });
    const outOfTurn = await editor.turnbot('done', 'Typos fixed');
    expect(outOfTurn).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^Not your turn: the critic has had order 1 for .* turnbot assign editor/),
    });
    expect(await editor.turnbot('assign', 'critic', 'More')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Only owners and the coordinator'),
    });
    expect((await editor.turnbot('assign', 'critic')).code).toBe(2);
    expect((await world.clone('nobody').turnbot('mail', 'critic', 'Hello')).stderr).toContain('can only read');
    expect(world.tip).toBe(tip);

    critic.write({ 'reports/old.md': 'ONE\n2\n3\n4\nfive\n' });
    critic.git('commit', '-qam', 'Shout the first line');
    critic.write({ 'reports/żółć 1.md': 'Weak.\n', 'reports/gone.md': null });
    world.clone('ada').push({ 'reports/old.md': 'one\n2\n3\n4\nFIVE\n', 'notes.md': 'Mine.' }, 'An outside commit');
    const done = await critic.turnbot('done', 'Three weak openings [skip ci]', '--next', 'editor');
    expect(done).toMatchObject({ code: 0, stdout: expect.stringContaining('The editor has the turn.') });

    expect(world.turn).toBe('editor 2');
    expect(world.file('reports/old.md')).toBe('ONE\n2\n3\n4\nFIVE');
    expect(world.file('reports/żółć 1.md')).toBe('Weak.');
    expect(world.file('reports/gone.md')).toBeUndefined();
    expect(world.git('log', '-3', '--format=%B')).toContain('Shout the first line');
    expect(world.git('log', '-3', '--format=%B')).not.toContain('[skip ci]');
    expect(world.git('log', '--merges')).toBe('');
    expect(world.git('fsck', '--strict', '--no-dangling')).toBe('');
    expect([critic.git('status', '--porcelain'), critic.git('rev-parse', 'HEAD')]).toEqual(['', world.tip]);
    expect(readFileSync(join(critic.dir, 'notes.md'), 'utf8')).toBe('Mine.');

    expect((await critic.turnbot('done', '--order', '1', 'Again')).stderr).toContain('Order 1 is already closed');
    expect((await boss.turnbot('inbox')).stdout).toMatch(/Order 1 is done \(commit \w{7}\): Three weak openings/);
    expect((await world.status()).of('coordinator')).toMatchObject({ unread: 0, budgetLeft: 9 });
  });

  test('work that fails a gate is refused, and the clone and the remote stay as they were', async () => {
    const world = makeWorld({ agents });
    const critic = world.clone('critic', { TURNBOT_AGENT: 'critic' });
    await world.owner('assign', 'critic', 'Read');
    const { tip } = world;
    critic.write({ 'README.md': 'Mine now.', '.turnbot/team.yaml': 'format: 1\nname: mine\n' });
    const before = critic.git('status', '--porcelain');
    const refused = await critic.turnbot('done', 'Read it');
    expect(refused.stderr).toContain(".turnbot/team.yaml: no agent may change the team's settings");
    expect(critic.git('status', '--porcelain')).toBe(before);

    critic.git('checkout', '.turnbot');
    expect((await critic.turnbot('check')).stderr).toContain('README.md: critic may change only reports/**');
    expect((await critic.turnbot('done', 'Read it')).code).toBe(1);
    expect(world.tip).toBe(tip);

    await critic.turnbot('done', 'Read it');
    expect(world.file('README.md')).toBe('A book.');
    expect((await world.owner('order', 'accept', '1')).code).toBe(0);
    expect([world.file('README.md'), world.turn]).toEqual(['Mine now.', 'none']);
  });

  test('a late done does not end the order that came after its own', async () => {
    const world = makeWorld({ agents });
    const critic = world.clone('critic', { TURNBOT_AGENT: 'critic' });
    await world.owner('assign', 'critic', 'First');
    await critic.turnbot('inbox');
    await world.owner('assign', 'critic', 'Second');
    await world.owner('cancel');
    expect((await critic.turnbot('done', 'The first')).stderr).toContain('Order 1 is already closed');
    expect(world.turn).toBe('critic 2');
  });

  test('writers that race all get in, each once', async () => {
    const world = makeWorld({ agents });
    const clones = [1, 2, 3, 4, 5].map(() => world.clone('coordinator', { TURNBOT_AGENT: 'coordinator' }));
    const results = await Promise.all(clones.map((clone) => clone.turnbot('assign', 'critic', 'The same words')));
    expect(results.map(({ stdout }) => /Order (\d)/.exec(stdout)?.[1]).sort()).toEqual(['1', '2', '3', '4', '5']);
    expect((await world.status()).of('coordinator').budgetLeft).toBe(5);
  });
});

describe('with plain git', () => {
  test('a turn that moved with no signal is noticed, and the signals are sent (S1)', async () => {
    const { world, command, sees, say, matching } = await runningTeam({ agents });
    await command('assign critic Read');
    say('critic', 'Mind the commas');
    await expect.poll(() => world.file('.turnbot/mail/critic/1.md')).toContain('Mind the commas');
    const anonymous = world.clone('somebody');
    const work = anonymous.push({ 'reports/1.md': 'Weak.', '.turnbot/mail/critic/1.md': null });
    anonymous.push({ '.turnbot/TURN': '\uFEFFEditor \r\n' }, 'Fix the weak openings');

    expect((await sees(undefined, /Done · order 1/)).text).toContain(`${work.slice(0, 7)} · Fix the weak openings`);
    expect((await sees('editor', /Your turn · order 2 · Fix the weak openings/)).sender).toBe('critic');
    expect(world.turn).toBe('editor 2');
    expect((await world.status()).of('critic')).toMatchObject({ budgetLeft: 9, unread: 0 });

    // A pull that merges puts the remote's line second.
    const editor = world.clone('editor');
    editor.write({ 'chapter.md': 'Strong.', '.turnbot/TURN': 'none\n' });
    editor.git('add', '-A');
    editor.git('commit', '-qm', 'Openings fixed');
    await command('fact The keeper was left-handed');
    editor.git('pull', '-q', '--no-rebase', '--no-edit');
    editor.git('push', '-q');
    await sees('critic', /Done · order 2 · \w{7} · Openings fixed/);
    expect(world.file('.turnbot/facts.md')).toContain('left-handed');
    expect(matching(undefined, /undone/)).toEqual([]);
  });

  test('pushed work that fails the gates reopens its order, and after three failures the owner decides', async () => {
    const { world, command, sees, press, matching, chat } = await runningTeam({ agents });
    await command('mail editor A private note');
    await command('assign critic Read');
    const critic = world.clone('critic');
    const handIn = async (files: Record<string, string | null>, failures: number) => {
      critic.push({ ...files, '.turnbot/TURN': 'editor\n' });
      await expect.poll(() => matching('critic', /did not pass the gates/)).toHaveLength(failures);
      expect(world.turn).toBe('critic 1');
    };
    await handIn({ '.turnbot/mail/editor/1.md': null }, 1);
    expect(world.file('.turnbot/mail/editor/1.md')).toContain('A private note');
    await handIn({ 'README.md': 'Mine now.', 'reports/1.md': 'Fine.' }, 2);
    expect(world.file('.turnbot/orders/0/1.md')).toContain('README.md: critic may change only reports/**');
    await handIn({}, 3);
    expect(matching('editor', /Your turn/)).toEqual([]);

    const alert = await sees('critic', /failed the gates 3 times/);
    expect(alert).toMatchObject({
      notified: [chat.owner],
      buttons: ['Accept', 'Revert', 'Retry', 'Show it', 'Snooze'],
    });
    await press('critic', alert, 'Revert');
    expect([world.file('README.md'), world.file('reports/1.md'), world.turn]).toEqual(['A book.', undefined, 'none']);
  });

  test('silence after pushed work offers Mark done, and a commit out of turn can be reverted', async () => {
    const { world, command, sees, press } = await runningTeam({
      agents,
      team: { stall: { pickUp: 'off', silence: '400ms' } },
    });
    await command('assign critic Read');
    world.clone('critic').push({ 'reports/1.md': 'Weak.' });
    world.clone('editor').push({ 'stray.md': 'Out of turn.' });
    await press('editor', await sees('editor', /changed the work out of turn/), 'Revert');
    expect(world.file('stray.md')).toBeUndefined();

    await press(
      'critic',
      await sees('critic', /^@\S+ The critic pushed work for order 1 but has not passed the turn/),
      'Mark done',
    );
    await sees(undefined, /Done · order 1/);
    await sees('critic', /Resolved: The critic pushed work/);
    await until(() => world.git('log', '--format=%B').includes('"stalled"'));
    expect((await command('digest')).text).toContain('Lost to stalls');
  });

  test('the order of an agent that does not exist waits, and its first sign resolves the alert (S5)', async () => {
    const { world, command, sees, matching, chat } = await runningTeam({
      agents,
      team: { stall: { pickUp: '300ms' } },
    });
    await command('assign critic Read');
    expect((await sees('critic', /Nobody has joined as the critic/)).notified).toEqual([chat.owner]);
    expect(matching('critic', /^Reminder/)).toMatchObject([{ notified: [] }]);
    const critic = world.clone('critic', { TURNBOT_AGENT: 'critic' });
    await critic.turnbot('status');
    await sees('critic', /Resolved: Nobody has joined/);
    expect(existsSync(join(critic.dir, '.turnbot/orders/0/1.md'))).toBe(true);
    expect(world.turn).toBe('critic 1');
  });
});
