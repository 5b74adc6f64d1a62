import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mailEver, refuseContent } from '../support/faults.ts';
import { shellTeam, WAIT } from '../support/shell-team.ts';
import { makeWorld, runningTeam } from '../support/team.ts';
import { until } from '../support/until.ts';
import { put, type World } from '../support/world.ts';

const isHealthy = async (world: World) => (await world.owner('health')).code === 0;

test("a reply that the forge refuses is answered with the forge's reason, and the next one is recorded", async () => {
  const { world, say, sees, command, matching } = await runningTeam({ agents: { critic: {}, editor: {} } });
  refuseContent(world, 'Falcon', 'error: policy 7 forbids code names');
  const { tip } = world;
  say('critic', 'Call it Falcon');
  say('editor', 'Mind the commas');
  await sees('critic', /refused that, so it was not recorded. Its reason: “policy 7 forbids code names/);
  await until(() => mailEver(world, 'editor').includes('Mind the commas'));
  expect((await command('assign critic Write of Falcon')).text).toContain('policy 7');

  expect(world.git('log', '--format=%s', `${tip}..main`)).toBe('owner: entry for editor [skip ci]');
  expect([await isHealthy(world), matching(undefined, /cannot be used/)]).toEqual([true, []]);
});

test('work that the forge refuses is a finding, stays on the host, and leaves its agent free', async () => {
  const { world, assign, run, sees, command } = await shellTeam();
  const forge = refuseContent(world, '^+++ b/big.bin', 'File is larger than 50 MB');
  await run(
    `if grep -q "larger than 50 MB" "$WORLD_DIR/prompt"; then rm big.bin; else echo Good > good.md; echo Big > big.bin; fi`,
  );
  await run(
    'echo Big > big.bin; git add -A; git commit -qm Big; git rm -q big.bin; echo Two > two.md; git add -A; git commit -qm Two',
  );
  expect(['good.md', 'two.md', 'big.bin'].map((path) => world.file(path))).toEqual(['Good', 'Two', undefined]);

  await assign('echo Bigger > big.bin');
  await sees('author', /has been refused 3 times[\s\S]*larger than 50 MB/);
  const [, folder] = /kept in \$TURNBOT_HOME\/(\S+),/.exec((await sees('author', /work on order 3 is kept/)).text);
  expect(readFileSync(join(world.home, folder, 'files/big.bin'), 'utf8')).toBe('Bigger\n');
  expect((await command('show 3')).text).toContain('Bigger');
  await command('cancel');
  await run('test ! -e big.bin; echo Four > four.md');
  expect(forge.pushes()).toBeLessThan(60);
});

test("a reason that quotes the refused word reaches the agent, and an agent's refused answer does not stop the team", async () => {
  const { world, run, say, sees } = await shellTeam();
  refuseContent(world, 'Falcon', 'The word Falcon is not allowed');
  await run(`if grep -q "is not allowed" "$WORLD_DIR/prompt"; then echo Bird > a.md; else echo Falcon > a.md; fi`);
  expect(world.file('a.md')).toBe('Bird');
  await sees('author', /Its reason: .* word … is not allowed/);
  put(join(world.dir, 'mail.sh'), 'echo It is Falcon');
  say('author', 'What is it called?');
  await sees('author', /refused to store this text/);
  await run('echo Next > next.md');
});

test("a rule against the record's own files is an outage, and no fault of the agent's", async () => {
  const { world, assign, sees, matching } = await shellTeam();
  await assign(`${WAIT}; echo Good > good.md`);
  const hook = join(world.remote, 'hooks/update');
  put(
    hook,
    '#!/bin/sh\n[ "$1" != refs/heads/main ] || git diff --quiet $2 $3 -- .turnbot/TURN || { echo "TURN is protected" >&2; exit 1; }\n',
  );
  world.flag('go-1');
  await sees(undefined, /repository cannot be used.*TURN is protected/);
  expect(await isHealthy(world)).toBe(false);
  rmSync(hook);
  await sees(undefined, /Done · order 1/);
  expect([world.file('good.md'), matching('author', /has not landed/)]).toEqual(['Good', []]);
});

