import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DAY_MS, HOUR_MS } from '../../rules/units.ts';
import type { Log } from '../port.ts';

const FREE_IN_HOUR = 12;
const FREE_IN_DAY = 150;
const LONGEST_DELAY_MS = 120_000;

/**
 * Discord resets a token at 1,000 logins in a day. Past the daily allowance logins are two minutes
 * apart, so that no pattern of restarts gets beyond 150 + 720.
 */
export function loginDelayMs(logins: number[], now: number): number {
  const since = (spanMs: number): number => logins.filter((time) => time > now - spanMs).length;
  const excess = since(HOUR_MS) - FREE_IN_HOUR;
  let gapMs = excess < 0 ? 0 : Math.min(1000 * 2 ** excess, LONGEST_DELAY_MS);
  if (since(DAY_MS) >= FREE_IN_DAY) gapMs = LONGEST_DELAY_MS;
  const elapsedMs = Math.max(0, now - (logins.at(-1) ?? 0));
  return Math.max(0, gapMs - elapsedMs);
}

export interface Logins {
  wait(signal: AbortSignal): Promise<void>;
  record(): void;
}

/** The times are on disk, one to a line, because a crash loop forgets everything else. */
export function createLogins(stateDir: string, log: Log): Logins {
  const file = join(stateDir, 'discord-logins');
  let unsaved: number[] | undefined;

  function read(): number[] {
    const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
    return (unsaved ?? lines.map(Number)).filter((time) => time > Date.now() - DAY_MS);
  }

  return {
    async wait(signal) {
      const delayMs = loginDelayMs(read(), Date.now());
      if (delayMs === 0) return;
      log(
        `Many recent logins to Discord: waiting ${Math.ceil(delayMs / 1000)} s, so that it does not reset the token.`,
      );
      await sleep(delayMs, undefined, { signal });
    },
    record() {
      const times = [...read(), Date.now()];
      try {
        mkdirSync(stateDir, { recursive: true });
        writeFileSync(file, `${times.join('\n')}\n`);
        unsaved = undefined;
      } catch (error) {
        // The alert about a full disk needs this login.
        unsaved = times;
        log('Could not note a login to Discord', error);
      }
    },
  };
}
