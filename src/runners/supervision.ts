import type { Agent } from '../rules/state.ts';
import { LONGEST_TIMER_MS } from '../rules/units.ts';
import type { Team } from '../team/team.ts';

interface SupervisionOptions {
  team: Team;
  /** As it stood when the run began. */
  agent: Agent;
  halt: AbortSignal;
  silenceMs: number;
  /** Whether an alert or a card already tells the owners of this silence. */
  isExcused(): boolean;
}

/** Says when a run must end: the record interrupts it, its machine halts, or it hangs with no alert watching. */
export class Supervision {
  hasHung = false;
  readonly #options: SupervisionOptions;
  readonly #interruption = new AbortController();
  readonly #silence: NodeJS.Timeout;
  readonly #stopListening: () => void;
  readonly interrupt = (): void => this.#interruption.abort();

  constructor(options: SupervisionOptions) {
    this.#options = options;
    this.#silence = setTimeout(() => this.#judgeSilence(), Math.min(options.silenceMs, LONGEST_TIMER_MS));
    this.#stopListening = options.team.onChange(() => this.#checkRecord());
    options.halt.addEventListener('abort', this.interrupt);
  }

  get signal(): AbortSignal {
    return this.#interruption.signal;
  }

  noteSign(): void {
    this.#silence.refresh();
  }

  stop(): void {
    clearTimeout(this.#silence);
    this.#stopListening();
    this.#options.halt.removeEventListener('abort', this.interrupt);
  }

  #checkRecord(): void {
    const { team, agent } = this.#options;
    const now = team.state.agents.find(({ name }) => name === agent.name);
    if (now?.interrupts !== agent.interrupts || now.seat?.id !== agent.seat?.id) this.interrupt();
  }

  #judgeSilence(): void {
    if (this.signal.aborted) return;
    this.hasHung = !this.#options.isExcused();
    if (this.hasHung) this.interrupt();
    else this.#silence.refresh();
  }
}
