import type * as acp from '@agentclientprotocol/sdk/unstable';
import type { Usage } from '../../rules/state.ts';
import { addUsage, isNoUsage } from '../../rules/usage.ts';

/** Hears how much more was used, and by how many further calls of the model. A correction can be below zero. */
export type UsageListener = (more: Usage, calls: number) => void;

/**
 * Counts what one process uses, as it happens. The protocol gives exact tokens only when a prompt ends. Until then it
 * tells how full the context is after each call of the model, which is what that call used.
 */
export class UsageMeter {
  /** The session's running total, as the program has it. */
  sessionCostUsd: number;
  readonly #listener: UsageListener;
  /** Claude reports each call twice: when its answer begins, and when it ends. */
  readonly #isClaude: boolean;
  #costUsd: number | undefined;
  /** The part of that which rests on the total that an earlier process left. */
  #unsureUsd = 0;
  #tokensOfEndedPrompts = 0;
  #tokensOfPrompt = 0;
  #calls = 0;
  /** The latest report, for as long as the next one may be of the same call. */
  #latest: { used: number; costUsd: number | undefined } | undefined;
  #exact: Usage & { calls: number } = { tokens: 0, calls: 0 };
  #told: Usage & { calls: number } = { tokens: 0, calls: 0 };

  constructor(options: { sessionCostUsd: number; isClaude: boolean; listener: UsageListener }) {
    this.sessionCostUsd = options.sessionCostUsd;
    this.#isClaude = options.isClaude;
    this.#listener = options.listener;
  }

  take(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === 'usage_update') {
      this.#takeReport(update.used, update.cost?.currency === 'USD' ? update.cost.amount : undefined);
    } else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      const hasEnded = update.status === 'completed' || update.status === 'failed';
      if (hasEnded || !this.#isClaude) this.#latest = undefined;
    }
  }

  /** One call, from a program that has a better way to tell of it than the protocol. */
  takeExact(usage: Usage): void {
    this.#exact = { ...addUsage(this.#exact, usage), calls: this.#exact.calls + 1 };
    if (this.#costUsd !== undefined) this.#costUsd -= this.#unsureUsd;
    this.#unsureUsd = 0;
    this.#tell();
  }

  /** `tokens` are the program's own count. A prompt that was cut short may have none, or one that leaves calls out. */
  endPrompt(tokens: number | undefined, isWhole: boolean): void {
    this.#tokensOfEndedPrompts += tokens && isWhole ? tokens : Math.max(tokens ?? 0, this.#tokensOfPrompt);
    this.#tokensOfPrompt = 0;
    this.#latest = undefined;
    this.#tell();
  }

  #takeReport(used: number, costUsd: number | undefined): void {
    if (costUsd !== undefined) this.#takeCost(costUsd);
    // Claude gives its cost only in a last report, which repeats the call before it.
    if (!this.#isClaude || costUsd === undefined) {
      const latest = this.#latest;
      const isSameCall = latest && (this.#isClaude || (latest.used === used && latest.costUsd === costUsd));
      this.#tokensOfPrompt += used - (isSameCall ? latest.used : 0);
      if (!isSameCall) this.#calls += 1;
      this.#latest = { used, costUsd };
    }
    this.#tell();
  }

  #takeCost(totalUsd: number): void {
    const hasRestarted = totalUsd < this.sessionCostUsd;
    const moreUsd = totalUsd - (hasRestarted ? 0 : this.sessionCostUsd);
    // After a kill there is no telling from which total Claude goes on, so its first one gives way to the exact count.
    if (this.#costUsd === undefined && this.#exact.calls === 0) this.#unsureUsd = moreUsd;
    this.#costUsd = this.#costUsd === undefined ? (this.#exact.costUsd ?? moreUsd) : this.#costUsd + moreUsd;
    this.sessionCostUsd = totalUsd;
  }

  /** Either source may be ahead of the other, or miss calls, but neither counts too much. */
  #tell(): void {
    const exact = this.#exact;
    const costs = [this.#costUsd, exact.costUsd].filter((cost) => cost !== undefined);
    const total = {
      tokens: Math.max(this.#tokensOfEndedPrompts + this.#tokensOfPrompt, exact.tokens),
      costUsd: costs.length > 0 ? Math.max(...costs) : undefined,
      calls: Math.max(this.#calls, exact.calls),
    };
    const more = addUsage(total, this.#told, -1);
    const calls = total.calls - this.#told.calls;
    this.#told = total;
    if (!isNoUsage(more)) this.#listener(more, calls);
  }
}
