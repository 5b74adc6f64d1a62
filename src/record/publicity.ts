import { tmpdir } from 'node:os';
import { webPageOf } from '../views/links.ts';
import type { Address } from './address.ts';
import { type Env, Git } from './git.ts';

const NETWORK_SETTINGS = /^(PATH|(https?|all|no)_proxy|GIT_SSL_CAINFO|SSL_CERT_(FILE|DIR))$/i;

function anonymousUrl(address: Address): string | undefined {
  if (/^(https?|git):\/\//.test(address.url)) return address.url;
  const page = webPageOf(address.url);
  return page && `${page}.git`;
}

/** Whether someone without any credential can read the repository. Undefined if the remote gave no answer. */
export async function isPublic(address: Address, env: Env): Promise<boolean | undefined> {
  const url = anonymousUrl(address);
  if (url === undefined) return false;
  const bare = Object.fromEntries(Object.entries(env).filter(([name]) => NETWORK_SETTINGS.test(name)));
  const stranger = new Git(tmpdir(), bare, {
    env: { HOME: '/dev/null', GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' },
  });
  const { isOk, stderr } = await stranger.tryRemote(['ls-remote', url, 'HEAD'], 20_000);
  if (isOk) return true;
  // Over SSH the team's remote can be well while its web side is closed to us, and so to strangers.
  return url !== address.url || /Username|Authentication|40[134]|not found|denied/.test(stderr) ? false : undefined;
}
