import { hasSignalledMail, turnOf } from '../rules/queries.ts';
import { settingsOf } from '../rules/settings.ts';
import type { Team } from '../team/team.ts';
import { CALL_INBOX } from '../views/briefing.ts';
import type { BotParts } from './bot-parts.ts';

/** Runs an agent's `wake` command once for each batch of signals that it has not seen. */
export class Pokes {
  readonly #team: Team;
  readonly #pokers: BotParts['pokers'];
  readonly #poked = new Map<string, number>();

  constructor(team: Team, pokers: BotParts['pokers']) {
    this.#team = team;
    this.#pokers = pokers;
  }

  update(reminders: string[]): void {
    const { state } = this.#team;
    if (state.isPaused || state.broken) return;
    for (const { name, signals, seen, seat } of state.agents) {
      const poke = this.#pokers.get(settingsOf(state.settings, name).runner);
      const turn = turnOf(state, name);
      const isNew = seen < signals && this.#poked.get(name) !== signals && (turn || hasSignalledMail(state, name));
      if (!poke || seat?.kind === 'launched' || !(isNew || reminders.includes(name))) continue;
      this.#poked.set(name, signals);
      const what = turn ? `Your turn: order ${turn.id}.` : 'You have mail.';
      poke({ team: state.settings.name, agent: name, text: `${what} ${CALL_INBOX}` });
    }
  }
}
