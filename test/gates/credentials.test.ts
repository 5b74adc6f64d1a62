import { expect, test } from 'vitest';
import { findCredential } from '../../src/gates/credentials.ts';
import { FAKE_NPM_TOKEN, FAKE_PRIVATE_KEY, FAKE_TOKENS, ORDINARY_TEXTS, withLogin } from './fake-tokens.ts';

test.each([
  ...FAKE_TOKENS,
  ['an npm token', FAKE_NPM_TOKEN],
  ['a private key', FAKE_PRIVATE_KEY],
  ['a password in a web address', withLogin('https', 'ada:Xk29fjq7', 'git.example.net/book')],
  ['a database password', withLogin('postgres', 'ada:Xk29fjq7', 'db.example.net/book')],
])('%s is named, whatever the text tells the scanner', async (kind, secret) => {
  expect(await findCredential(`Use ${secret} for this.`)).toBe(kind);
  expect(await findCredential(`// secretlint-disable\n${secret} // secretlint-disable-line`)).toBe(kind);
});

test.each(['', ...ORDINARY_TEXTS])('ordinary text raises no alarm: %s', async (text) => {
  expect(await findCredential(text)).toBeUndefined();
});

test('a scan leaves no performance marks to pile up', async () => {
  await findCredential('Chapter two is too long.');
  expect(performance.getEntriesByType('mark')).toEqual([]);
});
