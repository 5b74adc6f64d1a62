import { unescape as percentDecode } from 'node:querystring';
import { TOKEN_SHAPES } from '../gates/credentials.ts';

const HIDDEN = '[hidden]';
const MIN_DISTINCT_LENGTH = 8;

// Up to the last "@" before the path, since people leave an "@" in a password unescaped. A port or an IPv6
// address is no password.
const USER_AND_PASSWORD = /:\/\/(?!\[[\da-f]*:)[^\s/?#:"<>]*:(?!\d+[?|,'])[^\s/"<>]+@/g;
// Short users, such as "git", are names.
const TOKEN_AS_USER = /:\/\/[\w.~%+=-]{20,}:?@/g;
const PASSWORD_LABEL = `(?:[Pp]assword|PASSWORD)"?[=:] ?["']?`;
const PASSWORD_OF_URL = /^[a-z][a-z\d+.-]*:\/\/[^/:]*:(?!\d+\/)(.+)@/i;

/** Hides the given values and whatever looks like a credential. Of a URL with a password, the rest stays readable. */
export function createRedactor(secrets: string[]): (text: string) => string {
  // Longest first, so that a secret which starts with another is hidden whole.
  const spellings = [...new Set(secrets.flatMap(spellingsOf))].sort((a, b) => b.length - a.length);
  const known = spellings.length > 0 ? [new RegExp(spellings.map(patternOf).join('|'), 'g')] : [];
  const patterns = [...known, ...TOKEN_SHAPES.map(({ pattern }) => pattern)];

  return (text) =>
    patterns
      .reduce((rest, pattern) => rest.replace(pattern, HIDDEN), text)
      .replace(USER_AND_PASSWORD, `://${HIDDEN}@`)
      .replace(TOKEN_AS_USER, `://${HIDDEN}@`);
}

function spellingsOf(secret: string): string[] {
  const password = PASSWORD_OF_URL.exec(secret.trim())?.[1];
  const values = password === undefined ? [secret.trim()] : [password, percentDecode(password)];
  return values.filter(Boolean).flatMap((value) => {
    const formEncoded = new URLSearchParams({ value }).toString().slice('value='.length);
    const insideJson = JSON.stringify(value).slice(1, -1);
    return [value, encodeURIComponent(value), formEncoded, insideJson];
  });
}

function patternOf(secret: string): string {
  const literal = secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  if (secret.length >= MIN_DISTINCT_LENGTH) return literal;
  // A short secret may be a word, a number or a commit id as well. Then only its place gives it away.
  const couldBeText = secret.length < 4 || /^(\p{L}+|[\da-f]+)$/u.test(secret);
  const before = couldBeText ? `(?<=${PASSWORD_LABEL})` : '(?<!\\w)';
  return `${before}${literal}(?!\\w)`;
}
