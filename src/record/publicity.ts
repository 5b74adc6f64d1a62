import { tmpdir } from 'node:os';
import type { State } from '../rules/state.ts';
import { webPageOf } from '../views/links.ts';
import { type Address, localPathOf } from './address.ts';
import { type Env, Git } from './git.ts';

const NETWORK_SETTINGS = /^(PATH|(https?|all|no)_proxy|GIT_SSL_CAINFO|SSL_CERT_(FILE|DIR))$/i;

function anonymousUrl(address: Address): string | undefined {
  if (/^(https?|git):\/\//.test(address.url)) return address.url;
  const page = webPageOf(address.url);
  return page && `${page}.git`;
}

/** Who can read a repository: only people whom the owners trust with their words, anyone, or there is no telling. */
export type Audience = 'trusted' | 'anyone' | 'unknown';

/** What the owners have said stands in for what cannot be found out. Undefined if nothing is known yet. */
export function audienceOf({ mayBePublic, settings }: State, probed: Audience | undefined): Audience | undefined {
  return mayBePublic || (settings.isPrivate && probed !== 'anyone') ? 'trusted' : probed;
}

/** Tries to read the repository without any credential. Undefined if the remote gave no answer. */
export async function probeAudience(address: Address, env: Env): Promise<Audience | undefined> {
  if (localPathOf(address) !== undefined) return 'trusted';
  const url = anonymousUrl(address);
  if (url === undefined) return 'unknown';
  const bare = Object.fromEntries(Object.entries(env).filter(([name]) => NETWORK_SETTINGS.test(name)));
  const stranger = new Git(tmpdir(), bare, {
    env: { HOME: '/dev/null', GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' },
  });
  const { isOk, stderr } = await stranger.tryRemote(['ls-remote', url, 'HEAD'], 20_000);
  if (isOk) return 'anyone';
  if (/Username|Authentication|40[134]|not found|denied/.test(stderr)) return 'trusted';
  // Over SSH the team's remote can be well while its web side is somewhere else.
  return url === address.url ? undefined : 'unknown';
}
