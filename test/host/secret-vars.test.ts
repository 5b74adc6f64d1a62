import { expect, test } from 'vitest';
import { secretsIn, withoutBotSecrets } from '../../src/host/secret-vars.ts';
import { withLogin } from '../gates/fake-tokens.ts';

const VALUE = 'k3Jq9vXz7LmN2pRt';

test.each(
  'AWS_SECRET_ACCESS_KEY DATABASE_PASSWORD PGPASSWORD MYSQL_PWD SMTP_PASS SSHPASS BW_SESSION HF_TOKEN SECRET_KEY_BASE stripe_key GITHUB_PAT SENTRY_DSN TEAMS_WEBHOOK_URL AWS_BEARER_TOKEN_BEDROCK npm_config__authToken'.split(
    ' ',
  ),
)('%s holds a secret', (name) => {
  expect(secretsIn({ [name]: VALUE })).toEqual([{ name, value: VALUE }]);
});

test('switches, paths, names and addresses hold none, whatever they are called', () => {
  const vars = {
    PWD: '/srv/book',
    GIT_AUTHOR_NAME: 'Maria Nowak',
    KEYBOARD_LAYOUT: 'polish-programmers',
    TOKENIZERS_PARALLELISM: 'false',
    MAX_OUTPUT_TOKENS: '64000',
    USE_AUTH: 'true',
    SSH_AUTH_SOCK: '/tmp/agent.123',
    GOOGLE_APPLICATION_CREDENTIALS: '/etc/google/key.json',
    FIREBASE_CREDENTIALS: 'config/service-account.json',
    TLS_KEY: 'server.pem',
    JWT_TOKEN_ISSUER: 'https://accounts.example.com',
    CACHE_KEY: 'node_modules',
    DB_PASSWORD_FILE: '/run/secrets/db',
    OAUTH_TOKEN_URL: 'https://id.example.com/token',
    GIT_CONFIG_KEY_0: 'safe.directory',
    TURNBOT_REPO: 'https://ada@git.example.com/book.git',
  };
  expect(secretsIn(vars)).toEqual([]);
});

test('a login in any address, and a key among headers, is a secret', () => {
  const [first, second] = [withLogin('https', `a:${VALUE}`, 'one/x'), withLogin('https', VALUE, 'two/y')];
  const vars = {
    REPOS: `${first},${second}`,
    CUSTOM_HEADERS: `X-Team: books\nAuthorization: Bearer ${VALUE}`,
    STORAGE: `AccountName=a;AccountKey=${VALUE}==`,
  };
  expect(secretsIn(vars).map(({ value }) => value)).toEqual([first, second, VALUE, `${VALUE}==`]);
});

test("a runner keeps the user's own secrets, and gets none of the bot's under any name", () => {
  const users = { AWS_SECRET_ACCESS_KEY: `${VALUE}-aws`.replace('k3', 'zz'), DATABASE_PASSWORD: 'postgres' };
  expect(withoutBotSecrets({ ...users, TURNBOT_KEY: VALUE, COPY: `key ${VALUE}` })).toEqual(users);
});
