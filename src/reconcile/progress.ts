import type { MessageRef } from '../chat/port.ts';
import { type Card, note } from '../views/card.ts';
import { plural } from '../views/numbers.ts';
import type { RunStatus } from './bus.ts';
import type { TeamChat } from './team-chat.ts';

interface Shown {
  message: Promise<MessageRef | undefined>;
  steps: number;
  editedAt: number;
  isAtWork: boolean;
}

const SPACING_MS = 5000;

/** One message per turn, which says what its agent is doing. */
export class Progress {
  readonly #chat: TeamChat;
  readonly #byOrder = new Map<number, Shown>();

  constructor(chat: TeamChat) {
    this.#chat = chat;
  }

  /** Returns how soon it wants to be called again. */
  update(runs: RunStatus[]): number {
    const { turn } = this.#chat.team.state;
    const run = runs.find(({ order, doing }) => doing !== undefined && order === turn?.id);
    for (const [order, shown] of this.#byOrder) {
      if (shown.isAtWork && order !== run?.order) {
        this.#edit(shown, note(`Worked on order ${order} · ${plural(shown.steps, 'step')}`), false);
      }
      if (order !== turn?.id) this.#byOrder.delete(order);
    }
    if (!run || !turn) return Number.POSITIVE_INFINITY;

    const { agent, steps } = run;
    const card = note(`Working on order ${turn.id} · step ${steps} · ${run.doing}`);
    const shown = this.#byOrder.get(turn.id);
    if (!shown) {
      const message = this.#chat.post({
        to: agent,
        key: `progress:${turn.id}:${turn.startedAt}`,
        card,
        mayExist: true,
      });
      this.#chat.inBackground('Could not show progress', message);
      this.#byOrder.set(turn.id, { message, steps, editedAt: Date.now(), isAtWork: true });
    } else if (shown.steps !== steps || !shown.isAtWork) {
      const waitMs = shown.editedAt + SPACING_MS - Date.now();
      if (waitMs > 0) return waitMs;
      shown.steps = steps;
      this.#edit(shown, card, true);
    }
    return Number.POSITIVE_INFINITY;
  }

  #edit(shown: Shown, card: Card, isAtWork: boolean): void {
    shown.editedAt = Date.now();
    shown.isAtWork = isAtWork;
    const editing = shown.message.then(async (message) => {
      if (message) await this.#chat.edit(message, card);
    });
    this.#chat.inBackground('Could not show progress', editing);
  }
}
