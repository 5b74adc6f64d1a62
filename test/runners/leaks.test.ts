import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FAKE_PRIVATE_KEY, FAKE_TOKENS } from '../gates/fake-tokens.ts';
import { shellTeam, WAIT } from '../support/shell-team.ts';
import type { World } from '../support/world.ts';

const MODEL_KEY = 'k3Jq9vXz7LmN2pRtB5cD8fGh1';
const AWS_KEY = 'wJalrXUtnFEMI/K7MDENG/bPxRfiCYq8Zt4kLm2P';
const env = { ANTHROPIC_API_KEY: MODEL_KEY, AWS_SECRET_ACCESS_KEY: AWS_KEY, DATABASE_PASSWORD: 'postgres' };
const [, FIXTURE] = FAKE_TOKENS.find(([kind]) => kind === 'a Stripe key');

/** Every object that the remote has ever been sent, reachable or not. */
const pushed = (world: World) => world.git('cat-file', '--batch-all-objects', '--batch');

test("work with the host's key is a finding that nobody can accept, and no part of it is pushed or posted", async () => {
  const { world, assign, command, sees, posts } = await shellTeam({ env });
  await assign(`echo Prose > one.md; printf 'A=1\\nKEY=%s\\n' "$ANTHROPIC_API_KEY" > .env`);
  const alert = await sees('author', /failed the gates 3 times/);
  expect(alert.text).toContain('.env:2: it holds the value of ANTHROPIC_API_KEY');
  expect(alert.buttons).not.toContain('Accept');
  expect((await command('order accept 1')).text).toContain("a secret of the bot's own machine");
  const shown = await command('show 1');
  expect(shown.text).toContain('KEY=[hidden]');

  await command('cancel 1');
  await sees('author', /Order 1 was cancelled/);
  expect(pushed(world) + JSON.stringify([posts(), posts('author'), shown])).not.toContain(MODEL_KEY);
  expect(world.keptRefs).toEqual([]);
  const [kept] = readdirSync(join(world.home, 'kept'));
  expect(readFileSync(join(world.home, 'kept', kept, 'files/one.md'), 'utf8')).toBe('Prose\n');
});

test('a secret in a message, an earlier commit, a summary or a failure stays home, and the rest of the work lands', async () => {
  const { world, run, assign, sees, posts } = await shellTeam({ env });
  await run('echo One > one.md; git add -A; git commit -qm "Use $ANTHROPIC_API_KEY"; echo Done');
  expect(world.git('log', '--format=%s', 'main', '--', 'one.md')).toBe('Use [hidden]');
  await run(`echo $AWS_SECRET_ACCESS_KEY > two.md; git add -A; git commit -qm Oops; echo Two > two.md; git commit -qam Mend
    env; printf '%0100d %s\\n' 0 $AWS_SECRET_ACCESS_KEY`);
  expect(world.file('two.md')).toBe('Two');
  expect(world.file('.turnbot/orders/0/2.md')).toMatch(/DATABASE_PASSWORD=\[hidden\]/);
  const [header, body] = FAKE_PRIVATE_KEY.split('\n');
  expect(await run(`echo '${header}'; echo ${body}`)).toMatch(/\[hidden\]$/);
  await assign('echo "$AWS_SECRET_ACCESS_KEY" >&2; exit 1');
  await sees('author', /failed 3 times on order 4[\s\S]*\[hidden\]/);

  const everything = pushed(world) + JSON.stringify([posts(), posts('author')]);
  for (const secret of [MODEL_KEY, AWS_KEY.slice(0, 12), 'postgres']) expect(everything).not.toContain(secret);
});

