import { expect, test } from 'vitest';
import { untilListening } from '../support/faults.ts';
import { makeWorld, runningTeam } from '../support/team.ts';
import { pushMany, type World } from '../support/world.ts';

const agents = { critic: {} };

async function finishOrders(world: World, count: number) {
  const critic = world.clone('critic', { TURNBOT_AGENT: 'critic' });
  for (let order = 0; order < count; order++) {
    await critic.turnbot('assign', 'critic', 'Read');
    critic.write({ 'report.md': `${world.tip}\n` });
    expect((await critic.turnbot('done', 'Read it')).code).toBe(0);
  }
}

test.each([
  [
    'merge --no-ff',
    (bob) => [bob.git('switch', '-q', 'main'), bob.git('pull', '-q'), bob.git('merge', '-q', '--no-ff', 'side')],
  ],
  ['pull --no-rebase', (bob) => [bob.git('pull', '-q', '--no-rebase', 'origin', 'main')]],
])("every order is counted and every signal posted when a person's old commit comes in by %s", async (_name, merge) => {
  const { world, chat, bot, command, sees, matching } = await runningTeam({ agents });
  await untilListening(world, 'slack', 2);
  await bot.stop();
  const bob = world.clone('Bob');
  bob.git('switch', '-qc', 'side');
  bob.write({ 'his.md': 'His.\n' });
  bob.git('add', '-A');
  bob.git('commit', '-qm', 'His');
  // Two are signed, and two are requests that the bot has yet to replay.
  await finishOrders(world, 2);
  await world.owner('fact', 'Signed');
  await finishOrders(world, 2);
  merge(bob);
  bob.git('push', '-q', 'origin', 'HEAD:main');

  await world.start(chat);
  await sees('critic', /Finished · order 4/);
  expect([matching('critic', /Your turn/).length, matching('critic', /Finished/).length]).toEqual([4, 4]);
  expect((await command('digest')).text).toContain('4 orders finished');
  expect([matching(undefined, /undone/), world.file('his.md')]).toEqual([[], 'His.']);
});

test('orders are found behind 20,000 outside commits and a message of 50 MB, in little memory', async () => {
  const world = makeWorld({ agents });
  await world.owner('wake');
  await finishOrders(world, 3);
  await world.owner('assign', 'critic', 'Read on');
  pushMany(world, 20_000);
  pushMany(world, 1, `Long\n\n${'word '.repeat(10_000_000)}`);
  const env = { ...world.env, NODE_OPTIONS: '--max-old-space-size=96' };
  expect((await world.spawn(['digest'], { env }).result()).said).toContain('3 orders finished');

  world.clone('critic').push({ '.turnbot/TURN': 'none\n' }, 'Read on');
  await world.owner('fact', 'Signed');
  expect((await world.owner('log')).said.match(/finished order/g)).toHaveLength(4);
  expect((await world.owner('show', '4')).said).not.toContain('count.txt');
});

test('a shallow clone fetches the history that a command needs', async () => {
  const world = makeWorld({ agents });
  await world.owner('wake');
  await finishOrders(world, 2);
  await world.owner('assign', 'critic', 'Read on');
  pushMany(world, 300);
  const shallow = () => world.clone('critic', { TURNBOT_AGENT: 'critic' }, '--depth=1');
  expect((await shallow().turnbot('log')).said).toMatch(/finished order 1[\s\S]*finished order 2/);
  expect((await shallow().turnbot('digest')).said).toContain('2 orders finished');
  expect((await shallow().turnbot('show', '1')).said).toContain('report.md');

  const critic = shallow();
  critic.write({ 'more.md': 'More.\n' });
  world.clone('Bob').push({ 'his.md': 'His.\n' });
  expect((await critic.turnbot('done', 'Read on')).said).toContain('Order 3 is done');
  expect([world.file('more.md'), world.file('his.md')]).toEqual(['More.', 'His.']);
});
