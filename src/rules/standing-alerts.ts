import type { Alert } from './alert.ts';
import { MAX_FAILURES } from './limits.ts';
import { troubledOrders } from './parking.ts';
import { hasSignalledMail, hasUsageLimit, heldFrom, questionsFrom, runnerOf } from './queries.ts';
import type { Agent, State } from './state.ts';
import { isAgentCapped, isTeamCapped } from './usage.ts';

/** The alerts about one agent that follow from the record alone. */
export function* agentAlerts(state: State, seated: Agent, now: number): Generator<Alert> {
  const { name: agent, failure } = seated;
  const held = heldFrom(state, agent);
  if (held.orders.length + held.mail.length > 0) yield { key: `budget:${agent}`, cause: 'budget', agent, ...held };
  for (const question of questionsFrom(state, agent)) {
    yield { key: `question:${question.id}`, cause: 'question', agent, question };
  }
  const troubled = troubledOrders(state, agent);
  for (const order of troubled) yield { key: `trouble:${order.id}:${order.round}`, cause: 'trouble', agent, order };
  if (failure && failure.count >= MAX_FAILURES && troubled.length === 0 && hasSignalledMail(state, agent)) {
    yield { key: `failing:${agent}`, cause: 'failing', agent, reason: failure.reason };
  }
  if (seated.overLimit) yield { key: `run-limit:${agent}`, cause: 'run-limit', agent, part: seated.overLimit };
  if (seated.strays) yield { key: `stray:${agent}`, cause: 'stray', agent };
  if (isAgentCapped(state, seated, now) && !isTeamCapped(state, now)) {
    yield { key: `cap:${agent}`, cause: 'cap', agent };
  }
  if (!state.settings.resumeAfterLimit && hasUsageLimit(state, seated, now)) {
    yield { key: `usage-limit:${agent}`, cause: 'usage-limit', agent };
  }
}

/** The alerts about the whole team that follow from the record alone. */
export function* teamAlerts(state: State, now: number): Generator<Alert> {
  const { broken, proposal } = state;
  if (broken) yield { key: `broken:${broken.kind}`, cause: 'broken', broken };
  if (proposal) yield { key: `proposal:${proposal.commit}`, cause: 'proposal', proposal };
  if (isTeamCapped(state, now)) yield { key: 'cap', cause: 'cap' };
  const runners = state.signedOut.filter(({ runner }) => state.agents.some((agent) => runnerOf(agent) === runner));
  // One alert names them all, and a further one is news.
  const names = runners.length > 1 ? runners.map(({ runner }) => runner).sort() : [];
  if (runners.length > 0) yield { key: ['signed-out', ...names].join(':'), cause: 'signed-out', runners };
}

export function* standingAlerts(state: State, now: number): Generator<Alert> {
  yield* teamAlerts(state, now);
  for (const agent of state.agents) yield* agentAlerts(state, agent, now);
}
