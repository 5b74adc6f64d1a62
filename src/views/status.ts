import { titleOf } from '../rules/limits.ts';
import { troubledOrders } from '../rules/parking.ts';
import * as queries from '../rules/queries.ts';
import { settingsOf } from '../rules/settings.ts';
import type { Agent, Order, State, Usage } from '../rules/state.ts';
import { type LiveRun, usageToday } from '../rules/usage.ts';
import { type Card, type Line, strong } from './card.ts';
import { plural } from './numbers.ts';

type Activity = 'working' | 'idle' | 'waiting for you' | 'limited' | 'absent';

const FACES = ['🦉', '🦊', '🐝', '🐢', '🐙', '🦋', '🐘', '🦔', '🐬', '🐧', '🐸', '🦁'];

export function emojiOf(state: State, agent: string): string {
  const index = state.settings.agents.findIndex(({ name }) => name === agent);
  return state.settings.agents[index]?.emoji ?? FACES[index % FACES.length] ?? '🤖';
}

function heldCount(state: State, agent: string): number {
  const { orders, mail } = queries.heldFrom(state, agent);
  return orders.length + mail.length;
}

/** Where the runs are not known, an agent that has something to run for counts as working. */
function activityOf(state: State, agent: Agent, runs: LiveRun[], now: number): Activity {
  const { name } = agent;
  const hasAsked = queries.questionsFrom(state, name).length > 0;
  if (!hasAsked && runs.some((run) => run.agent === name)) return 'working';
  const isStuck = agent.overLimit !== undefined || troubledOrders(state, name).length > 0;
  if (hasAsked || isStuck || queries.isSignedOut(state, agent)) return 'waiting for you';
  if (queries.isLimited(state, agent, now)) return 'limited';
  const isMissing = queries.missedOrder(state, name) !== undefined;
  if (isMissing || queries.hasNeverCome(agent)) return 'absent';
  const isDue = queries.runnerOf(agent) !== undefined && queries.shouldRun(state, agent, now);
  if (isDue || queries.turnOf(state, name)) return 'working';
  return heldCount(state, name) > 0 ? 'waiting for you' : 'idle';
}

export function usageText({ tokens, costUsd }: Usage): string {
  return plural(tokens, 'token') + (costUsd === undefined ? '' : `, $${costUsd.toFixed(2)}`);
}

export function statusJson(state: State, runs: LiveRun[], now: number): object {
  const { turn } = state;
  return {
    team: state.settings.name,
    paused: state.isPaused,
    turn: turn && { holder: turn.agent, order: turn.id },
    queue: state.queue.map(({ id, agent, isHeld, parked }) => ({ order: id, agent, held: isHeld, parked })),
    agents: state.agents.map((agent) => ({
      name: agent.name,
      state: activityOf(state, agent, runs, now),
      budgetLeft: queries.budgetLeft(state, agent.name),
      held: heldCount(state, agent.name),
      unread: queries.mailFor(state, agent.name).length,
      seat: agent.seat?.kind ?? null,
      usageToday: usageToday([agent], now),
    })),
    problem: state.broken?.reason ?? state.proposal?.problem,
  };
}

export function queueLines(state: State, most: number): Line[] {
  const leading = queries.leadingLegs(state);
  const remarkOf = ({ isHeld, parked, relay }: Order): string => {
    if (isHeld) return ' (held)';
    const isParked = parked ?? (relay && leading.get(relay.id)?.parked);
    if (isParked) return ' (parked)';
    return relay ? ` (leg ${relay.leg} of ${relay.legs})` : '';
  };
  const lines = state.queue.slice(0, most).map((order, index): Line => {
    return [`${index + 1}. order ${order.id} · ${order.agent}${remarkOf(order)} · ${titleOf(order.text)}`];
  });
  return state.queue.length > most ? [...lines, [`…and ${state.queue.length - most} more`]] : lines;
}

function agentLine(state: State, agent: Agent, runs: LiveRun[], now: number): Line {
  const { name } = agent;
  const unread = queries.mailFor(state, name).length;
  const held = heldCount(state, name);
  const left = queries.budgetLeft(state, name);
  const usage = usageToday([agent], now);
  const facts = [
    activityOf(state, agent, runs, now),
    `budget ${left}/${Math.max(left, settingsOf(state.settings, name).budget)}`,
    unread > 0 ? `${unread} unread` : [],
    held > 0 ? `${held} held` : [],
    usage.tokens > 0 ? `${usageText(usage)} today` : [],
  ];
  return [`${emojiOf(state, name)} `, strong(name), ` · ${facts.flat().join(' · ')}`];
}

function turnLine(state: State, order: Order, since: string): Line {
  const { id, agent, text, round, readRound, awaitsGates } = order;
  const holder = queries.agentOf(state, agent);
  const isUnseen = !queries.runnerOf(holder) && holder.seen < holder.signals && readRound !== round;
  const unseen = isUnseen && !queries.hasPushedWork(order) ? 'not picked up yet' : [];
  const facts = [`order ${id}`, since, awaitsGates ? 'handed in, waits for the gates' : unseen, titleOf(text)];
  return [strong(`Turn: ${agent}`), ` · ${facts.flat().join(' · ')}`];
}

/** `since` words the time at which the turn began: a board that counted minutes would be edited all the time. */
export function statusCard(state: State, runs: LiveRun[], now: number, since: (time: number) => string): Card {
  const { turn, broken, proposal } = state;
  const lines: Line[] = [];
  if (broken) lines.push([strong('Halted'), `: ${broken.reason}`]);
  if (proposal) {
    lines.push([`Changed settings are not in force: ${proposal.problem ?? 'an owner has yet to approve them'}`]);
  }
  if (state.isPaused) lines.push([strong('Paused'), ': nothing new starts']);
  lines.push(turn ? turnLine(state, turn, since(turn.startedAt ?? now)) : [strong('The turn is free')]);
  if (state.queue.length > 0) lines.push([strong('Queue')], ...queueLines(state, 5));
  lines.push([], ...state.agents.map((agent) => agentLine(state, agent, runs, now)));
  return { lines };
}
