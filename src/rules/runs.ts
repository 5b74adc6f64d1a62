import { type Change, type Outcome, senderOf } from './change.ts';
import { MAX_FAILURES } from './limits.ts';
import { closeQuestions, markRead, parkedBy } from './mail.ts';
import { setAside } from './parking.ts';
import { agentOf, questionsFrom, runnerOf, turnOf, waitsForOwner } from './queries.ts';
import type { ActionOf, RunEnding } from './request.ts';
import { shortId } from './short-id.ts';
import { amended, countSpending, spent, stopAtLimit } from './spending.ts';
import type { Agent, KeptOn, Mail, Order, State } from './state.ts';
import { MINUTE_MS, SECOND_MS } from './units.ts';

export const KEPT_BRANCHES = 'turnbot-kept/';

/** The ref, branch or folder that holds unlanded work. */
export function keptPlace(agent: string, commit: string, on?: KeptOn): string {
  const name = keptName(agent, commit);
  if (on === 'host') return placeOnHost(name);
  return on === 'branch' ? KEPT_BRANCHES + name : `refs/turnbot/kept/${name}`;
}

export function keptName(agent: string, commit: string): string {
  return `${agent}-${shortId(commit)}`;
}

export function placeOnHost(name: string): string {
  return `$TURNBOT_HOME/kept/${name}`;
}

/** Tells where unlanded work can be found. */
export function tellKept(
  change: Change,
  { id, agent, kept, keptOn }: Pick<Order, 'agent' | 'kept' | 'keptOn'> & { id?: number },
): void {
  if (kept) change.happenings.push({ kind: 'kept', agent, order: id, ref: keptPlace(agent, kept, keptOn), on: keptOn });
}

/** Lets the runners whose login failed be tried again. */
export function retryLogins(state: State): void {
  for (const failed of state.signedOut) failed.mayRetry = true;
}

/** This agent's model has answered. */
export function noteLogin(state: State, agent: Agent): void {
  const others = state.signedOut.filter(({ runner, mayRetry }) => runner !== runnerOf(agent) || !mayRetry);
  if (others.length < state.signedOut.length) state.signedOut = others;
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
  // A reset that is always a moment away must not become a storm of retries.
  const leastMs = Math.min((2 ** strikes - 1) * SECOND_MS, backOffMs);
  // A short wait can be over by the time that the end of its run is recorded.
  const isKnown = resetsAt !== undefined && resetsAt > change.now - MINUTE_MS;
  const until = isKnown ? Math.max(resetsAt, change.now + leastMs) : change.now + backOffMs;
  agent.limit = { until, strikes: strikes + 1, since: change.now };
  if (strikes === 0) change.happenings.push({ kind: 'limited', agent: agent.name, until });
}

function applyEnding(change: Change, agent: Agent, order: Order | undefined, ending: RunEnding): void {
  switch (ending.kind) {
    case 'well':
      noteLogin(change.state, agent);
      delete agent.failure;
      delete agent.limit;
      delete agent.overLimit;
      return;
    case 'stopped':
      noteLogin(change.state, agent);
      delete agent.limit;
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
      change.state.signedOut = [...others, { runner, reason: ending.reason, isUnpaid: ending.isUnpaid }];
      return;
    }
    case 'capped':
      noteLogin(change.state, agent);
      if (order) setAside(change, order, order.trouble ? 'trouble' : 'limited');
      return;
    case 'over-limit':
      stopAtLimit(change, agent, order, ending.part);
      return;
    case 'interrupted':
      return;
  }
}

/** No run is left to hear the answers. A parked order keeps its request, since the answer is what brings it back. */
function dropPermissions(change: Change, agent: Agent): Mail[] {
  const { state } = change;
  const unanswered = questionsFrom(state, agent.name).filter(
    (question) => question.kind === 'permission' && !parkedBy(state, question),
  );
  closeQuestions(change, agent.name, unanswered);
  return unanswered;
}

export function runEnded(change: Change, action: ActionOf<'run-ended'>): Outcome {
  const { state } = change;
  const { ending, usage, kept, keptOn, aside = [], said } = action;
  const agent = agentOf(state, senderOf(change));
  const { order } = action;
  const turn = turnOf(state, agent.name);
  const unfinished = turn?.id === order?.id ? turn : undefined;

  markRead(change, agent.name, action.read);
  const dropped = dropPermissions(change, agent);
  applyEnding(change, agent, unfinished, ending);
  // It ended well only because it was waiting, and now there is nothing to wait for.
  const hasWalkedOff = ending.kind === 'well' && dropped.length > 0;
  if (unfinished && hasWalkedOff && !waitsForOwner(state, unfinished)) unfinished.trouble = 'stopped';

  if (said) change.happenings.push({ kind: 'said', agent: agent.name, text: said });
  if (usage) countSpending(change, agent, usage, true);
  for (const other of action.others ?? []) spent(change, { kind: 'spent', ...other });
  if (kept && order?.agent === agent.name) Object.assign(amended(change, order), { kept, keptOn });
  if (!unfinished) tellKept(change, { id: order?.id, agent: agent.name, kept, keptOn });
  for (const { place, on } of aside) {
    change.happenings.push({ kind: 'kept', agent: agent.name, order: order?.id, ref: place, on, isAside: true });
  }
  return undefined;
}

/** An answer to an owner, from a run that goes on. */
export function say(change: Change, { text }: ActionOf<'say'>): Outcome {
  change.happenings.push({ kind: 'said', agent: senderOf(change), text });
  return undefined;
}

export function converse(change: Change, { conversation }: ActionOf<'converse'>): Outcome {
  const agent = agentOf(change.state, senderOf(change));
  if (agent.conversation) change.happenings.push({ kind: 'restarted', agent: agent.name });
  agent.conversation = conversation;
  return undefined;
}
