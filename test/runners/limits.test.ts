import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { birthOf } from '../../src/process/process-table.ts';
import { shellTeam, WAIT } from '../support/shell-team.ts';
import { makeChat, makeWorld, phone, runningTeam } from '../support/team.ts';
import { until } from '../support/until.ts';
import { acpScript, promptsOf } from './acp-team.ts';

/** Each round is one call of the model, of 1,000 tokens and 10 cents. */
const LOOPER = acpScript(`
  const spend = () => { appendFileSync(world + '/calls', agent + '\\n'); usage({ tokens: 1000, costUsd: 0.1 }); };
  const loop = async () => { for (let calls = 1; !has('sane'); calls++) {
    spend();
    await call('status');
    if (has('slow') && calls === 4) { note('rests-' + agent); await flag('go'); }
  } };
  if (order) write('draft.md', (existsSync('draft.md') ? 'Went on.' : 'Began.'));
  if (order === 'Late') await done();
  if (order === 'Quiet') { await done(); await flag('never'); }
  if (order === 'Hang') await flag('sane');
  if (order?.startsWith('Short')) for (let text = order; /Short/.test(text); text = (await call('inbox')).text) { spend(); spend(); await done(); }
  else await loop();
  if (has('once-more')) spend();
  if (order) await done();`);

function looping(author: object = {}, team: object = {}) {
  return {
    agents: { author: { runner: 'model', ...author }, critic: { runner: 'model' } },
    team,
    acp: { model: LOOPER },
  };
}

const callsOf = ({ dir }) =>
  existsSync(`${dir}/calls`) ? readFileSync(`${dir}/calls`, 'utf8').split('\n').length - 1 : 0;
const runsOn = (world) => promptsOf(world).some(({ pid }) => birthOf(pid) !== undefined);

test('a daily cap stops a running conversation at once, parks its order with its work, and a tap allows as much again', async () => {
  const { world, command, sees, press, matching } = await runningTeam(looping({}, { dailyCap: { usd: 0.5 } }));
  await command('assign author Loop');
  const alert = await sees(undefined, /The team has reached its daily cap of \$0.5/);
  await sees('author', /Order 1 is parked with its work/);
  expect((await command('assign critic Loop')).text).toContain('It waits, since the daily cap is reached.');
  const status = await world.status();
  expect(status).toMatchObject({ turn: null, queue: [{ order: 1, parked: 'limited' }, { order: 2 }] });
  expect(status.of('author')).toMatchObject({ state: 'limited', usageToday: { tokens: 5000, costUsd: 0.5 } });
  expect([callsOf(world), runsOn(world)]).toEqual([5, false]);

  await press(undefined, alert, 'Go on');
  await expect.poll(() => matching(undefined, /^(?!✅).*reached its daily cap/)).toHaveLength(1);
  await expect.poll(async () => (await world.status()).of('author').usageToday.costUsd).toBe(1);
  await expect.poll(() => matching('author', /Order 1 is parked/)).toHaveLength(2);
  expect(callsOf(world)).toBe(10);

  world.flag('sane');
  await command('config dailyCap.usd 5');
  await sees(undefined, /Done · order 1/);
  expect(world.file('draft.md', 'main')).toBe('Went on.');
  expect(world.file('.turnbot/orders/0/1.md')).toContain('usage: {"tokens":10000,"costUsd":1}');
});

test("what one conversation spends stops another at the team's cap", async () => {
  const { world, command, say, sees } = await runningTeam(looping({}, { dailyCap: { tokens: 6000 } }));
  world.flag('slow');
  await command('assign author Loop');
  await world.noted('rests-author');
  say('critic', 'Think about it');
  await sees(undefined, /reached its daily cap of 6,000 tokens/);
  await sees('author', /Order 1 is parked/);
  await expect.poll(() => runsOn(world)).toBe(false);
  expect([callsOf(world), world.turn]).toEqual([6, 'none']);
  expect((await world.status()).of('critic')).toMatchObject({ state: 'limited', unread: 1 });
});

