const filler = (length: number) => 'aB3dE6gH9k'.repeat(20).slice(0, length);

/** Joined at run time, so that no scanner finds a token in the repository. */
export const FAKE_TOKENS = [
  ['a Slack token', ['xoxb', '1234567890', '1234567890', filler(24)].join('-')],
  ['a Slack token', ['xapp', '1', 'A012345678', '1234567890', filler(64)].join('-')],
  ['a Discord token', [btoa('1234567890123456789').replaceAll('=', ''), filler(6), filler(38)].join('.')],
  ['a GitHub token', ['ghp', filler(36)].join('_')],
  ['a GitHub token', ['github', 'pat', filler(22), filler(59)].join('_')],
  ['a GitLab token', ['glpat', filler(20)].join('-')],
  ['an Anthropic key', ['sk', 'ant', 'api03', `${filler(93)}AA`].join('-')],
  ['an Anthropic key', ['sk', 'ant', 'oat01', filler(95)].join('-')],
  ['an OpenAI key', ['sk', 'proj', filler(156)].join('-')],
  ['a Stripe key', ['sk', 'live', filler(24)].join('_')],
  ['a Hugging Face token', ['hf', filler(34)].join('_')],
  ['an AWS key', ['AKIA', filler(16).toUpperCase()].join('')],
  ['a Google key', ['AIza', filler(35)].join('')],
  ['an npm token', ['npm', filler(36)].join('_')],
  ['a signed web token', ['eyJ', filler(20), '.eyJ', filler(40), '.', filler(43)].join('')],
];

export const FAKE_PRIVATE_KEY = [
  '-----BEGIN RSA PRIVATE',
  `KEY-----\nMII${filler(197)}\n-----END RSA PRIVATE`,
  'KEY-----',
].join(' ');

export const withLogin = (scheme: string, login: string, rest: string) => `${scheme}://${login}@${rest}`;

export const ORDINARY_TEXTS = [
  'The secret of her success was a password: patience. xoxo-love-you',
  'Wiśniewski zgubił klucz, a token został w szatni.',
  'Done in a1b2c3d, after 9fceb02d0ae598e95dc970b74767f19372d61af8.',
  'See https://example.com/@ada/risk-admin-guide?to=ada@example.com and ssh://git@example.com:22/book.git',
  'Open http://localhost:3000?user=ada@example.com or http://[::1]:3000?user=ada@example.com',
  'Set SLACK_BOT_TOKEN=xoxb-your-token, then read task-management-for-very-small-teams.md',
  'DATABASE_URL=postgres://app:$DB_PASSWORD@db/app, or postgres://postgres:postgres@localhost and amqp://user:password@mq',
  "if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) return createPrivateKeyFromPemEncodedText(pem);",
  'The task_live_coverageOfTheElectionNight2024 and shf_aVeryLongNameOfSomeVariable123 are ours.',
];
