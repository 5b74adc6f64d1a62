import { mailFor } from '../rules/queries.ts';
import type { Mail } from '../rules/state.ts';
import type { Team } from '../team/team.ts';

/** The mail that one run has been shown. It counts as read if the run ends well. */
export class Mailbag {
  readonly #team: Team;
  readonly #agent: string;
  readonly #shown = new Set<number>();
  readonly #entries = new Set<number>();

  constructor(team: Team, agent: string) {
    this.#team = team;
    this.#agent = agent;
  }

  /** The ids of what was shown and is still unread in the record. */
  get toMarkRead(): number[] {
    return this.#unread()
      .map(({ id }) => id)
      .filter((id) => this.#shown.has(id));
  }

  /** How many of the owners' replies it has been shown, or has read for itself with `inbox`. */
  get entriesHeard(): number {
    const unread = new Set(this.#unread().map(({ id }) => id));
    return [...this.#entries].filter((id) => this.#shown.has(id) || !unread.has(id)).length;
  }

  /** Unread mail that has not been shown. The caller must show it, or put it back. */
  take(isWanted: (mail: Mail) => boolean = () => true): Mail[] {
    this.noteEntries();
    const fresh = this.#unread().filter((mail) => !this.#shown.has(mail.id) && isWanted(mail));
    for (const { id } of fresh) this.#shown.add(id);
    return fresh;
  }

  putBack(mail: Mail[] = this.#unread()): void {
    for (const { id } of mail) this.#shown.delete(id);
  }

  noteEntries(): void {
    for (const { id, kind } of this.#unread()) {
      if (kind === 'entry') this.#entries.add(id);
    }
  }

  #unread(): Mail[] {
    return mailFor(this.#team.state, this.#agent);
  }
}
