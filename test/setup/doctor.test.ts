import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { startPrivateRedis } from '../../src/host/private-redis.ts';
import { makeChat, makeWorld } from '../support/team.ts';
import { put } from '../support/world.ts';
import { providers } from './newcomer.ts';

test('doctor passes a sound set-up and leaves every ref of the remote as it was', async () => {
  const world = makeWorld({ agents: { critic: { runner: 'writer' } }, scripts: { writer: '' } });
  const slack = await makeChat('slack');
  const refs = world.git('for-each-ref');
  const { code, said } = await world.spawn(['doctor'], { env: { ...world.env, ...slack.env } }).result();
  for (const check of ['git', 'Redis', 'Push access', 'Branch main', 'Record of book', 'Runner writer', 'Slack scopes'])
    expect(said).toContain(`ok    ${check}:`);
  expect(code).toBe(0);
  expect(world.git('for-each-ref')).toBe(refs);
});

test.each([
  ['pre-receive', 'grep -q refs/heads/main || exit 0'],
  ['update', '[ "$1" = refs/heads/main ] || exit 0'],
])('doctor finds a branch that the hook %s protects', async (hook, guard) => {
  const world = makeWorld({ agents: { critic: {} } });
  put(join(world.remote, 'hooks', hook), `#!/bin/sh\n${guard}\necho Use a pull request.\nexit 1\n`);
  const refs = world.git('for-each-ref');
  const { code, said } = await world.owner('doctor');
  expect(said).toMatch(/FAIL {2}Branch main: .*Use a pull request.*\n +Fix: .*#branch/);
  expect(code).toBe(1);
  expect(world.git('for-each-ref')).toBe(refs);
});

test('doctor reports every fault in one go, each with its fix', async () => {
  const world = makeWorld({
    agents: { critic: { runner: 'gone' } },
    config: { runners: { gone: { command: ['no-such-program'] } } },
  });
  const slack = await makeChat('slack');
  slack.scopes.delete('pins:write');
  const redis = await startPrivateRedis({ dir: join(world.dir, 'redis'), env: process.env });
  onTestFinished(() => redis.stop());
  const client = new Redis({ path: redis.socketPath });
  await client.config('SET', 'maxmemory-policy', 'allkeys-lru');
  client.disconnect();
  await world.owner('pause');

  const teams = `${world.remote},${world.remote}-missing`;
  const env = {
    ...world.env,
    ...slack.env,
    REDIS_URL: redis.socketPath,
    TURNBOT_KEY: 'another-key',
    TURNBOT_REPO: teams,
  };
  const { code, said } = await world.spawn(['doctor'], { env }).result();
  const failures = Array.from(said.matchAll(/^FAIL {2}(.+?): .*\n +Fix: \S/gm), ([, check]) => check);
  expect(failures).toEqual(['Redis', 'Record of book', 'Repository', 'Runner gone', 'Slack scopes']);
  expect(said).toContain('allkeys-lru');
  expect(code).toBe(1);
});

test('doctor names each runner’s sign-in, verifies no key that is not in use, and sees a cap that can only guess at Codex', async () => {
  const world = makeWorld({
    agents: { author: { runner: 'claude' }, critic: { runner: 'codex', dailyCap: { usd: 5 } } },
  });
  const node = join(world.dir, 'node');
  put(node, '#!/bin/sh\necho 24.1.0 "$0"\n');
  put(join(world.home, 'secrets', 'codex', 'auth.json'), '{}');
  const bedrock = { CLAUDE_CODE_USE_BEDROCK: '1', AWS_PROFILE: 'night', ANTHROPIC_API_KEY: 'a-stale-key' };
  const env = { ...world.env, ...(await providers()), ...bedrock, TURNBOT_AGENT_NODE: node };
  const { said } = await world.spawn(['doctor'], { env }).result();
  expect(said).toMatch(/ok {4}Runner claude: .*signs in with Amazon Bedrock, by the AWS profile night/);
  expect(said).toMatch(/ok {4}Runner codex: .*signs in with a ChatGPT plan/);
  expect(said).not.toContain('API_KEY');
  expect(said).toMatch(/warn {2}Daily cap of book: .*a million tokens of critic count as \$1/);
});
