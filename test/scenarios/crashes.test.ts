import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ledgerOf, processesWith, shiftedClock } from '../support/faults.ts';
import { removeFolder } from '../support/scratch.ts';
import { runningTeam, WRITER } from '../support/team.ts';
import { until } from '../support/until.ts';
import { put, type World } from '../support/world.ts';

function mirrorOf(world: World) {
  const teams = join(world.home, 'work/bot/teams');
  return join(teams, readdirSync(teams)[0] ?? '', 'mirror.git');
}

test('after SIGKILL in mid-run no orphan lives, the work goes on, and nothing is refilled or posted again', async () => {
  const { world, chat, bot, command, sees, matching } = await runningTeam({
    agents: { critic: { runner: 'slow' }, author: {} },
    scripts: {
      slow: `if (!read('half.md')) {
          write('half.md', 'The first half.');
          turnbot('mail', 'author', 'I have begun.');
          await flag('never');
        }
        write('whole.md', read('half.md') + ' The rest.');`,
    },
  });
  await command('assign critic Read');
  await sees('author', /I have begun/);
  const second = await world.launch(chat).result();
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('already running') });
  expect(processesWith(`${world.dir}/slow.mjs`)).toBe(1);

  await bot.stop('SIGKILL');
  await expect.poll(() => processesWith(`${world.dir}/slow.mjs`)).toBe(0);
  for (const lock of ['refs/turnbot/fetched.lock', 'packed-refs.lock', 'config.lock'])
    put(join(mirrorOf(world), lock), '');
  await world.start(chat);
  await sees(undefined, /Done · order 1/);
  expect(world.file('whole.md')).toBe('The first half. The rest.');
  expect(world.runs()).toHaveLength(2);
  expect((await world.status()).of('critic').budgetLeft).toBe(9);
  expect(matching('critic', /Your turn/)).toHaveLength(1);
  expect(matching('author', /I have begun/)).toHaveLength(1);
});

test('a running bot gets over a lock, a damaged mirror and a deleted home by itself', async () => {
  const { world, chat, bot, sees, matching } = await runningTeam({
    agents: { critic: { runner: 'writer' }, coordinator: {} },
    team: { coordinator: 'coordinator' },
    scripts: { writer: WRITER },
  });
  const coordinator = world.clone('coordinator', { TURNBOT_AGENT: 'coordinator' });
  const assign = (order: number) => coordinator.turnbot('assign', 'critic', `Read chapter ${order}`);
  const landed = (order: number) => until(() => world.file(`critic/${order}.md`));

  put(join(mirrorOf(world), 'refs/turnbot/fetched.lock'), '');
  await assign(1);
  await landed(1);

  const objects = join(mirrorOf(world), 'objects');
  for (const name of readdirSync(objects, { recursive: true, encoding: 'utf8' })) {
    if (!/^\w\w\/\w{38}$/.test(name)) continue;
    rmSync(join(objects, name));
    writeFileSync(join(objects, name), '');
  }
  await assign(2);
  await landed(2);

  // The bot may be writing into it meanwhile.
  await until(() => spawnSync('rm', ['-rf', world.home]).status === 0);
  await assign(3);
  await landed(3);
  await until(() => existsSync(join(world.home, 'work/bot/id')));
  expect((await world.launch(chat).result()).stderr).toContain('already running');
  await expect.poll(() => matching('critic', /Your turn/)).toHaveLength(3);

  await bot.stop();
  await removeFolder(world.home);
  world.newHome('home');
  await assign(4);
  await world.start(chat);
  await landed(4);
  await sees('critic', /Your turn · order 4/);
  expect(matching('critic', /Your turn/)).toHaveLength(4);
  expect((await world.status()).of('coordinator').budgetLeft).toBe(6);
});

test('sleep is no stall, and an alert is reminded of and resolved across restarts', async () => {
  const { world, chat, bot, command, sees, matching, press } = await runningTeam({
    agents: { critic: { stall: { pickUp: '1h' } }, author: { budget: 1 } },
    env: { TURNBOT_LEASE: '1500ms' },
  });
  await command('assign critic Read');
  await sees('critic', /Your turn/);
  const [awakeMs, startedAt] = [ledgerOf(world).clockMs, Date.now()];
  bot.child.kill('SIGSTOP');
  await until(() => Date.now() > startedAt + 2000);
  const frozen = world.git('rev-parse', 'refs/turnbot/teams/main/bot');
  bot.child.kill('SIGCONT');
  await until(() => world.git('rev-parse', 'refs/turnbot/teams/main/bot') !== frozen);
  // Stalls are timed on this clock.
  expect(ledgerOf(world).clockMs - awakeMs).toBeLessThan(Date.now() - startedAt - 500);

  const author = world.clone('author', { TURNBOT_AGENT: 'author' });
  for (const text of ['One', 'Two']) await author.turnbot('mail', 'critic', text);
  const alert = await sees('author', /spent its budget/);
  await until(() => ledgerOf(world).alerts['budget:author']?.posts[0].message);

  await bot.stop('SIGKILL');
  await world.start(chat, shiftedClock(8));
  const reminder = await sees('author', /Still waiting, after 8 hours/);
  expect(reminder.notified).toEqual([chat.owner]);
  await press('author', reminder, 'Wake');
  await expect.poll(() => matching('author', /Resolved/)).toHaveLength(2);
  expect(matching('author', /spent its budget/)).toHaveLength(2);
  expect(matching('critic', /picked up|Reminder/)).toEqual([]);

  const { tip } = world;
  expect((await press('author', alert, 'Wake')).text).toMatch(/settled in the meantime/);
  expect(world.tip).toBe(tip);
});
