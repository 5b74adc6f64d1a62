import { createHash } from 'node:crypto';
import { unescape as percentDecode } from 'node:querystring';
import { SHAPES, type Shape } from './credentials.ts';

/** A secret that the host has. A URL stands for the password in it. */
export interface KnownSecret {
  /** The variable that holds it. */
  name: string;
  value: string;
}

export interface Hit {
  start: number;
  /** It must never be recorded or shown. */
  value: string;
  /** In words for an owner. */
  kind: string;
  /** It is a long secret of this host's, which no owner can wave through. */
  isCertain: boolean;
}

interface Sought extends Shape {
  isCertain?: boolean;
}

const HIDDEN = '[hidden]';
/** From this length a value is a secret for certain. Below the other, it may be an ordinary word or number. */
const LENGTH = { long: 16, distinct: 8 };
const LABEL = `(?:[Pp]assword|PASSWORD|[Ss]ecret|SECRET|TOKEN|KEY)"?[=:] ?["']?`;
const PASSWORD_OF_URL = /^[a-z][a-z\d+.:-]*:\/\/(?:[^/:]*:(?!\d+\/)(.+)|([^/:@]{16,}))@/i;

/** Names a value that an owner says is no secret. */
export function digestOf(value: string): string {
  return createHash('sha256').update(value).digest('hex').slice(0, 12);
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

function spellingsOf(value: string): string[] {
  const formEncoded = new URLSearchParams({ value }).toString().slice('value='.length);
  return [...new Set([value, encodeURIComponent(value), formEncoded, JSON.stringify(value).slice(1, -1)])];
}

/** In base64 its letters depend on where it stands in the encoded text, and its edges on what is beside it. */
function inBase64(value: string): string[] {
  return [0, 1, 2].map((skipped) => {
    const bytes = Buffer.from(value).subarray(skipped);
    return bytes.subarray(0, bytes.length - (bytes.length % 3)).toString('base64');
  });
}

/** Output is often cut to a length, and may be cut inside a secret. */
function halvesOf(value: string): string[] {
  if (value.length < 2 * LENGTH.long || !/^[\w+/=.-]+$/.test(value)) return [];
  const half = Math.floor(value.length / 2);
  return [`${literal(value.slice(0, half))}[\\w+/=-]{0,${half + 1}}`, literal(value.slice(-half))];
}

function patternsOf(value: string): string[] {
  const spellings = spellingsOf(value).map(literal);
  if (value.length >= LENGTH.long) return [...spellings, ...inBase64(value).map(literal)];
  // Only its place gives away a short value that could be a word, a number or a commit id.
  const isWordOrNumber = value.length < LENGTH.distinct && /^(\p{L}+|[\da-f]+)$/u.test(value);
  const couldBeText = value.length < 4 || isWordOrNumber || /^password$/i.test(value);
  return spellings.map((spelling) => `${couldBeText ? `(?<=${LABEL})` : '(?<![A-Za-z\\d])'}${spelling}(?![A-Za-z\\d])`);
}

function soughtFor({ name, value: given }: KnownSecret): Sought[] {
  const [, password, token] = PASSWORD_OF_URL.exec(given.trim()) ?? [];
  const inUrl = password ?? token;
  const values = inUrl === undefined ? [given.trim()] : [...new Set([inUrl, percentDecode(inUrl)])];
  const kind = inUrl === undefined ? `the value of ${name}` : `the password in ${name}`;
  return values.filter(Boolean).flatMap((value) => {
    const isCertain = value.length >= LENGTH.long;
    const whole = { kind, pattern: new RegExp(patternsOf(value).join('|'), 'g'), isCertain };
    return [whole, ...halvesOf(value).map((half) => ({ kind, pattern: new RegExp(half, 'g'), isCertain }))];
  });
}

function isInsideWord(text: string, start: number): boolean {
  return /(?<!\\|%[\dA-F])[A-Za-z\d]$/.test(text.slice(Math.max(0, start - 3), start));
}

/** Finds credentials by their shape, and this host's own secrets by their value. */
export class SecretScanner {
  readonly #known: KnownSecret[];
  readonly #shapes: Shape[];
  /** Made on first use, which a command that records nothing never comes to. */
  #sought: Sought[] | undefined;

  constructor(known: KnownSecret[], shapes: Shape[] = SHAPES) {
    this.#known = known;
    this.#shapes = shapes;
  }

  with(more: KnownSecret[]): SecretScanner {
    return new SecretScanner([...this.#known, ...more], this.#shapes);
  }

  /** In the order of the text. `accepted` are the digests of values that an owner says are no secrets. */
  find(text: string, accepted: string[] = []): Hit[] {
    this.#sought ??= [...this.#known.flatMap(soughtFor), ...this.#shapes];
    const hits: Hit[] = [];
    for (const { kind, pattern, isWord, isPlaceholder, isCertain = false } of this.#sought) {
      for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
        const [whole, value = whole] = match;
        if ((isWord && isInsideWord(text, match.index)) || isPlaceholder?.(value)) continue;
        if (!isCertain && accepted.length > 0 && accepted.includes(digestOf(value))) continue;
        hits.push({ start: match.index + whole.lastIndexOf(value), value, kind, isCertain });
      }
    }
    return hits.sort((a, b) => a.start - b.start);
  }

  redact(text: string, accepted: string[] = []): string {
    let redacted = '';
    let end = 0;
    for (const [index, { start, value }] of this.find(text, accepted).entries()) {
      if (index === 0 || start > end) redacted += text.slice(end, start) + HIDDEN;
      end = Math.max(end, start + value.length);
    }
    return redacted + text.slice(end);
  }
}