test.each([
  ['a commit message', 'echo One > one.md; git add -A; git commit -qm "Use $ANTHROPIC_API_KEY"'],
  ["a file's name", 'echo One > "$ANTHROPIC_API_KEY.md"'],
  ['a stash', 'echo $ANTHROPIC_API_KEY > README.md; git stash -q'],
  ['a file that is not text', `printf '\\0%s' $ANTHROPIC_API_KEY > blob.bin`],
])('cancelled work with a secret in %s is kept on the host alone', async (_where, script) => {
  const { world, assign, command, sees } = await shellTeam({ env });
  await assign(`${script}; ${WAIT}`);
  await world.noted('waiting-1');
  await command('cancel');
  await sees('author', /kept in .*TURNBOT_HOME\/kept/);
  expect(pushed(world)).not.toContain(MODEL_KEY);
});

test('an owner accepts a fixture and a short value once, and what the repository has already is no finding', async () => {
  const [[, old]] = FAKE_TOKENS;
  const { world, assign, run, sees, press, finished } = await shellTeam({ env, files: { 'old.js': `a = '${old}'\n` } });
  await run(`sed 's/a =/const a =/' old.js > moved.js; rm old.js`);
  await assign(`echo '${FIXTURE}' > fixture.txt; echo 'image: postgres' > db.yml`);
  const alert = await sees('author', /failed the gates 3 times[\s\S]*DATABASE_PASSWORD[\s\S]*a Stripe key/);
  expect(pushed(world)).not.toContain(FIXTURE);
  await press('author', alert, 'Accept');
  await finished(2);
  expect([world.file('fixture.txt'), world.file('db.yml')]).toEqual([FIXTURE, 'image: postgres']);
  expect(await run(`echo '${FIXTURE}' > again.txt; echo Moved to postgres`)).toContain('Moved to postgres');
});

test('what a force-push purged is not pushed back, by the bot, by an agent at work or by Repair', async () => {
  const { world, assign, command, sees, press } = await shellTeam();
  const clean = world.tip;
  const bob = world.clone('bob');
  bob.push({ 'notes.md': 'Innocent.\n', '.env': `STRIPE=${FIXTURE}\n` });
  await assign(`echo Half > half.md; ${WAIT}`);
  await world.noted('waiting-1');
  world.git('update-ref', 'refs/heads/main', clean);
  const alert = await sees(undefined, /Someone force-pushed/);
  await command('cancel 1');
  await sees('author', /unfinished work on order 1 is kept in/);

  expect((await press(undefined, alert, 'Repair')).text).toContain('.env held what looks like a secret');
  expect([world.file('notes.md'), world.keptRefs]).toEqual(['Innocent.', []]);
  expect(world.git('log', '-p', '--all')).not.toContain(FIXTURE);
});

test("a fixture in a joined agent's work stays in its clone, and lands once an owner has accepted it", async () => {
  const { world, command, sees, press } = await shellTeam();
  const clone = world.clone('critic');
  await clone.turnbot('join', 'critic');
  await command('assign critic Add a fixture');
  await clone.turnbot('inbox');
  clone.write({ 'fixture.txt': `${FIXTURE}\n` });
  for (let tries = 0; tries < 3; tries++) expect((await clone.turnbot('done', 'Added')).said).toContain('a Stripe key');
  const alert = await sees('critic', /failed the gates 3 times/);
  expect(pushed(world)).not.toContain(FIXTURE);

  expect((await press('critic', alert, 'Accept')).text).toContain('asked to hand it in again');
  expect((await clone.turnbot('inbox')).stdout).toContain('Hand the same work in again');
  expect((await clone.turnbot('done', 'Added')).code).toBe(0);
  expect(world.file('fixture.txt')).toBe(FIXTURE);
});

test('a picture on one line of 10 MB lands, and a gate can read the history', async () => {
  const files = { '.turnbot/gates/history': '#!/bin/sh\ngit log -1 && git diff --stat HEAD~1\n' };
  const { run, modes } = await shellTeam({ env, files });
  await run(
    `{ printf '<img src="data:image/png;base64,'; head -c 10000000 /dev/urandom | base64 | tr -d '\\n'; } > a.html`,
  );
  expect(modes()).toContain('a.html 100644');
});
