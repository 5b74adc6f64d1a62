import { expect, test } from 'vitest';
import { savedVars } from '../../src/host/environment.ts';
import { makeChat } from '../support/team.ts';
import { newcomer, providers } from './newcomer.ts';

async function setUpWith(signIn: Record<string, string>) {
  const { world, home, turnbot } = newcomer();
  const slack = await makeChat('slack');
  const env = { ...slack.env, ...(await providers()), ...signIn };
  const { code, said } = await turnbot(world.dir, ['setup', '--repo', world.remote], env);
  expect({ code, said }).toMatchObject({ code: 0 });
  return { said, saved: savedVars(home) };
}

test.each<Record<string, string>>([
  { ANTHROPIC_AUTH_TOKEN: 'a-gateway-token', ANTHROPIC_BASE_URL: 'http://127.0.0.1:9' },
  { CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'eu-west-1', AWS_PROFILE: 'night', ANTHROPIC_MODEL: 'eu.a-model' },
  { CLAUDE_CODE_USE_VERTEX: '1', CLOUD_ML_REGION: 'global', ANTHROPIC_VERTEX_PROJECT_ID: 'book' },
])('set-up saves the sign-in %j, and leaves alone a key that it outranks', async (signIn) => {
  const { saved } = await setUpWith({ ...signIn, ANTHROPIC_API_KEY: 'a-stale-key' });
  expect(saved).toMatchObject(signIn);
  expect(saved).not.toHaveProperty('ANTHROPIC_API_KEY');
});

test('set-up takes a Claude plan as a sign-in, and says that it does not store its token', async () => {
  const { said, saved } = await setUpWith({ CLAUDE_CODE_OAUTH_TOKEN: 'a-plan-token' });
  expect(said).toContain('sign in with a Claude plan');
  expect(said).toContain('Keep it set where the bot runs');
  expect(saved).not.toHaveProperty('CLAUDE_CODE_OAUTH_TOKEN');
});
