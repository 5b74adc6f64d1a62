import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Env } from './git.ts';

/** Where a team lives. */
export interface Address {
  /** Holds no password, so it may be shown and passed to git as an argument. */
  url: string;
  branch?: string;
  login?: { username: string; password: string };
}

const REMOTE = /^([\w+.-]+:\/\/|[^/]+:)/;

/** From `url`, `url#branch`, or a path. */
export function parseAddress(written: string, cwd: string): Address {
  const [, place = '', branch] = /^(.*?)(?:#([^#]+))?$/s.exec(written.trim()) ?? [];
  if (/^-|::|\p{Cc}/u.test(place.replace(/\[[\da-f:]+\]/i, '')) || /^-|[\s~^:?*[\\]/.test(branch ?? '')) {
    throw new Error('That is not a git URL or path. Give one such as git@github.com:you/book.git#main.');
  }
  if (!REMOTE.test(place)) return { url: resolve(cwd, place), branch };
  if (!/^https?:/.test(place) || !URL.canParse(place)) return { url: place, branch };

  const url = new URL(place);
  const login = { username: decodeURIComponent(url.username), password: decodeURIComponent(url.password) };
  url.username = '';
  url.password = '';
  return { url: url.href, branch, login: login.username || login.password ? login : undefined };
}

export function localPathOf({ url }: Address): string | undefined {
  if (url.startsWith('file://')) return fileURLToPath(url);
  return REMOTE.test(url) ? undefined : url;
}

export function showAddress({ url, branch }: Address): string {
  return branch ? `${url}#${branch}` : url;
}

/** Names a team's folder and its jobs. */
export function idOf(address: Address): string {
  return createHash('sha256').update(showAddress(address)).digest('hex').slice(0, 12);
}

/** Hands a login to git through its environment, because any user of the host can read arguments. */
export function loginOf({ login }: Address): { env?: Env; config?: Env } {
  if (!login) return {};
  const helper = `!f() { printf 'username=%s\\npassword=%s\\n' "$TURNBOT_GIT_USER" "$TURNBOT_GIT_PASSWORD"; }; f`;
  return {
    env: { TURNBOT_GIT_USER: login.username, TURNBOT_GIT_PASSWORD: login.password },
    config: { 'credential.helper': helper },
  };
}
