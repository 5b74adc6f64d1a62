import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { makeChat, makeWorld, phone, runningTeam, WRITER } from '../support/team.ts';
import { until } from '../support/until.ts';
import { KEY, put, type World } from '../support/world.ts';

const PASSWORD = 'a-password-for-the-remote';
const everything = (world: World) => world.git('log', '-p', '--all', '--format=%B');

/** Git's own HTTP backend on loopback. Pushing takes the password, and so does reading unless `isPublic`. */
async function serveOverHttp(world: World, isPublic: boolean) {
  const server = createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url ?? '', 'http://localhost');
    const isKnown = request.headers.authorization === `Basic ${btoa(`bot:${PASSWORD}`)}`;
    if (!isKnown && (!isPublic || request.url?.includes('receive-pack'))) {
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    }
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: world.dir,
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'bot',
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
    };
    const backend = execFile('git', ['http-backend'], { env, encoding: 'buffer' }, (_error, output) => {
      const split = output.indexOf('\r\n\r\n');
      const type = /Content-Type: (.*)/.exec(output.subarray(0, split).toString())?.[1] ?? 'text/plain';
      response.writeHead(200, { 'content-type': type }).end(output.subarray(split + 4));
    });
    return backend.stdin?.on('error', () => undefined).end(await buffer(request));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return (login: string) => `http://${login}127.0.0.1:${server.address().port}/remote.git`;
}

test("an owner's credential is not committed in any shape, and an agent's output is redacted", async () => {
  const token = ['ghp', 'A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8'].join('_');
  const { world, command, say, sees, matching, posts } = await runningTeam({
    agents: { critic: { runner: 'leaky' } },
    scripts: { leaky: `console.log('I found ${token} and ${KEY}');` },
  });
  const message = say('critic', `Use ${token}`);
  say('critic', 'See the file', { files: [{ name: 'env.txt', bytes: Buffer.from(`KEY=${KEY}`) }] });
  await expect.poll(() => matching('critic', /I did not record it/)).toHaveLength(2);
  expect((await command(`assign critic Use ${token}`)).text).toContain('I did not record it');
  say('critic', 'Never mind', { thread: message });
  await sees('critic', /I found/);
  await command('assign critic Look');
  await sees(undefined, /Done · order 1/);

  const told = JSON.stringify([posts(), posts('critic')]);
  for (const secret of [token, KEY]) expect(everything(world) + told + world.complaints).not.toContain(secret);
  expect(everything(world)).toContain('Never mind');
});

test('a password in the remote URL works and shows nowhere, and a remote that asks for one is refused', async () => {
  const world = makeWorld({
    agents: { critic: { runner: 'curious' } },
    scripts: { curious: `note('seen', [read('.git/config'), process.env]); ${WRITER}` },
  });
  const urlWith = await serveOverHttp(world, false);
  const chat = await makeChat('slack');
  for (const login of ['', 'bot:not-the-right-password@']) {
    const { code, said } = await world.launch(chat, { TURNBOT_REPO: urlWith(login) }).result();
    expect([code, said]).toEqual([1, expect.stringContaining('It asks for a password')]);
    expect(said).not.toContain('not-the-right');
  }
  await world.start(chat, { TURNBOT_REPO: urlWith(`bot:${PASSWORD}@`) });
  const { command, say, sees } = phone(chat);
  await command('assign critic Read');
  await sees(undefined, /Done · order 1/);
  say('critic', 'Thank you');
  await sees('critic', /I have read my mail/);
  expect(JSON.stringify(await world.noted('seen')) + everything(world) + world.complaints).not.toContain(PASSWORD);
});

test('where anyone can read the remote, replies and orders wait until an owner allows them to be public', async () => {
  const world = makeWorld({ agents: { critic: {} } });
  const urlWith = await serveOverHttp(world, true);
  const chat = await makeChat('slack');
  const env = { ...world.env, TURNBOT_REPO: urlWith(`bot:${PASSWORD}@`) };
  await world.start(chat, env);
  const { command, say, sees, press } = phone(chat);
  say('critic', 'A family secret');
  const alert = await sees(undefined, /Anyone can read/);
  for (const line of ['fact A secret fact', 'assign critic A secret order', 'relay critic,critic A secret relay']) {
    expect((await command(line)).text).toContain('It is held');
  }
  const typed = await world.spawn(['assign', 'critic', 'A secret'], { env }).result();
  expect(typed).toMatchObject({ code: 1, stderr: expect.stringContaining('Anyone can read') });
  expect((await command('pause')).text).toContain('Paused');
  expect(everything(world)).not.toContain('secret');

  await press(undefined, alert, 'They may be public');
  await expect.poll(() => world.file('.turnbot/mail/critic/1.md')).toContain('A family secret');
  await sees(undefined, /Resolved/);
  await sees(undefined, /Order 1 for the critic/);
  await expect.poll(() => world.file('.turnbot/orders/0/2.md')).toContain('A secret relay');
  expect(world.file('.turnbot/facts.md')).toContain('A secret fact');
});

