import { describe, expect, test } from 'vitest';
import { done, realTeam } from './real-team.ts';

/** Each call of the scripted model uses 110 tokens. */
const TOKENS = 110;
const forEver = (step: object) => Array(5000).fill(step);

describe.each(['claude', 'codex'])('%s', (runner) => {
  async function team(author: object = {}, settings: object = {}) {
    const real = await realTeam({ author: { runner, ...author } }, { team: settings });
    return {
      ...real,
      calls: () => real.requestsOf('author').length,
      author: async () => (await real.world.status()).of('author'),
    };
  }

  test.each([
    ['a team tool', { call: 'status' }],
    ['its shell', { shell: 'true' }],
  ])('that loops on %s is stopped at the daily cap, and goes on with its work after a tap', async (_what, step) => {
    const { world, command, sees, press, script, write, calls, author } = await team(
      {},
      { dailyCap: { tokens: 1000 } },
    );
    script('author', write('author', 'one.md', 'Half.\n'), ...forEver(step));
    await command('assign author Write');
    const alert = await sees(undefined, /reached its daily cap/);
    await sees('author', /Order 1 is parked/);
    // The tenth call reaches the cap.
    expect(calls()).toBeLessThanOrEqual(11);
    expect((await author()).usageToday.tokens).toBeGreaterThanOrEqual((calls() - 1) * TOKENS);

    script('author', done('Finished'));
    await press(undefined, alert, 'Go on');
    await sees(undefined, /Done · order 1/);
    expect(world.file('one.md')).toBe('Half.');
  });

  test('that loops after done is ended, and is not called idle until then', async () => {
    const { command, sees, script, calls, author } = await team();
    let goOn: (step: object) => void = () => undefined;
    const paused = () =>
      new Promise((resolve) => {
        goOn = resolve;
      });
    script('author', done('Finished'), paused, ...forEver({ call: 'status' }));
    await command('assign author Write');
    await sees(undefined, /Done · order 1/);
    await expect.poll(calls).toBe(2);
    expect((await author()).state).toBe('working');
    goOn({ call: 'status' });
    await expect.poll(async () => (await author()).state).toBe('idle');
    expect(calls()).toBeLessThanOrEqual(13);
  });

  test('shows its usage while it runs, and none is lost when the bot gets SIGKILL', async () => {
    const { bot, start, world, command, sees, script, calls, author } = await team();
    script('author', ...forEver({ call: 'status' }).slice(0, 20), () => new Promise(() => undefined));
    await command('assign author Write');
    await expect.poll(calls).toBe(21);
    await expect.poll(async () => (await author()).usageToday.tokens).toBeGreaterThanOrEqual(20 * TOKENS);
    const { usageToday } = await author();
    expect(usageToday.costUsd > 0).toBe(runner === 'claude');
    await command('pause');
    await bot.stop('SIGKILL');

    await start();
    const recorded = () => JSON.parse(world.file('.turnbot/state.json')).agents[0].usage?.tokens ?? 0;
    await expect.poll(recorded).toBeGreaterThanOrEqual(20 * TOKENS);
    // Claude makes one more call, to name its session.
    expect(recorded()).toBeLessThanOrEqual(21 * TOKENS);

    script('author', done('Finished'));
    await command('resume');
    await sees(undefined, /Done · order 1/);
    await expect.poll(async () => (await author()).state).toBe('idle');
    const { tokens, costUsd = 0 } = (await author()).usageToday;
    expect(tokens).toBeLessThanOrEqual(24 * TOKENS);
    expect(costUsd).toBeLessThanOrEqual(1.25 * (usageToday.costUsd ?? 0));
  });

  test.runIf(runner === 'claude')('is stopped at its limit in dollars in the middle of a prompt', async () => {
    const { command, sees, script, calls, author } = await team({ runLimit: { usd: 0.01 } });
    script('author', ...forEver({ call: 'status' }));
    await command('assign author Write');
    await sees('author', /its limit of \$0.01 for one run/);
    const { costUsd } = (await author()).usageToday;
    expect(costUsd).toBeGreaterThanOrEqual(0.01);
    expect(costUsd).toBeLessThanOrEqual(0.01 + (2 * costUsd) / calls());
  });
});
