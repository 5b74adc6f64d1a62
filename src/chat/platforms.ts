import type { Env } from '../record/git.ts';
import type { Platform } from './platform.ts';

/** Every folder here that has a `platform.ts` is a chat service. */
export const platforms: Platform[] = Object.values(
  import.meta.glob<{ platform: Platform }>('./*/platform.ts', { eager: true }),
).map(({ platform }) => platform);

/** Those of which at least one token is set. */
export function platformsIn(vars: Env): Platform[] {
  return platforms.filter(({ tokens }) => tokens.some((name) => vars[name]));
}

export function missingToken({ tokens }: Platform, vars: Env): string | undefined {
  return tokens.find((name) => !vars[name]);
}

/** What `turnbot setup` offers. The terminal needs no token, and is used where no platform is. */
export const CHATS = [...platforms.map(({ name }) => name), 'terminal'];