test('a branch that takes nothing is one alert, which outlasts a restart and ends without a trial commit', async () => {
  const { world, chat, bot, say, sees, command, matching } = await runningTeam({
    agents: { critic: {} },
    team: { checkEvery: '300ms' },
  });
  const hook = join(world.remote, 'hooks/update');
  put(
    hook,
    '#!/bin/sh\n[ "$1" != refs/heads/main ] || { echo "GH006: Protected branch update failed" >&2; exit 1; }\n',
  );
  const { tip } = world;
  expect((await command('pause')).text).toContain('GH006');
  await sees(undefined, /repository cannot be used.*GH006/);
  expect(await isHealthy(world)).toBe(false);

  await bot.stop();
  await world.start(chat);
  await until(async () => !(await isHealthy(world)));
  say('critic', 'Are you there?');
  expect(matching(undefined, /Resolved/)).toEqual([]);
  rmSync(hook);
  await sees(undefined, /Resolved: The team's repository/);
  await until(() => world.tip !== tip);
  expect(world.git('log', '--format=%s', `${tip}..main`)).toBe('owner: entry for critic [skip ci]');
  expect([matching(undefined, /cannot be used/).length, await isHealthy(world)]).toEqual([1, true]);
});

test('work whose push keeps breaking off is one alert, and the team is not healthy until it has landed', async () => {
  const { world, assign, sees, finished, command, matching } = await shellTeam({ team: { checkEvery: '300ms' } });
  const hook = join(world.remote, 'hooks/pre-receive');
  put(
    hook,
    '#!/bin/sh\nwhile read old new ref; do git cat-file -e "$new:heavy.md" 2>/dev/null && kill -9 $PPID; done\nexit 0\n',
  );
  await assign('echo Heavy > heavy.md');
  await sees(undefined, /cannot be (used|recorded)/);
  await until(async () => /recorded/.test((await command('fact Other writes go on')).text));
  expect([await isHealthy(world), matching(undefined, /Resolved/)]).toEqual([false, []]);
  rmSync(hook);
  await finished(1);
  await sees(undefined, /Resolved/);
  expect(matching(undefined, /cannot be (used|recorded)/)).toHaveLength(1);
});

test.each([
  ['any branch', 'refs/heads/*', /kept on the branch turnbot-kept\/critic-/],
  ["the team's branch", 'refs/heads/main', /kept on this machine only/],
])('a joined agent whose remote takes only %s can report that it is blocked', async (_name, taken, kept) => {
  const world = makeWorld({ agents: { critic: {} } });
  await world.owner('assign', 'critic', 'Read');
  put(
    join(world.remote, 'hooks/update'),
    `#!/bin/sh\ncase "$1" in ${taken}) ;; *) echo 'error: 403' >&2; exit 1 ;; esac\n`,
  );
  const critic = world.clone('critic', { TURNBOT_AGENT: 'critic' });
  critic.write({ 'half.md': 'Half done.\n' });
  expect((await critic.turnbot('status')).code).toBe(0);
  expect(await critic.turnbot('done', '--blocked', 'No source')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(kept),
  });
  expect(world.file('.turnbot/orders/0/1.md')).toContain('trouble: "blocked"');
  expect((await critic.turnbot('show', '1')).said).toContain('half.md');
});

test('setup and doctor fail on a remote without atomic pushes, and name the cause', async () => {
  const world = makeWorld({ agents: { critic: {} } });
  world.git('config', 'receive.advertiseAtomic', 'false');
  const failure = { code: 1, said: expect.stringContaining('cannot move two refs in one push') };
  expect(await world.owner('doctor')).toMatchObject(failure);
  expect(await world.owner('setup', '--repo', world.remote, '--yes')).toMatchObject(failure);
  expect(await world.owner('setup', '--repo', world.clone('Ada').dir, '--yes')).toMatchObject(failure);
});
