import type { ChannelWish } from '../port.ts';

interface Channel {
  id: string;
  team: string;
  agent?: string;
}

const exact = (name: string): string => name.normalize('NFC').toLowerCase();
/** Compares base letters only, which unlike stripping accents also equates ł with l. */
const baseLetters = new Intl.Collator('en', { sensitivity: 'base' });

export function looksAlike(a: string, b: string): boolean {
  return baseLetters.compare(a, b) === 0;
}

/** The terminal's channels, and which team a short name such as `#critic` means. */
export class Channels {
  readonly #byWish = new Map<string, Channel>();
  #currentTeam: string | undefined;

  get ids(): string[] {
    return [...new Set([...this.#byWish.values()].map(({ id }) => id))];
  }

  get agents(): string[] {
    return [...this.#byWish.values()].flatMap(({ agent }) => agent ?? []);
  }

  /** The own channel of the team that was addressed last, at first of the first team. */
  get home(): string | undefined {
    return this.find('team');
  }

  ensure({ team, agent, known }: ChannelWish): string {
    const name = agent === undefined ? team : `${team}-${agent}`;
    const id = known ?? name.normalize('NFC').replace(/\s+/g, '-');
    this.#byWish.set(JSON.stringify([team, agent]), { id, team, agent });
    this.#currentTeam ??= team;
    return id;
  }

  address(id: string): void {
    this.#currentTeam = [...this.#byWish.values()].find((channel) => channel.id === id)?.team;
  }

  /** The closest kind of match decides, and a name that fits several channels equally well finds none. */
  find(typed: string): string | undefined {
    const name = typed.replace(/^#/, '');
    const all = [...this.#byWish.values()];
    const ofTeam = all.filter(({ team }) => team === this.#currentTeam);
    for (const isSame of [(a: string, b: string) => exact(a) === exact(b), looksAlike]) {
      const byShortName = ({ agent }: Channel): boolean => isSame(agent ?? 'team', name);
      const matches = [all.filter(({ id }) => isSame(id, name)), ofTeam.filter(byShortName), all.filter(byShortName)];
      const ids = new Set(matches.find((channels) => channels.length > 0)?.map(({ id }) => id));
      if (ids.size > 0) return ids.size === 1 ? [...ids][0] : undefined;
    }
    return undefined;
  }
}
