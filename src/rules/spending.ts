// Counts what runs have used, and stops or frees the agents that have used too much.

import { type Change, findAgent, type Outcome, plain } from './change.ts';
import { setAside } from './parking.ts';
import { agentOf, mailFor, openOrder, runnerOf, turnOf } from './queries.ts';
import { refuse } from './refusal.ts';
import type { ActionOf } from './request.ts';
import { settingsOf } from './settings.ts';
import type { Agent, LimitPart, Order, State } from './state.ts';
import { addUsage, isAgentCapped, isTeamCapped, uncounted, usageAgainst, withSpending } from './usage.ts';

const RUNS_REMEMBERED = 3;

/** An order to amend: the open one, or else the copy of it in `change.closed`. */
export function amended(change: Change, known: Order): Order {
  const found = openOrder(change.state, known.id) ?? change.closed.find(({ id }) => id === known.id);
  if (found) return found;
  const copy = { ...known };
  change.closed.push(copy);
  return copy;
}

/** A run's usage may be reported twice, by the bot that took it for dead and by its worker. It counts once. */
export function countSpending(
  change: Change,
  agent: Agent,
  { run, spent, orders }: Omit<ActionOf<'spent'>, 'kind' | 'agent'>,
  isWhole: boolean,
): void {
  for (const part of uncounted(agent, { id: run, spent })) {
    agent.usage = withSpending(agent.usage && plain(agent.usage), part, change.now);
    const known = orders?.find(({ id }) => id === part.order) ?? openOrder(change.state, part.order ?? 0);
    const order = known && amended(change, known);
    if (order) order.usage = addUsage(order.usage, part);
    change.happenings.push({ kind: 'used', agent: agent.name, usage: addUsage(undefined, part) });
  }
  const others = (agent.counted ?? []).filter((counted) => counted.run !== run);
  agent.counted = [...others, isWhole ? { run } : { run, spent }].slice(-RUNS_REMEMBERED);
}

/** The usage of a run that died before it could tell of it. */
export function spent(change: Change, action: ActionOf<'spent'>): Outcome {
  const agent = change.state.agents.find(({ name }) => name === action.agent);
  if (!agent || uncounted(agent, { id: action.run, spent: action.spent }).length === 0) {
    return refuse({ why: 'outdated' });
  }
  countSpending(change, agent, action, false);
  return undefined;
}

/** Allows as much again as the cap, for today. */
export function liftCap({ state, now }: Change, action: ActionOf<'lift-cap'>): Outcome {
  const agents = state.agents.filter(({ name }) => action.agent === undefined || name === action.agent);
  const agent = action.agent === undefined ? undefined : agents[0];
  const isReached = action.agent === undefined ? isTeamCapped(state, now) : agent && isAgentCapped(state, agent, now);
  if (!isReached) return refuse({ why: 'outdated' });
  const { dailyCap } = agent ? settingsOf(state.settings, agent.name) : state.settings;
  (agent ?? state).capFrom = { ...usageAgainst(dailyCap, agents, now), dayEndsAt: action.dayEndsAt };
  return undefined;
}

/** Otherwise its unread mail would start it again at once. */
function putOffMail(state: State, agent: Agent): void {
  if (!runnerOf(agent)) return;
  for (const mail of mailFor(state, agent.name)) if (!mail.isHeld) mail.isPutOff = true;
}

export function takeUpMail(state: State, agent: Agent): void {
  delete agent.overLimit;
  for (const mail of mailFor(state, agent.name)) delete mail.isPutOff;
}

export function stopAtLimit({ state }: Change, agent: Agent, order: Order | undefined, part: LimitPart): void {
  putOffMail(state, agent);
  (order ?? agent).overLimit = part;
  if (!order) return;
  order.trouble = 'limit';
  order.report = 'Your run reached its limit and was interrupted. Your work so far is in your clone. Do not loop.';
}

export function stopAgent(change: Change, action: ActionOf<'stop'>): Outcome {
  const { state } = change;
  const name = findAgent(state, action.agent);
  if (typeof name !== 'string') return name;
  const agent = agentOf(state, name);
  agent.interrupts += 1;
  delete agent.overLimit;
  putOffMail(state, agent);
  // It would otherwise go on by itself, when the cap or the limit is over.
  for (const order of state.queue.filter((one) => one.agent === name && one.parked === 'limited')) {
    Object.assign(order, { trouble: 'halted', parked: 'trouble' });
  }
  const turn = turnOf(state, name);
  if (!turn) return undefined;
  turn.trouble ??= 'halted';
  setAside(change, turn, 'trouble');
  return undefined;
}