test('usage shows in status while the run goes on, and is counted once after a kill', async () => {
  const world = makeWorld(looping());
  const chat = await makeChat('slack');
  const bot = await world.start(chat);
  const { command, say, sees } = phone(chat);
  world.flag('slow');
  await command('assign author Loop');
  say('critic', 'Think about it');
  await Promise.all([world.noted('rests-author'), world.noted('rests-critic')]);
  await expect.poll(async () => (await command('status')).text).toMatch(/critic · working.*4,000 tokens, \$0.40 today/);
  const live = { state: 'working', usageToday: { tokens: 4000, costUsd: 0.4 } };
  await expect.poll(async () => (await world.status()).agents).toMatchObject([live, live]);

  await bot.stop('SIGKILL');
  expect((await world.status()).of('author').usageToday.tokens).toBe(4000);
  world.flag('once-more');
  world.flag('sane');
  await world.start(chat);
  await sees(undefined, /Done · order 1/);
  await expect.poll(() => world.file('.turnbot/orders/0/1.md')).toContain('usage: {"tokens":5000,"costUsd":0.5}');
  const elsewhere = async () => JSON.parse((await world.clone('bob').turnbot('status', '--json')).stdout).agents;
  const recorded = { usageToday: { tokens: 5000, costUsd: 0.5 } };
  await expect.poll(elsewhere).toMatchObject([recorded, recorded]);
});

test.each([
  ['$0.3', { usd: 0.3 }, 'Loop'],
  ['3,000 tokens', { tokens: 3000 }, 'Loop'],
  ['2 seconds', { time: '2s' }, 'Hang'],
])('a run limit of %s interrupts a conversation, and Go on finishes its work', async (limit, runLimit, text) => {
  const { world, command, sees, press } = await runningTeam(looping({ runLimit }));
  await command(`assign author ${text}`);
  const alert = await sees('author', /for one run on order 1/);
  expect(alert.text).toContain(`its limit of ${limit} for one run`);
  expect(alert.buttons).toEqual(expect.arrayContaining(['Go on', 'Cancel']));
  expect([callsOf(world), runsOn(world)]).toEqual([text === 'Loop' ? 3 : 0, false]);

  await command('agent edit author --set runLimit=off');
  world.flag('sane');
  await press('author', alert, 'Go on');
  await sees(undefined, /Done · order 1/);
  expect(world.file('draft.md')).toBe('Went on.');
});

test('a run without the turn has the limit too, and after Cancel its mail waits for the next run', async () => {
  const { world, command, say, sees, press } = await runningTeam(looping({}, { runLimit: { usd: 0.2 } }));
  say('author', 'What do you think?');
  const alert = await sees('author', /limit of \$0.2 for one run while it read its mail/);
  await press('author', alert, 'Cancel');
  await sees('author', /Closed: The author has reached/);
  expect((await world.status()).of('author')).toMatchObject({ state: 'idle', unread: 1 });
  expect(callsOf(world)).toBe(2);

  world.flag('sane');
  await command('assign author Loop');
  await sees(undefined, /Done · order 1/);
  expect(promptsOf(world).map(({ prompt }) => prompt.includes('What do you think?'))).toEqual([true, true]);
});

test('orders that one conversation works through without a pause each have the whole limit, and their own usage', async () => {
  const { world, command, sees } = await runningTeam(looping({ runLimit: { usd: 0.3 } }));
  await command('pause');
  for (const text of ['Short one', 'Short two', 'Short three']) await command(`assign author ${text}`);
  await command('resume');
  await sees(undefined, /Done · order 3/);
  for (const order of [1, 2, 3]) {
    await expect.poll(() => world.file(`.turnbot/orders/0/${order}.md`)).toContain('"tokens":2000,"costUsd":0.2');
  }
  expect(promptsOf(world)).toHaveLength(1);
});

