import { type Change, type Outcome, senderOf } from './change.ts';
import { MAX_FAILURES } from './limits.ts';
import { closeQuestions, markRead } from './mail.ts';
import { addUsage, agentOf, openOrder, questionsFrom, runnerOf, usageToday } from './queries.ts';
import type { ActionOf, RunEnding } from './request.ts';
import type { Agent, Order } from './state.ts';

const MINUTE_MS = 60_000;

export function keptRef(agent: string, commit: string): string {
  return `refs/turnbot/kept/${agent}-${commit.slice(0, 7)}`;
}

function fail({ now }: Change, agent: Agent, order: Order | undefined, reason: string): void {
  agent.failure = { count: (agent.failure?.count ?? 0) + 1, at: now, reason };
  if (!order) return;
  order.failures = (order.failures ?? 0) + 1;
  order.report = reason;
  if (order.failures >= MAX_FAILURES) order.trouble = 'runner';
}

function limit(change: Change, agent: Agent, resetsAt: number | undefined): void {
  const strikes = agent.limit?.strikes ?? 0;
  const backOffMs = Math.min(5 * 2 ** strikes, 60) * MINUTE_MS;
  const until = resetsAt !== undefined && resetsAt > change.now ? resetsAt : change.now + backOffMs;
  agent.limit = { until, strikes: strikes + 1 };
  if (strikes === 0) change.happenings.push({ kind: 'limited', agent: agent.name, until });
}

function applyEnding(change: Change, agent: Agent, order: Order | undefined, ending: RunEnding): void {
  switch (ending.kind) {
    case 'well':
      delete agent.failure;
      delete agent.limit;
      return;
    case 'stopped':
      if (order) order.trouble = 'stopped';
      return;
    case 'failed':
      fail(change, agent, order, ending.reason);
      return;
    case 'limited':
      limit(change, agent, ending.resetsAt);
      return;
    case 'signed-out': {
      const runner = runnerOf(agent) ?? agent.name;
      const others = change.state.signedOut.filter((other) => other.runner !== runner);
      change.state.signedOut = [...others, { runner, reason: ending.reason }];
      return;
    }
    case 'interrupted':
      return;
  }
}

export function runEnded(change: Change, action: ActionOf<'run-ended'>): Outcome {
  const { state, now } = change;
  const { usage, kept, said } = action;
  const agent = agentOf(state, senderOf(change));
  const open = action.order && openOrder(state, action.order.id);
  const closed = action.order && !open ? { ...action.order } : undefined;
  const order = open ?? closed;

  markRead(change, agent.name, action.read);
  applyEnding(
    change,
    agent,
    state.turn?.id === open?.id && open?.agent === agent.name ? open : undefined,
    action.ending,
  );
  if (!open?.parked) {
    const unanswered = questionsFrom(state, agent.name).filter(({ kind }) => kind === 'permission');
    closeQuestions(change, agent.name, unanswered);
  }
  if (said) change.happenings.push({ kind: 'said', agent: agent.name, text: said });
  if (usage) {
    agent.usage = { ...addUsage(usageToday([agent], now), usage), dayEndsAt: usage.dayEndsAt };
    if (order) order.usage = addUsage(order.usage, usage);
    change.happenings.push({ kind: 'used', agent: agent.name, usage: addUsage(undefined, usage) });
  }
  if (kept) {
    if (order?.agent === agent.name) order.kept = kept;
    const goesOn = state.turn !== null && state.turn.id === order?.id;
    if (!goesOn)
      change.happenings.push({ kind: 'kept', agent: agent.name, order: order?.id, ref: keptRef(agent.name, kept) });
  }
  if (closed && (usage || kept)) change.closed.push(closed);
  return undefined;
}

export function converse(change: Change, { conversation }: ActionOf<'converse'>): Outcome {
  const agent = agentOf(change.state, senderOf(change));
  if (agent.conversation) change.happenings.push({ kind: 'restarted', agent: agent.name });
  agent.conversation = conversation;
  return undefined;
}
