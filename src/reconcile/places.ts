import type { Refusal } from '../rules/refusal.ts';
import type { Services } from '../verbs/verb.ts';
import type { Connection } from './connection.ts';
import type { Reconciler } from './reconciler.ts';
import type { Voice } from './voice.ts';

/** The teams that this bot leads, and the means to change which it serves. */
export interface Roster {
  led(): Reconciler[];
  leadsAll(): boolean;
  isStarting(): boolean;
  add: Services['addTeam'];
  remove(team: Reconciler): Promise<Refusal | undefined>;
}

/** A team, and the agent whose channel it is. */
export interface Place {
  reconciler: Reconciler;
  voice: Voice;
  agent?: string;
}

export function isOwner(user: string, { voice }: Place): boolean {
  return voice.chat.owners.includes(user);
}

/** Finds which team is meant, on one platform. */
export class Places {
  readonly #connection: Connection;
  readonly #roster: Roster;

  constructor(connection: Connection, roster: Roster) {
    this.#connection = connection;
    this.#roster = roster;
  }

  teams(): Place[] {
    return this.#roster.led().flatMap((reconciler) => {
      const voice = reconciler.voices.find(({ chat }) => chat.connection === this.#connection);
      return voice ? { reconciler, voice } : [];
    });
  }

  of(channel: string): Place | undefined {
    for (const team of this.teams()) {
      const place = team.voice.chat.channels.placeOf(channel);
      if (place) return { ...team, ...place };
    }
    return undefined;
  }

  /** Outside the teams' channels the user's only team is meant, unless the channel may be that of a team not led here. */
  meantBy(user: string, channel: string): Place | undefined {
    const place = this.of(channel);
    if (place || !this.#roster.leadsAll()) return place;
    const theirs = this.teams().filter((team) => isOwner(user, team));
    return theirs.length === 1 ? theirs[0] : undefined;
  }
}
