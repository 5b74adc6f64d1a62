import { expect, test } from 'vitest';
import { digestOf, SecretScanner } from '../../src/gates/scanner.ts';
import { secretsInFile } from '../../src/gates/secrets.ts';
import { FAKE_PRIVATE_KEY, FAKE_TOKENS, ORDINARY_TEXTS, withLogin } from './fake-tokens.ts';

const scannerOf = (values: string[]) => new SecretScanner(values.map((value) => ({ name: 'MY_SECRET', value })));
const createRedactor = (values: string[]) => (text: string) => scannerOf(values).redact(text);
const LONG = 'wJalrXUtnFEMI/K7MDENG/bPxRfiCYq8Zt4kLm2P';

test.each(FAKE_TOKENS)('%s is hidden without being known', (kind, token) => {
  expect(scannerOf([]).find(`Use ${token} for this.`)[0]?.kind).toBe(kind);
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

test('a private key is hidden whole, also as a string in JSON', () => {
  const redact = createRedactor([]);
  expect(redact(`Before\n${FAKE_PRIVATE_KEY}\nAfter`)).toBe('Before\n[hidden]\nAfter');
  expect(redact(JSON.stringify({ key: FAKE_PRIVATE_KEY }))).toBe('{"key":"[hidden]"}');
});

test('a long secret is found in base64 wherever it stands, in UTF-16, and when output was cut inside it', () => {
  const scanner = scannerOf([LONG]);
  const encoded = ['', 'a', 'ab', 'KEY='].map((before) => btoa(`${before}${LONG}\n`));
  for (const text of [...encoded, `KEY=${LONG.slice(0, 30)}…`, LONG.slice(9)]) {
    expect(scanner.find(text)).toContainEqual(expect.objectContaining({ isCertain: true }));
  }
  expect(secretsInFile((text) => scanner.find(text), Buffer.from(`KEY=${LONG}`, 'utf16le'))[0]?.value).toBe(LONG);
});

test("an owner's word lets a short value or a shape through, and never a long secret of the host", () => {
  const [[, fixture], [, own]] = FAKE_TOKENS;
  const scanner = scannerOf(['postgres', LONG, own]);
  const text = `postgres postgresql ${fixture} ${LONG} ${own}`;
  expect(scanner.redact(text)).toBe('[hidden] postgresql [hidden] [hidden] [hidden]');
  const accepted = ['postgres', fixture, LONG, own].map(digestOf);
  expect(scanner.redact(text, accepted)).toBe(`postgres postgresql ${fixture} [hidden] [hidden]`);
});

test('a file that is one word of many megabytes is read to its end', () => {
  const [[, token]] = FAKE_TOKENS;
  for (const word of [`ghp_${'a'.repeat(1e7)}`, 'eyJ'.repeat(1e6)]) {
    expect(scannerOf([LONG]).find(`${word} ${token}`).at(-1)?.value).toBe(token);
  }
});
