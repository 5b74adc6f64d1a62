import { type Change, findAgent, type Outcome, plain, signalTurn } from './change.ts';
import { titleOf } from './limits.ts';
import { clearTrouble, endAbsence, noteSign, troubledOrders } from './parking.ts';
import { agentNames, agentOf, turnOf } from './queries.ts';
import { refuse } from './refusal.ts';
import type { ActionOf } from './request.ts';
import { retryLogins } from './runs.ts';
import { EXTERNAL, settingsOf } from './settings.ts';
import { takeUpMail } from './spending.ts';
import type { Seat, State } from './state.ts';

/** A conversation may act only from the seat as it stands. One that never joined may act while the seat is empty. */
export function checkSeat(state: State, { name, seat: id }: { name: string; seat?: string }): Outcome {
  const { seat } = agentOf(state, name);
  if (seat?.id === id) return undefined;
  return seat && id === undefined
    ? refuse({ why: 'seat-taken', agent: name, seat })
    : refuse({ why: 'seat-lost', agent: name, seat });
}

/** As `checkSeat`, for a caller whose agent may have left the team. */
export function checkMember(state: State, by: { name: string; seat?: string }): Outcome {
  const agents = agentNames(state);
  return agents.includes(by.name) ? checkSeat(state, by) : refuse({ why: 'unknown-agent', typed: by.name, agents });
}

/** The open order and the unread mail belong to the agent, so they pass to the new conversation untouched. */
export function reseat(change: Change, name: string, seat: Seat | undefined): void {
  const { state } = change;
  const agent = agentOf(state, name);
  agent.seat = seat;
  agent.interrupts += 1;
  agent.wakes += 1;
  delete agent.conversation;
  delete agent.failure;
  delete agent.limit;
  takeUpMail(state, agent);
  endAbsence(state, name);
  const turn = turnOf(state, name);
  if (turn) delete turn.readRound;
}

export function join(change: Change, action: ActionOf<'join'>): Outcome {
  const { state, now } = change;
  const name = findAgent(state, action.agent);
  if (typeof name !== 'string') return name;
  const { seat } = agentOf(state, name);
  if (seat?.id === action.seat) return undefined;
  if (seat && !action.takeOver) return refuse({ why: 'seat-taken', agent: name, seat: plain(seat) });
  const who = titleOf(action.who);
  const where = titleOf(action.where);
  reseat(change, name, { kind: 'joined', id: action.seat, who, where, since: now });
  noteSign(state, name);
  change.happenings.push({ kind: 'seated', agent: name, by: `${who} on ${where}`, isTakeOver: seat !== undefined });
  return undefined;
}

export function replace(change: Change, { agent: typed, runner, seat: id }: ActionOf<'replace'>): Outcome {
  const { state, now } = change;
  const name = findAgent(state, typed);
  if (typeof name !== 'string') return name;
  const isTakeOver = agentOf(state, name).seat !== undefined;
  reseat(change, name, runner === EXTERNAL ? undefined : { kind: 'launched', id, runner, since: now });
  // What the earlier conversation showed and was allowed says nothing of the next.
  agentOf(state, name).signs = 0;
  delete agentOf(state, name).verdicts;
  for (const order of troubledOrders(state, name)) clearTrouble(order);
  const by = runner === EXTERNAL ? 'the next conversation that joins' : `a new ${runner} conversation`;
  change.happenings.push({ kind: 'seated', agent: name, by, isTakeOver });
  const turn = turnOf(state, name);
  if (turn) signalTurn(change, turn);
  return undefined;
}

/** The bot takes the empty seats of the agents that it launches, and notes its channels. */
export function register(change: Change, action: ActionOf<'register'>): Outcome {
  const { state, now } = change;
  for (const { agent: name, seat: id } of action.launch) {
    const agent = state.agents.find((candidate) => candidate.name === name);
    // With a new id, whatever the earlier leader's workers still have running is refused.
    if (agent?.seat?.kind === 'launched') agent.seat.id = id;
    if (agent) agent.seat ??= { kind: 'launched', id, runner: settingsOf(state.settings, name).runner, since: now };
  }
  for (const channel of action.channels) {
    const others = state.channels.filter(
      ({ platform, agent }) => platform !== channel.platform || agent !== channel.agent,
    );
    state.channels = [...others, channel];
  }
  // A restart is how a host gets new model keys.
  if (action.isStart) retryLogins(state);
  if (state.turn?.round === 0) signalTurn(change, state.turn);
  return undefined;
}
