import { expect, test } from 'vitest';
import { runningTeam } from '../support/team.ts';
import { until } from '../support/until.ts';
import { acpScript, promptsOf } from './acp-team.ts';

const ASKER = acpScript(`
  if (!order) return;
  const answers = [];
  for (const command of order.split(', ')) {
    if (command !== 'Nothing') answers.push(await askPermission({ kind: 'execute', command }));
  }
  await done('Got ' + answers.join());`);

test('a permission card allows once, always or not at all, also after its order was parked, and times out', async () => {
  const { world, command, sees, press, matching } = await runningTeam({
    agents: { author: { runner: 'asker' }, critic: { runner: 'asker' } },
    team: { parkAfter: '50ms' },
    acp: { asker: ASKER },
  });
  const answered: string[] = [];
  const answer = async (label: string, wanted: string) => {
    const card = await until(() => matching('author', /asks for permission/).find(({ id }) => !answered.includes(id)));
    answered.push(card.id);
    expect(card.text).toContain(`Run: ${wanted}`);
    await press('author', card, label);
  };
  await command('assign author make, make, make, rm -r notes');
  await answer('Allow once', 'make');
  await answer('Always for this agent', 'make');
  await answer('Deny', 'rm -r notes');
  await sees(undefined, /order 1 · \w+ · Got true,true,true,false/);

  await command('assign author make install');
  await command('assign critic Nothing');
  await sees('author', /Order 2 is parked/);
  await sees(undefined, /Done · order 3/);
  await answer('Allow once', 'make install');
  await sees(undefined, /order 2 · \w+ · Got true/);

  await command('config permissionTimeout 100ms');
  await command('assign critic make');
  await sees(undefined, /order 4 · \w+ · Got false/);
  expect(world.complaints).not.toContain('"level"');
});

test('Always covers a host or a folder, says so, and settles the other open cards that it covers', async () => {
  const script = acpScript(`
    if (!order) return;
    const fetching = (path) => askPermission({ kind: 'fetch', url: 'https://example.com/' + path });
    const answers = await Promise.all([fetching('a'), fetching('b')]);
    answers.push(await fetching('c'));
    for (const [kind, path] of [['read', 'a.md'], ['read', 'deep/b.md'], ['edit', 'a.md']]) {
      answers.push(await askPermission({ kind, path: '/srv/notes/' + path }));
    }
    await done('Got ' + answers.join());`);
  const { command, sees, press, posts } = await runningTeam({
    agents: { author: { runner: 'asker' } },
    acp: { asker: script },
  });
  await command('assign author Look');
  await sees('author', /Fetch: https:..example.com.b/);
  const said = await press('author', await sees('author', /Fetch: https:..example.com.a/), 'Always for this agent');
  expect(JSON.stringify(said)).toContain('fetching any address on example.com');
  await press('author', await sees('author', /Read: .srv.notes.a.md/), 'Always for this agent');
  await press('author', await sees('author', /Edit: .srv.notes.a.md/), 'Deny');
  await sees(undefined, /order 1 · \w+ · Got true,true,true,true,true,false/);
  await expect.poll(() => posts('author').flatMap(({ buttons }) => buttons)).not.toContain('Deny');
});

test('a usage limit, a failed login and a daily cap each stop the work with one message, and none counts as done', async () => {
  const script = acpScript(`
    if (order === 'Limited' && turn < 2) fail('limit', { resetsAt: Date.now() + 100 });
    if (order === 'Limited again' && !has('reset')) fail('limit');
    if (order !== 'Limited' && order !== 'Limited again' && !has('key')) fail('login');
    if (order === 'Costly') usage({ tokens: 600 });
    if (order) await done();`);
  const { world, command, sees, say, press, matching, posts } = await runningTeam({
    agents: { author: { runner: 'model', dailyCap: { tokens: 500 } }, critic: { runner: 'model' } },
    team: { dailyCap: { tokens: 1000 } },
    acp: { model: script },
  });
  await command('assign author Limited');
  await sees(undefined, /Done · order 1/);
  expect(matching('author', /usage limit.* It tries again by itself/)).toHaveLength(1);
  expect(promptsOf(world)).toHaveLength(3);

  await command('config resumeAfterLimit false');
  await command('assign author Limited again');
  const limit = await sees('author', /Wake it once the limit has reset/);
  expect(world.turn).toBe('author 2');
  world.flag('reset');
  await press('author', limit, 'Wake');
  await sees(undefined, /Done · order 2/);

  await command('assign author Costly');
  const login = await sees(undefined, /The login for model failed/);
  expect(world.turn).toBe('author 3');
  expect(promptsOf(world)).toHaveLength(6);
  world.flag('key');
  await press(undefined, login, 'Try again');
  await sees('author', /The author has reached its daily cap/);
  expect(matching(undefined, /login for/)).toHaveLength(1);

  await command('assign critic Costly');
  await sees(undefined, /The team has reached its daily cap/);
  await command('assign critic More');
  say('author', 'Are you there?');
  await expect.poll(async () => (await command('status')).text).toMatch(/author · limited.*1 unread/);
  expect(world.turn).toBe('none');
  expect(promptsOf(world)).toHaveLength(8);
  expect(JSON.stringify(posts('author'))).not.toMatch(/Quota exceeded|Authentication required/);
});

test('a failed login is one alert through restarts, and is resolved only when a login has worked', async () => {
  const { world, chat, bot, command, sees, matching } = await runningTeam({
    agents: { author: { runner: 'model' } },
    acp: {
      model: acpScript(`if (!has('key')) fail('login'); await flag('go'); await done();`),
    },
  });
  await command('assign author Write');
  await sees(undefined, /The login for model failed/);
  await bot.stop();
  const second = await world.start(chat);
  await expect.poll(() => promptsOf(world)).toHaveLength(2);
  await expect.poll(async () => (await world.status()).of('author').state).toBe('waiting for you');
  await second.stop();

  world.flag('key');
  await world.start(chat);
  await expect.poll(() => promptsOf(world)).toHaveLength(3);
  expect(matching(undefined, /login for/).map(({ text }) => text.includes('Resolved'))).toEqual([false]);
  world.flag('go');
  await sees(undefined, /Resolved: The login for model failed/);
  expect(matching(undefined, /login for/)).toHaveLength(1);
});
