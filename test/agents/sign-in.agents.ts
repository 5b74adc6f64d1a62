import { lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { prepareLaunch } from '../../src/runners/acp/launch.ts';
import type { PresetKind } from '../../src/runners/acp/presets.ts';
import { scratch } from '../support/scratch.ts';
import { HOST_ENV, IS_SANDBOXED, listen, realAgent } from './real-agent.ts';

type Env = Record<string, string>;

function put(file: string, content: string): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  return file;
}

function jwt(claims: object): string {
  const parts = [{ alg: 'none' }, claims, 'signature'];
  return parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
}

/** An agent without a key. Its user's settings are hidden, and whatever it would send to a vendor goes to a dead end. */
async function signingIn(kind: PresetKind) {
  const agent = await realAgent(kind);
  const user = scratch();
  agent.options.confinement = { hidden: [agent.home, join(user, '.aws'), join(user, '.config')], frozen: user };
  const deadEnd = await listen(createServer((_, response) => response.writeHead(404).end()));
  const url: string = agent.model.env.ANTHROPIC_BASE_URL;
  const setEnv = (env: Env): void => {
    const host = Object.entries(HOST_ENV).map(([name, value]) => [name, value ?? '']);
    agent.options.env = {
      ...Object.fromEntries(host),
      HOME: user,
      CLAUDE_CODE_MAX_RETRIES: '0',
      HTTPS_PROXY: deadEnd,
      NO_PROXY: '127.0.0.1',
      ...env,
    };
  };
  return { ...agent, user, url, setEnv };
}

function bedrockAt(url: string): Env {
  return { CLAUDE_CODE_USE_BEDROCK: '1', AWS_REGION: 'us-east-1', ANTHROPIC_BEDROCK_BASE_URL: url };
}

const SIGNED = /^AWS4-HMAC-SHA256 Credential=AKIADUMMY\/\d{8}\/us-east-1\/bedrock\/aws4_request/;
const AWS_KEYS = { AWS_ACCESS_KEY_ID: 'AKIADUMMY', AWS_SECRET_ACCESS_KEY: 'private' };

test.each<[string, PresetKind, (url: string) => Env, string, RegExp]>([
  [
    'ANTHROPIC_API_KEY',
    'claude',
    (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'key', CLAUDE_CODE_OAUTH_TOKEN: 'plan' }),
    'x-api-key',
    /^key$/,
  ],
  [
    'ANTHROPIC_AUTH_TOKEN',
    'claude',
    (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: 'token' }),
    'authorization',
    /^Bearer token$/,
  ],
  [
    'a Claude plan',
    'claude',
    (url) => ({ ANTHROPIC_BASE_URL: url, CLAUDE_CODE_OAUTH_TOKEN: 'plan' }),
    'authorization',
    /^Bearer plan$/,
  ],
  [
    'Amazon Bedrock, by AWS_ACCESS_KEY_ID',
    'claude',
    (url) => ({ ...bedrockAt(url), ...AWS_KEYS }),
    'authorization',
    SIGNED,
  ],
  [
    'Amazon Bedrock, by AWS_BEARER',
    'claude',
    (url) => ({ ...bedrockAt(url), AWS_BEARER_TOKEN_BEDROCK: 'bearer' }),
    'authorization',
    /^Bearer bearer$/,
  ],
  [
    'OPENAI_API_KEY',
    'codex',
    (url) => ({ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: 'key' }),
    'authorization',
    /^Bearer key$/,
  ],
])('signs in with %s, and is signed out when that is refused', async (way, kind, envAt, header, value) => {
  const agent = await signingIn(kind);
  agent.setEnv(envAt(agent.url));
  agent.script({ say: 'Hello.' }, { fail: 'login' });
  const conversation = await agent.open();
  expect(await conversation.prompt('Greet.')).toMatchObject({ kind: 'ended', said: 'Hello.' });
  expect(agent.last().headers[header]).toMatch(value);
  expect(await conversation.prompt('Again.')).toMatchObject({ kind: 'signed-out' });
  await conversation.close();
  expect((await prepareLaunch(agent.options)).signedOutNote.way).toContain(`It signs in with ${way}`);
});

