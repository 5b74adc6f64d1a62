import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { savedVars } from '../../src/host/environment.ts';
import { makeChat, phone } from '../support/team.ts';
import { until } from '../support/until.ts';
import { KEY } from '../support/world.ts';
import { GOOD_KEY, newcomer, providers } from './newcomer.ts';

test('an unattended set-up founds a team in an empty remote, and the bot then starts in the same Slack channel', async () => {
  const { world, home, turnbot, repository } = newcomer();
  const slack = await makeChat('slack');
  const remote = repository('book.git', '--bare');
  const env = { ...slack.env, ...(await providers()), TURNBOT_OWNERS: '', OPENAI_API_KEY: GOOD_KEY };
  const args = ['setup', '--repo', `file://${remote}`, '--template', 'software', '--owner', slack.owner];

  const refused = await turnbot(world.dir, args, { ...env, OPENAI_API_KEY: 'a-wrong-model-key' });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('refuses OPENAI_API_KEY') });
  expect(world.gitIn(remote, 'for-each-ref')).toBe('');

  const { code, said } = await turnbot(world.dir, [...args, '--daily-tokens', '500000'], env);
  expect({ code, said }).toMatchObject({ code: 0, said: expect.stringContaining('Look at your phone') });
  expect(said).not.toContain(slack.env.SLACK_BOT_TOKEN);
  expect(parse(world.gitIn(remote, 'show', 'main:.turnbot/team.yaml')).dailyCap).toEqual({ tokens: 500_000 });
  expect(new Set(world.gitIn(remote, 'grep', '-h', '^runner:', 'main').split('\n'))).toEqual(
    new Set(['runner: codex']),
  );
  expect(statSync(join(home, 'secrets/env')).mode & 0o777).toBe(0o600);
  expect(phone(slack).matching(undefined, /test alert/)).toMatchObject([{ notified: [slack.owner] }]);

  const bot = world.spawn(['start'], { env: { TURNBOT_HOME: home } });
  await until(() => bot.stderr.includes('book: ready on slack'));
  const { channels } = JSON.parse(world.gitIn(remote, 'show', 'main:.turnbot/state.json'));
  expect(channels).toContainEqual({ platform: 'slack', id: slack.channel('book') });
});

test("set-up changes a signed team's cap as its owner, and finds the owner in Discord", async () => {
  const { world, home, turnbot } = newcomer();
  const discord = await makeChat('discord');
  await world.owner('pause');
  const env = { ...discord.env, TURNBOT_OWNERS: '', TURNBOT_KEY: KEY };

  const { code, said } = await turnbot(world.dir, ['setup', '--repo', world.remote, '--daily-usd', '7.5'], env);
  expect({ code, said }).toMatchObject({ code: 0, said: expect.stringContaining('Daily cap: $7.5.') });
  expect(world.git('log', '-1', '--format=%B', 'main')).toContain('Turnbot-Signature');
  expect(savedVars(home)).toMatchObject({ TURNBOT_OWNERS: discord.owner, TURNBOT_REPO: world.remote });

  expect((await turnbot(world.dir, ['setup', '--test-alert'])).code).toBe(0);
  const alert = { notified: [discord.owner] };
  expect(phone(discord).matching(undefined, /test alert/)).toMatchObject([alert, alert]);
});

test('without a terminal, set-up names the flag that it lacks instead of waiting', async () => {
  const { world, home } = newcomer();
  const program = world.spawn(['setup', '--repo', world.remote], { env: { TURNBOT_HOME: home } });
  expect(await program.exited).toBe(1);
  expect(program.stderr).toContain('Pass --chat');
});

test('set-up makes a folder that is not there yet, but not the folders above it', async () => {
  const { world, turnbot } = newcomer();
  const setUp = (repo: string) =>
    turnbot(world.dir, ['setup', '--repo', repo, '--template', 'book', '--chat', 'terminal']);
  expect(await setUp('typo/novel')).toMatchObject({ code: 1, stderr: expect.stringContaining('There is no folder') });
  expect(await setUp('novel')).toMatchObject({ code: 0, stdout: expect.stringContaining('The team novel is founded') });
  expect(world.gitIn(join(world.dir, 'novel'), 'show', 'origin/main:.turnbot/TURN')).toBe('none');
});