test('over ssh to an unknown forge, words are held until an owner says that it is private, and set-up says so', async () => {
  const world = makeWorld({ agents: { critic: {} } });
  put(join(world.dir, 'ssh'), '#!/bin/sh\nexec sh -c "$2"\n');
  const TURNBOT_REPO = `forge.invalid:${world.remote}`;
  const env = { ...world.env, TURNBOT_REPO, GIT_SSH_COMMAND: join(world.dir, 'ssh'), GIT_SSH_VARIANT: 'simple' };
  const setUp = () => world.spawn(['setup', '--repo', TURNBOT_REPO, '--chat', 'terminal'], { env }).result();
  expect((await setUp()).said).toContain('turnbot config private true');
  const chat = await makeChat('slack');
  await world.start(chat, env);
  const { say, sees, press } = phone(chat);
  say('critic', 'A family secret');
  const alert = await sees(undefined, /I cannot tell who can read/);
  expect(everything(world)).not.toContain('family');

  await press(undefined, alert, 'It is private');
  await expect.poll(() => world.file('.turnbot/mail/critic/1.md')).toContain('A family secret');
  expect((await setUp()).said).not.toContain('config private');
});

test("an owner can say that a hit in their words is no secret, but not of the host's own", async () => {
  const { world, command, press } = await runningTeam({ agents: { critic: {} }, env: { DB_PASSWORD: 'postgres' } });
  const refusal = await command('assign critic Move it to postgres');
  expect(refusal.text).toContain('the value of DB_PASSWORD, so I did not record it');
  await press(undefined, refusal, 'It is no secret');
  expect((await command('assign critic Move it to postgres')).text).toContain('Order 1');
  expect(world.file('.turnbot/orders/0/1.md')).toContain('Move it to postgres');
  expect(await command(`fact The key is ${KEY}`)).toMatchObject({ text: expect.stringContaining('KEY'), buttons: [] });
});

test('a file with a secret is posted without it, or not at all', async () => {
  const files = { 'env.txt': `KEY=${KEY}\n`, 'env.bin': `\0${KEY}` };
  const { command, posts } = await runningTeam({
    agents: { critic: { runner: 'attacher' } },
    scripts: { attacher: `turnbot('done', '--attach', 'env.txt', 'Here');` },
    files,
  });
  await command('assign critic Show it');
  const attached = await until(() => posts().flatMap((post) => post.files)[0]);
  expect(new TextDecoder().decode(attached.bytes)).toBe('KEY=[hidden]\n');
  expect(await command('show env.bin')).toMatchObject({ text: expect.stringContaining('left it out'), files: [] });
});

test('no path from chat or from an agent leaves the repository', async () => {
  const { world, command, say, sees, chat, channel } = await runningTeam({
    agents: { critic: { runner: 'linker' }, editor: {} },
    scripts: {
      linker: `(await import('node:fs')).symlinkSync(process.env.WORLD_DIR + '/home/config.yaml', 'link');
        note('refusals', ['link', '../../x', '/etc/passwd'].map((path) => turnbot('done', '--attach', path, 'Here').said));`,
    },
  });
  await command('assign critic Link');
  expect((await sees(undefined, /Done · order 1/)).files).toEqual([]);
  expect(await world.noted('refusals')).toEqual(Array(3).fill(expect.stringContaining('Cannot attach')));
  expect((await command('show link')).text).toContain('do not follow');
  expect((await command('show ../home/config.yaml')).text).toContain('There is no');
  expect((await command('agent add ../../evil Be evil')).text).toContain('begin with a letter');

  const message = say('editor', '', { files: [{ name: '../../.git/config', bytes: Buffer.from('x') }] });
  expect((await chat.shortcut(channel('editor'), message, 'Save as source')).text).toBe('Saved as sources/git-config.');
  await expect
    .poll(() => world.git('ls-tree', '-r', '--name-only', 'main', '.turnbot/files'))
    .toBe('.turnbot/files/1/git-config');
});
