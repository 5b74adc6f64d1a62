import { expect, test } from 'vitest';
import { createRedactor } from '../../src/host/redact.ts';
import { FAKE_TOKENS, ORDINARY_TEXTS, withLogin } from '../gates/fake-tokens.ts';

test.each(FAKE_TOKENS)('%s is hidden without being known', (_kind, token) => {
  expect(createRedactor([])(`A=${token} ${JSON.stringify(`\n${token}`)}`)).toBe('A=[hidden] "\\n[hidden]"');
});

test('a known value is hidden as it is, in a URL and in JSON', () => {
  const secret = 'pa$$ (word)/"ż"+1';
  const spellings = [secret, encodeURIComponent(secret), new URLSearchParams({ k: secret }), JSON.stringify(secret)];
  expect(createRedactor([secret])(spellings.join(' '))).toBe('[hidden] [hidden] k=[hidden] "[hidden]"');
});

test('a secret that starts with another is hidden whole', () => {
  expect(createRedactor(['abcdefgh', 'abcdefgh-ijkl'])('abcdefgh-ijkl')).toBe('[hidden]');
});

test('of a known URL, the password is hidden wherever it stands and the host stays', () => {
  const url = withLogin('redis', ':open%2Fsesame', 'cache:6379/0');
  expect(createRedactor([url])(`${url} refused open/sesame`)).toBe('redis://[hidden]@cache:6379/0 refused [hidden]');
});

test.each(['ada:pw', ':pw', 'ada:p@ss#1', 'ada@example.com:pw', 'a1'.repeat(20), `${'a1'.repeat(20)}:`])(
  'the login %s is hidden in any URL',
  (login) => {
    const text = `unable to access '${withLogin('https', login, 'host/a@b.git')}'`;
    expect(createRedactor([])(text)).toBe("unable to access 'https://[hidden]@host/a@b.git'");
  },
);

test('a short secret is hidden only where it cannot be ordinary text', () => {
  const redact = createRedactor(['test', '42', 'a1b2c3d', 'x9!kq', '', ' ']);
  const ordinary = 'The latest test of order 42 is a1b2c3d.';
  expect(redact(ordinary)).toBe(ordinary);
  expect(redact('PASSWORD=test {"password":"42"} x9!kq')).toBe('PASSWORD=[hidden] {"password":"[hidden]"} [hidden]');
});

test.each(ORDINARY_TEXTS)('ordinary text is left alone: %s', (text) => {
  expect(createRedactor(['some-long-secret'])(text)).toBe(text);
});