test('a conversation that works on after done is ended, with no alert', async () => {
  const { world, command, sees, matching } = await runningTeam(looping());
  await command('assign author Late');
  await sees(undefined, /Done · order 1/);
  await expect.poll(async () => (await world.status()).of('author')).toMatchObject({ state: 'idle' });
  expect([callsOf(world), runsOn(world)]).toEqual([10, false]);
  expect(matching('author', /limit|failed|stopped/)).toEqual([]);
});

test('agent stop ends a conversation after done, on its mail and on its order, and none starts again', async () => {
  const { world, command, say, sees, press } = await runningTeam(looping());
  const stop = async (runs: number) => {
    await until(() => promptsOf(world).length === runs);
    await expect.poll(async () => (await world.status()).of('author').state).toBe('working');
    const { text } = await command('agent stop author');
    await expect.poll(() => runsOn(world)).toBe(false);
    await expect.poll(async () => (await world.status()).of('author').state).not.toBe('working');
    return text;
  };
  await command('assign author Quiet');
  await sees(undefined, /Done · order 1/);
  expect(await stop(1)).toBe('The author is stopped.');
  world.flag('slow');
  say('author', 'Think about it');
  await stop(2);
  await command('assign author Hang');
  expect(await stop(3)).toContain('Order 2 is parked with its work');

  await press('author', await sees('author', /was stopped on order 2/), 'Cancel');
  await sees('author', /Order 2 was cancelled/);
  expect(promptsOf(world)).toHaveLength(3);
});

test('a script is left to run past its time, with one alert that offers Stop', async () => {
  const { world, assign, sees, press, finished, matching } = await shellTeam({ team: { runLimit: { time: '1s' } } });
  await assign(`${WAIT}; echo Slow > slow.md`);
  await sees('author', /has run past its limit of 1 second for one run, on order 1/);
  world.flag('go-1');
  await finished(1);
  await sees('author', /Resolved: The author has run past/);

  await assign(`echo Half > half.md; ${WAIT}`);
  await press('author', await sees('author', /run past .* on order 2/), 'Stop');
  await sees('author', /was stopped on order 2/);
  await expect.poll(() => world.keptRefs).toHaveLength(1);
  expect(world.file('half.md', world.keptRefs[0])).toBe('Half');
  expect(matching('author', /run past/)).toHaveLength(2);
});

test('cancel --all asks first, and then ends the running order and the whole queue', async () => {
  const { world, command, sees, press } = await runningTeam(looping());
  await command('assign author Hang');
  await command('relay critic,author Hang');
  await until(() => promptsOf(world).length === 1);
  expect((await world.owner('cancel', '--all')).stdout).toContain('Cancel all: turnbot cancel --all --yes');
  const question = await command('cancel --all');
  expect([question.text, world.turn]).toEqual([expect.stringContaining('Cancel all 3 open orders?'), 'author 1']);

  expect((await press(undefined, question, 'Cancel all')).text).toBe('3 orders cancelled.');
  await sees('author', /unfinished work on order 1 is kept/);
  expect(await world.status()).toMatchObject({ turn: null, queue: [] });
  expect([promptsOf(world).length, runsOn(world)]).toEqual([1, false]);
});

test('amounts are taken as a phone types them, and one that can be read in two ways is refused', async () => {
  const world = makeWorld(looping());
  const set = async (...words: string[]) => (await world.owner('config', ...words)).said;
  expect(await set('dailyCap.tokens', '2.000')).toContain('such as 2000');
  expect(await set('dailyCap', '20')).toContain('dailyCap.usd or dailyCap.tokens');
  await set('dailyCap', '$7,50');
  await set('dailyCap.tokens', '2 000 000');
  expect(await set('dailyCap')).toMatch(/dailyCap.tokens 2000000\ndailyCap.usd 7.5\n/);
  await set('dailyCap', 'off');
  expect(await set('dailyCap')).toContain('dailyCap none');
});
