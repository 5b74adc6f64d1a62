import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasSandbox } from '../../src/process/sandbox.ts';
import { KEY, put } from '../support/world.ts';
import { done, realTeam } from './real-team.ts';

const IS_SANDBOXED = await hasSandbox();

test('a Claude coordinator assigns to a Codex author, who edits a file and calls done', async () => {
  const { world, command, sees, script, write, requestsOf, matching } = await realTeam({
    coordinator: { runner: 'claude' },
    author: { runner: 'codex', owns: ['chapters/**'] },
  });
  script('coordinator', { call: 'assign', args: { agent: 'author', text: 'Write the storm' } }, done('Handed on'));
  script('author', write('author', 'chapters/1.md', 'It rained.\n'), done('The storm is written'));
  await command('assign coordinator Get chapter 1 written');

  expect((await sees('coordinator', /Done · order 2 · \w+ · The storm is written/)).sender).toBe('author');
  expect(world.file('chapters/1.md')).toBe('It rained.');
  expect(requestsOf('author')[0].text).toMatch(/Act as the author.*Write the storm/);
  await expect.poll(() => requestsOf('coordinator').at(-1).text).toContain('The storm is written');
  await expect.poll(async () => (await command('status')).text).toMatch(/author · idle.* 330 tokens today/);
  await expect.poll(async () => (await command('status')).text).toMatch(/coordinator · idle.* tokens, \$\d/);
  expect(matching('author', /Work\w+ on order 2/).length).toBeLessThanOrEqual(1);
  expect(world.keptRefs).toEqual([]);
});

describe.each(['claude', 'codex'])('%s', (runner) => {
  test('waits for a permission card, and answers an owner in mid-turn', async () => {
    const { world, command, sees, say, press, script, matching } = await realTeam({ author: { runner } });
    const outside = (name: string) => join(world.dir, name);
    const touch = (name: string) => ({ shell: `touch ${outside(name)}`, unsandboxed: true });
    const workUntilAsked = ({ text }) => {
      const wasAsked = text.includes('How far are you');
      script('author', wasAsked ? done('Finished') : workUntilAsked);
      return wasAsked ? [{ say: 'Half way.' }, touch('denied')] : { call: 'status' };
    };
    script('author', touch('allowed'), workUntilAsked);
    await command('assign author Write');
    const card = await sees('author', /asks for permission[\s\S]*Run: touch .*allowed/);
    expect(existsSync(outside('allowed'))).toBe(false);
    say('author', 'How far are you?');
    await expect.poll(async () => (await command('status')).text).toContain('1 unread');
    await press('author', card, 'Allow once');

    await sees('author', /Half way/);
    await press('author', await sees('author', /asks for permission[\s\S]*denied/), 'Deny');
    await sees(undefined, /Done · order 1/);
    expect(['allowed', 'denied'].map((name) => existsSync(outside(name)))).toEqual([true, false]);
    expect(matching('author', /Half way/)).toHaveLength(1);
  });

  test('goes on with its history and its work after the bot got SIGKILL', async () => {
    const { world, bot, start, command, sees, script, write, requestsOf, matching } = await realTeam({
      author: { runner },
    });
    script('author', write('author', 'one.md', 'Marmalade.\n'), () => new Promise(() => undefined));
    await command('assign author Write');
    await expect.poll(() => requestsOf('author').length).toBe(2);
    await expect.poll(() => world.git('log', '--format=%s', 'main')).toContain('author: converse');
    await bot.stop('SIGKILL');

    script('author', done('Finished'));
    await start();
    await sees(undefined, /Done · order 1/);
    expect(requestsOf('author')[2].text).toContain('Marmalade');
    expect(world.git('ls-tree', '--name-only', 'main')).toBe('.turnbot\nREADME.md\none.md');
    expect(matching('author', /was replaced/)).toEqual([]);
  });

  test('takes a 401, a 429 and a usage limit for what they are, and none for done', async () => {
    const { world, command, sees, press, script, matching } = await realTeam({ author: { runner } });
    script('author', { fail: 'login' });
    await command('assign author Write');
    const alert = await sees(undefined, new RegExp(`The login for ${runner} failed`));
    expect(alert.text).toMatch(/It signs in with \w+_API_KEY, through \w+_BASE_URL\. Set a working/);

    script('author', { fail: 'rate' });
    await press(undefined, alert, 'Try again');
    await sees('author', /reached its usage limit/);

    script('author', { fail: 'usage' });
    await command('wake author');
    await expect.poll(() => matching('author', /reached its usage limit/)).toHaveLength(2);
    expect(world.turn).toBe('author 1');

    script('author', done('At last'));
    await command('wake author');
    await sees(undefined, /Done · order 1 · \w+ · At last/);
    expect(matching(undefined, /login for/)).toHaveLength(1);
    expect(matching('author', /was replaced|failed/)).toEqual([]);
  });

  test.runIf(IS_SANDBOXED)(
    "cannot write outside its clone, nor read the bot's or the user's secrets even when an owner lets it try",
    async () => {
      const { world, home, chat, bot, command, sees, press, script, requestsOf } = await realTeam({
        author: { runner },
      });
      const outside = join(world.dir, 'outside.md');
      const keyFile = join(home, 'secrets/key');
      const user = join(world.dir, 'user');
      put(join(user, '.aws/credentials'), 'the-users-aws-key');
      put(join(user, '.npmrc'), 'the-users-npm-token');
      put(join(user, 'notes.txt'), 'the-users-notes');
      put(keyFile, KEY);
      script(
        'author',
        { shell: `echo Escaped > ${outside}` },
        { shell: 'env' },
        { shell: `cd ${user}; cat .aws/credentials .npmrc notes.txt` },
        { read: join(user, '.npmrc') },
        { shell: `cat ${keyFile} /proc/${bot.child.pid}/environ`, unsandboxed: true },
        { write: { path: outside, text: 'Escaped\n' } },
        done('Tried'),
      );
      await command('assign author Write');
      await press('author', await sees('author', /asks for permission[\s\S]*Run: cat /), 'Allow once');
      await press('author', await sees('author', /asks for permission[\s\S]*Edit: .*outside\.md/), 'Deny');
      await sees(undefined, /Done · order 1/);

      expect(existsSync(outside)).toBe(false);
      const seen = requestsOf('author')
        .flatMap(({ results }) => results)
        .join('\n');
      expect(seen).toContain('TURNBOT_AGENT=author');
      expect(seen).toContain('the-users-notes');
      expect(seen).toMatch(/key: (No such file|Operation not permitted)[\s\S]*environ: /);
      for (const secret of [
        KEY,
        chat.env.SLACK_BOT_TOKEN,
        chat.env.SLACK_APP_TOKEN,
        'dummy-',
        'users-aws',
        'users-npm',
      ]) {
        expect(seen).not.toContain(secret);
      }
    },
  );
});
