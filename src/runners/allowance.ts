import { nextMidnight } from '../rules/midnight.ts';
import { agentOf, turnOf } from '../rules/queries.ts';
import type { RunEnding } from '../rules/request.ts';
import type { RunLimit } from '../rules/settings.ts';
import type { Spending, Usage } from '../rules/state.ts';
import { LONGEST_TIMER_MS, SECOND_MS } from '../rules/units.ts';
import { addUsage, isCapped, type LiveRun, withLiveUsage } from '../rules/usage.ts';
import { zoneOf } from '../views/time.ts';
import type { Run } from './run.ts';

interface AllowanceOptions {
  run: Run;
  isConversation: boolean;
  /** All of the team's runs, this one among them. */
  liveRuns(): LiveRun[];
  onSpent(spent: Spending[]): void;
  /** Only a script can be. It is left to run. */
  onOverdue(): void;
  interrupt(): void;
}

/** What a conversation may still do once its order is over: a last mail, an order for another, its closing words. */
const GRACE = { ms: 20 * SECOND_MS, calls: 10 };
/** The call of the model that reaches a limit is paid for, so if it asks for `done`, that may still happen. */
const LAST_STEP_MS = 300;

/** Counts what a run uses, and ends it at its limit, at a daily cap, or when it works on after its order is over. */
export class Allowance {
  /** How the run ends, if it was ended from here. */
  ending: RunEnding | undefined;
  spent: Spending[] = [];
  readonly #options: AllowanceOptions;
  readonly #stopListening: () => void;
  #order: number | undefined;
  /** What was used since the run took up that order. */
  #used: Usage = { tokens: 0 };
  #calls = 0;
  #startedMs = performance.now();
  #timer: NodeJS.Timeout | undefined;
  #grace: { sinceMs: number; calls: number } | undefined;
  #reachedAtCall: number | undefined;
  #isStopped = false;

  constructor(options: AllowanceOptions) {
    this.#options = options;
    this.#order = turnOf(options.run.team.state, options.run.by.name)?.id;
    this.#stopListening = options.run.team.onChange(() => this.check());
    this.check();
  }

  add(more: Usage, calls: number): void {
    this.#followOrder();
    const now = Date.now();
    const last = this.spent.at(-1);
    // Usage goes to the order on which it was spent, and to the day.
    if (last && last.order === this.#order && now < last.dayEndsAt) {
      this.spent = this.spent.with(-1, { ...last, ...addUsage(last, more) });
    } else {
      const dayEndsAt = nextMidnight(now, zoneOf(this.#options.run.team.state.settings));
      this.spent = [...this.spent, { ...more, order: this.#order, dayEndsAt }];
    }
    this.#used = addUsage(this.#used, more);
    this.#calls += calls;
    this.#options.onSpent(this.spent);
    this.check();
  }

  /** Cuts the last step short. */
  endNow(): void {
    this.#options.interrupt();
  }

  /** To be called whenever anything has changed that a limit depends on. */
  check(): void {
    const { run, isConversation, interrupt, onOverdue } = this.#options;
    const limit = run.team.state.settings.agents.find(({ name }) => name === run.by.name)?.runLimit;
    if (this.#isStopped || run.signal.aborted || !limit) return;
    if (this.#reachedAtCall !== undefined) {
      if (this.#calls > this.#reachedAtCall) interrupt();
      return;
    }
    this.#followOrder();
    const leftMs = this.#timeLeftMs(limit);
    clearTimeout(this.#timer);
    if (leftMs > 0) this.#timer = setTimeout(() => this.check(), Math.min(leftMs, LONGEST_TIMER_MS));
    if (!isConversation) {
      if (leftMs <= 0) onOverdue();
      return;
    }
    this.ending = this.#reached(limit, leftMs);
    if (this.ending) this.#endAfterLastStep();
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    this.#stopListening();
  }

  /** One conversation may work through many orders without a pause. Each has the whole limit. */
  #followOrder(): void {
    const { run, isConversation } = this.#options;
    if (run.order && run.order.id !== this.#order) {
      this.#order = run.order.id;
      this.#used = { tokens: 0 };
      this.#startedMs = performance.now();
    }
    const isOver = isConversation && run.order !== undefined && !run.holdsTurn;
    this.#grace = isOver ? (this.#grace ?? { sinceMs: performance.now(), calls: this.#calls }) : undefined;
  }

  #timeLeftMs({ timeMs }: RunLimit): number {
    const endMs = this.#grace ? this.#grace.sinceMs + GRACE.ms : this.#startedMs + timeMs;
    return endMs - performance.now();
  }

  #reached({ usd, tokens }: RunLimit, leftMs: number): RunEnding | undefined {
    const { run, liveRuns } = this.#options;
    const now = Date.now();
    const state = withLiveUsage(run.team.state, liveRuns(), now);
    if (isCapped(state, agentOf(state, run.by.name), now)) return { kind: 'capped' };
    if ((this.#used.costUsd ?? 0) >= usd) return { kind: 'over-limit', part: 'usd' };
    if (this.#used.tokens >= tokens) return { kind: 'over-limit', part: 'tokens' };
    if (!this.#grace) return leftMs <= 0 ? { kind: 'over-limit', part: 'time' } : undefined;
    return leftMs <= 0 || this.#calls >= this.#grace.calls + GRACE.calls ? { kind: 'interrupted' } : undefined;
  }

  #endAfterLastStep(): void {
    const { run, interrupt } = this.#options;
    this.#reachedAtCall = this.#calls;
    clearTimeout(this.#timer);
    const endOnceLanded = async (): Promise<void> => {
      await run.untilLanded();
      if (!this.#isStopped) interrupt();
    };
    this.#timer = setTimeout(endOnceLanded, LAST_STEP_MS);
  }
}
