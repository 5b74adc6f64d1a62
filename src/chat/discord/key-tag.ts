import { createHash } from 'node:crypto';

const DIGITS = '\u2061\u2062\u2063\u2064';
const LENGTH = 20;
const TAG = new RegExp(` ?[${DIGITS}]{${LENGTH}}$`);

/** Invisible characters that spell a post's key. History keeps no nonce, and webhooks accept none. */
export function keyTag(key: string): string {
  const bytes = createHash('sha256').update(key).digest().subarray(0, LENGTH);
  return Array.from(bytes, (byte) => DIGITS[byte % DIGITS.length]).join('');
}

export function withoutKeyTag(content: string): string {
  return content.replace(TAG, '');
}
