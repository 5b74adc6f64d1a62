import type { WebClient } from '@slack/web-api';
import type { Log, Person } from '../port.ts';

interface Named {
  name?: string;
  real_name?: string;
  profile?: { display_name?: string; real_name?: string };
}

export interface People {
  /** Never calls Slack. `hint` is the name in the payload. */
  known(id: string, hint?: string): Person;
  /** Fills the cache for `known`. Never rejects. */
  learn(ids: string[]): Promise<void>;
}

const RETRY_AFTER_MS = 600_000;

/** Slack's ids of people, among which the settings may list those of other platforms. */
export function slackUsers(ids: string[]): string[] {
  return [...new Set(ids)].filter((id) => /^[UW]\w+$/.test(id));
}

export function displayName(user: Named): string | undefined {
  return user.profile?.display_name || user.profile?.real_name || user.real_name || user.name;
}

export function createPeople(client: WebClient, log: Log): People {
  const names = new Map<string, string>();
  const askedAt = new Map<string, number>();

  async function lookUp(id: string): Promise<void> {
    if (names.has(id) || Date.now() - (askedAt.get(id) ?? 0) < RETRY_AFTER_MS) return;
    askedAt.set(id, Date.now());
    try {
      const { user } = await client.users.info({ user: id });
      names.set(id, displayName(user ?? {}) ?? id);
    } catch (error) {
      log(`Could not look up the name of ${id} in Slack`, error);
    }
  }

  return {
    known: (id, hint) => ({ id, name: names.get(id) ?? (hint || id) }),
    async learn(ids) {
      await Promise.all(ids.map(lookUp));
    },
  };
}
