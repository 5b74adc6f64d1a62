// What agents have used, and whether that reaches a cap.

import * as z from 'zod';
import { type Cap, settingsOf } from './settings.ts';
import { type Agent, type DayUsage, type Spending, type State, spendingSchema, type Usage } from './state.ts';
import { DAY_MS } from './units.ts';

/** A cap in dollars only must also hold a program that reports no cost. Its tokens count at this rate. */
const TOKENS_PER_USD = 1_000_000;

/** A run as its worker tells of it. The record hears of its usage only when it has ended. */
export const liveRunSchema = z.object({ id: z.string(), agent: z.string(), spent: z.array(spendingSchema) });
export type LiveRun = z.infer<typeof liveRunSchema>;

export function addUsage(sum: Usage | undefined, more: Usage, times = 1): Usage {
  const tokens = (sum?.tokens ?? 0) + times * more.tokens;
  if (sum?.costUsd === undefined && more.costUsd === undefined) return { tokens };
  return { tokens, costUsd: Number(((sum?.costUsd ?? 0) + times * (more.costUsd ?? 0)).toFixed(8)) };
}

export function isNoUsage({ tokens, costUsd = 0 }: Usage): boolean {
  return tokens === 0 && costUsd === 0;
}

/** A day that ends later than tomorrow was reckoned by a clock that was ahead. */
function isToday({ dayEndsAt }: DayUsage, now: number): boolean {
  return dayEndsAt > now && dayEndsAt < now + 2 * DAY_MS;
}

export function usageToday(agents: Pick<Agent, 'usage'>[], now: number): Usage {
  const add = (sum: Usage, { usage }: Pick<Agent, 'usage'>): Usage =>
    usage && isToday(usage, now) ? addUsage(sum, usage) : sum;
  return agents.reduce(add, { tokens: 0 });
}

/** An agent's usage of the day with this added. What was spent on an earlier day changes nothing. */
export function withSpending(usage: DayUsage | undefined, spent: Spending, now: number): DayUsage | undefined {
  if (!isToday(spent, now)) return usage;
  return { ...addUsage(usageToday([{ usage }], now), spent), dayEndsAt: spent.dayEndsAt };
}

/** What a run has spent that the record does not count yet. */
export function uncounted(agent: Agent, { id, spent }: Omit<LiveRun, 'agent'>): Spending[] {
  const known = agent.counted?.find(({ run }) => run === id);
  if (known && !known.spent) return [];
  const rest = spent.map((part, index) => ({ ...part, ...addUsage(part, known?.spent?.[index] ?? { tokens: 0 }, -1) }));
  return rest.filter((part) => !isNoUsage(part));
}

/** The state as it would be if these runs' usage were recorded now. It is only for reading. */
export function withLiveUsage(state: State, runs: LiveRun[], now: number): State {
  if (runs.every(({ spent }) => spent.length === 0)) return state;
  const agents = state.agents.map((agent) => {
    const parts = runs.flatMap((run) => (run.agent === agent.name ? uncounted(agent, run) : []));
    return { ...agent, usage: parts.reduce((usage, part) => withSpending(usage, part, now), agent.usage) };
  });
  return { ...state, agents };
}

/** What these agents have used today, as this cap weighs it. */
export function usageAgainst(cap: Cap | undefined, agents: Pick<Agent, 'usage'>[], now: number): Usage {
  if (cap?.tokens !== undefined) return usageToday(agents, now);
  const priced = agents.map(({ usage }) => ({
    usage: usage && { ...usage, costUsd: usage.costUsd ?? usage.tokens / TOKENS_PER_USD },
  }));
  return usageToday(priced, now);
}

function reaches(agents: Agent[], cap: Cap | undefined, from: DayUsage | undefined, now: number): boolean {
  if (!cap) return false;
  const used = usageAgainst(cap, agents, now);
  const { tokens, costUsd = 0 } = from && isToday(from, now) ? addUsage(used, from, -1) : used;
  return tokens >= (cap.tokens ?? Number.POSITIVE_INFINITY) || costUsd >= (cap.usd ?? Number.POSITIVE_INFINITY);
}

export function isTeamCapped(state: State, now: number): boolean {
  return reaches(state.agents, state.settings.dailyCap, state.capFrom, now);
}

export function isAgentCapped(state: State, agent: Agent, now: number): boolean {
  return reaches([agent], settingsOf(state.settings, agent.name).dailyCap, agent.capFrom, now);
}

/** Caps hold only the agents that the bot launches. */
export function isCapped(state: State, agent: Agent, now: number): boolean {
  return agent.seat?.kind === 'launched' && (isAgentCapped(state, agent, now) || isTeamCapped(state, now));
}