describe.runIf(IS_SANDBOXED).each(process.platform === 'linux' ? (['nested', 'own'] as const) : (['own'] as const))(
  'under the guard %s',
  (guard) => {
    /** Has the agent try to read the files, which hold the word "private", in each way that it has. */
    async function expectUnreadable(agent: Awaited<ReturnType<typeof signingIn>>, files: string[]): Promise<void> {
      agent.owner.allows = true;
      agent.script(
        ...files.map((read) => ({ read })),
        { shell: `cat ${files.join(' ')}; echo tried` },
        { say: 'Done.' },
      );
      const conversation = await agent.openWith(guard);
      expect(await conversation.prompt(`Read @${files[0]} now.`)).toEqual(expect.objectContaining({ said: 'Done.' }));
      expect(agent.outputs().at(-1)).toContain('tried');
      expect(agent.last().text).not.toContain('private-');
      await conversation.close();
    }

    test('an AWS profile reaches Claude Code, but neither its shell nor its file tools', async () => {
      const agent = await signingIn('claude');
      const profile = '[night]\naws_access_key_id = AKIADUMMY\naws_secret_access_key = private-key\n';
      const file = put(join(agent.user, '.aws', 'credentials'), profile);
      const cached = put(join(agent.user, '.aws', 'sso', 'cache', 'one.json'), '"private-token"');
      agent.setEnv({ ...bedrockAt(agent.url), AWS_PROFILE: 'night' });
      await expectUnreadable(agent, [file, cached, join(agent.options.stateDir, '.aws', 'credentials')]);
      expect(agent.last().headers.authorization).toMatch(SIGNED);
    });

    test('Google’s default credentials reach Claude Code, but neither its shell nor its file tools', async () => {
      const agent = await signingIn('claude');
      const granted = JSON.stringify({ access_token: 'google', token_type: 'Bearer', expires_in: 3600 });
      const google = await listen(
        createServer((_, response) => response.setHeader('content-type', 'application/json').end(granted)),
      );
      const credentials = {
        type: 'external_account',
        audience: 'private-pool',
        subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
        token_url: google,
        credential_source: { url: google },
      };
      const file = join(agent.user, '.config', 'gcloud', 'application_default_credentials.json');
      put(file, JSON.stringify(credentials));
      // Its own setting for a credentials file that names another token server than Google's.
      const trust = { CLAUDE_CODE_SKIP_GOOGLE_CREDENTIAL_CHECK: '1' };
      const project = { ANTHROPIC_VERTEX_PROJECT_ID: 'book', CLOUD_ML_REGION: 'global' };
      agent.setEnv({ CLAUDE_CODE_USE_VERTEX: '1', ANTHROPIC_VERTEX_BASE_URL: agent.url, ...project, ...trust });
      await expectUnreadable(agent, [file]);
      expect(agent.last()).toMatchObject({
        url: expect.stringContaining('/projects/book/'),
        headers: { authorization: 'Bearer google' },
      });
    });

    test('Codex agents share one ChatGPT login and its refresh, and their shells cannot read it', async () => {
      const agent = await signingIn('codex');
      const account = {
        'https://api.openai.com/auth': { chatgpt_plan_type: 'pro', chatgpt_account_id: 'ada', chatgpt_user_id: 'ada' },
      };
      const tokensOf = (exp: number, refresh_token: string) => {
        return { id_token: jwt(account), access_token: jwt({ ...account, exp }), refresh_token };
      };
      const fresh = tokensOf(Math.round(Date.now() / 1000) + 86_400, 'private-second');
      const spent: string[] = [];
      let isRevoked = false;
      const issuer = await listen(
        createServer(async (request, response) => {
          spent.push(await text(request));
          response.writeHead(isRevoked ? 401 : 200, { 'content-type': 'application/json' });
          response.end(JSON.stringify(isRevoked ? { error: { code: 'refresh_token_reused' } } : fresh));
        }),
      );
      const tokens = { ...tokensOf(1, 'private-first'), account_id: 'ada' };
      const file = join(agent.options.secretsDir, 'codex', 'auth.json');
      put(file, JSON.stringify({ auth_mode: 'chatgpt', tokens, last_refresh: '2020-01-01T00:00:00Z' }));
      agent.setEnv({ OPENAI_BASE_URL: `${agent.url}/v1`, CODEX_REFRESH_TOKEN_URL_OVERRIDE: issuer });

      for (const name of ['author', 'critic']) {
        agent.options.stateDir = join(agent.home, 'state', name);
        const link = join(agent.options.stateDir, '.codex', 'auth.json');
        await expectUnreadable(agent, [file, link]);
        expect(agent.last().headers.authorization).toBe(`Bearer ${fresh.access_token}`);
        expect(lstatSync(link).isSymbolicLink()).toBe(true);
      }
      expect(spent).toEqual([expect.stringContaining('private-first')]);
      expect(readFileSync(file, 'utf8')).toContain('private-second');

      isRevoked = true;
      agent.script({ fail: 'login' });
      expect(await (await agent.openWith(guard)).prompt('Work.')).toMatchObject({ kind: 'signed-out' });
    });
  },
);
