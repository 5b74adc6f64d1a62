import { type Alert, alertOfOutage } from './alert.ts';
import { dueActions } from './due.ts';
import type { Observed } from './observed.ts';
import { missedOrder, openOrder, recipientOf, runnerOf, shouldRun } from './queries.ts';
import type { Action } from './request.ts';
import { hasSeenAll, pickUpMs, stallOf } from './stalls.ts';
import { agentAlerts, teamAlerts } from './standing-alerts.ts';
import type { Agent, Mail, Order, State } from './state.ts';
import { type Stopwatch, stopwatch, type Watches } from './watches.ts';

export interface Plan {
  /** Runs to start. A run reads the record for itself, so starting one twice does no harm. */
  runs: { agent: string; runner: string }[];
  /** Agents to wake once more. */
  reminders: string[];
  /** Every alert that stands. One that is no longer here is resolved. */
  alerts: Alert[];
  /** What the bot itself must ask of the record. */
  actions: Action[];
  /** To be handed back in the next `Observed`. */
  watches: Watches;
  wakeInMs: number;
}

const RETRY_DELAY_MS = 500;
const RUNNER_PATIENCE_MS = 30_000;

function mayRun(state: State, agent: Agent, timer: Stopwatch, now: number): boolean {
  if (agent.limit) timer.isPast(agent.limit.until);
  if (agent.usage) timer.isPast(agent.usage.dayEndsAt);
  if (!shouldRun(state, agent, now)) return false;
  const { failure } = agent;
  const delayMs = RETRY_DELAY_MS * Math.min(failure?.count ?? 0, 4);
  return !failure || timer.hasLasted(`retry:${agent.name}:${failure.at}`, delayMs);
}

function byParty<Item extends Order | Mail>(items: Item[]): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  const file = (party: string, item: Item): void => {
    const group = groups.get(party);
    if (group) group.push(item);
    else groups.set(party, [item]);
  };
  for (const item of items) {
    file(item.from, item);
    if (recipientOf(item) !== item.from) file(recipientOf(item), item);
  }
  return groups;
}

/** Each agent with the state as far as it concerns that agent, so that nothing is searched once for every agent. */
function sharesOf(state: State): [Agent, State][] {
  const queues = byParty(state.queue);
  const mail = byParty(state.mail);
  return state.agents.map((agent) => [
    agent,
    { ...state, queue: queues.get(agent.name) ?? [], mail: mail.get(agent.name) ?? [] },
  ]);
}

/** The difference between what the record says and what the bot has seen happen. */
export function plan(state: State, observed: Observed, now: number, timeZone: string): Plan {
  const timer = stopwatch(observed.watches, observed.clockMs, now);
  const isCutOff = observed.outages.some(({ cause }) => !['public', 'checks', 'stuck'].includes(cause));
  const alerts: Alert[] = [...observed.outages.map(alertOfOutage), ...teamAlerts(state, now)];
  const runs: Plan['runs'] = [];
  const reminders: string[] = [];
  const actions: Action[] = [];

  for (const [agent, share] of sharesOf(state)) {
    const { name } = agent;
    const stall = stallOf(share, agent, observed, timer, now);
    alerts.push(...agentAlerts(share, agent, now));
    if (stall.alert) alerts.push(stall.alert);
    const overdue = observed.runs.find((run) => run.agent === name && run.isOverdue);
    if (overdue) {
      const order = openOrder(state, overdue.order ?? 0);
      alerts.push({ key: `overdue:${name}`, cause: 'overdue', agent: name, order });
    }
    if (stall.shouldRemind) reminders.push(name);
    if (isCutOff) continue;

    const runner = runnerOf(agent);
    const isThere = runner ? observed.runners.includes(runner) : hasSeenAll(agent, observed);
    const isMissed = missedOrder(share, name) !== undefined;
    if (isThere && isMissed) actions.push({ kind: 'found', agent: name });
    if (!runner) continue;

    const isWanted = mayRun(share, agent, timer, now);
    if (isThere && isWanted && !observed.runs.some((run) => run.agent === name)) runs.push({ agent: name, runner });
    if (!isThere && (isWanted || isMissed)) {
      const key = `no-runner:${name}`;
      const isLong = timer.hasLasted(key, Math.min(pickUpMs(share, agent), RUNNER_PATIENCE_MS));
      if (isLong) alerts.push({ key, cause: 'no-runner', agent: name, runner });
    }
  }
  if (!isCutOff) actions.push(...dueActions(state, alerts, timer, now, timeZone));
  return { runs, reminders, alerts, actions, watches: timer.watches, wakeInMs: timer.wakeInMs };
}
