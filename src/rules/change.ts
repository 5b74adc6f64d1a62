import { current, type Draft, isDraft } from 'immer';
import type { Happening } from './event.ts';
import { LIMITS, titleOf } from './limits.ts';
import { OWNER, typedName } from './names.ts';
import { agentNames, agentOf, budgetLeft, openOrder, stepsOf } from './queries.ts';
import { type Refusal, refuse } from './refusal.ts';
import type { Actor } from './request.ts';
import type { Finding, Leg, Mail, Order, Owner, State } from './state.ts';

/** A decision in the making. A rule edits it freely: if the rule then refuses, all of it is thrown away. */
export interface Change {
  state: State;
  by: Actor;
  now: number;
  findings: Finding[];
  awaitsGates?: string;
  earlierLeg?: Order;
  happenings: Happening[];
  closed: Order[];
}

const TAKEN_BACK_KEPT = 20;

export type Outcome = Refusal | undefined;

/** The agent that is acting, or `owner`. */
export function senderOf({ by }: Change): string {
  return by.kind === 'agent' || by.kind === 'author' ? by.name : OWNER;
}

/** A draft must not outlive its decision, so whatever a refusal or an event carries passes through here. */
export function plain<Value>(value: Draft<Value> & Value): Value {
  return isDraft(value) ? current<Value>(value) : value;
}

export function ownerOf({ by }: Change): Owner | undefined {
  return by.kind === 'owner' ? { name: by.name, id: by.id } : undefined;
}

export function findAgent(state: State, typed: string): string | Refusal {
  const agents = agentNames(state);
  return typedName(agents, typed, state.settings.name) ?? refuse({ why: 'unknown-agent', typed, agents });
}

export function findOrder(state: State, id: number): Order | Refusal {
  return openOrder(state, id) ?? refuse({ why: 'not-open', order: id, exists: id > 0 && id < state.next.order });
}

export function checkText(text: string, what: 'order' | 'mail' | 'summary' | 'question'): Outcome {
  if (text.trim() === '') return refuse({ why: 'empty', what });
  if (text.length <= LIMITS.textChars) return undefined;
  return refuse({ why: 'over-limit', what: `characters in one ${what}`, limit: LIMITS.textChars });
}

/** The legs with their agents' real names, if each can be an order. */
export function checkLegs(state: State, legs: Leg[]): Leg[] | Refusal {
  const checked: Leg[] = [];
  for (const { agent: typed, text } of legs) {
    const agent = findAgent(state, typed);
    if (typeof agent !== 'string') return agent;
    const unfit = checkText(text, 'order');
    if (unfit) return unfit;
    checked.push({ agent, text });
  }
  return checked;
}

/** Takes one signal from an agent's budget. False means that the signal must be held. */
export function spend(state: State, agent: string): boolean {
  const left = budgetLeft(state, agent);
  if (left > 0) agentOf(state, agent).budgetLeft = left - 1;
  return left > 0;
}

export function signalTurn(change: Change, order: Order): void {
  if (order.awaitsGates) return;
  order.round += 1;
  agentOf(change.state, order.agent).signals += 1;
  const { id, agent, from, round } = order;
  change.happenings.push({ kind: 'your-turn', order: id, agent, from, title: titleOf(order.text), round });
}

export function signalMail(change: Change, { id, from, to, text }: Mail): void {
  agentOf(change.state, to).signals += 1;
  change.happenings.push({ kind: 'mail', mail: id, from, to, title: titleOf(text) });
}

export function addMail({ state, now }: Change, fields: Omit<Mail, 'id' | 'at'>): Mail {
  const mail = { id: state.next.mail++, at: now, ...fields };
  state.mail.push(mail);
  return mail;
}

/** Takes orders out of the turn or the queue. */
export function withdraw(state: State, ...orders: Order[]): void {
  const ids = new Set(orders.map(({ id }) => id));
  if (state.turn && ids.delete(state.turn.id)) state.turn = null;
  if (ids.size > 0) state.queue = state.queue.filter(({ id }) => !ids.has(id));
}

const WHILE_OPEN = [
  'isHeld',
  'parked',
  'trouble',
  'overLimit',
  'lapses',
  'findings',
  'handIn',
  'awaitsGates',
  'tampered',
  'readRound',
  'unnamed',
  'unnamedWork',
  'pushedAs',
  'dispute',
] as const;

export function close(change: Change, status: Order['status'], ...orders: Order[]): void {
  for (const order of orders) {
    const closed = { ...plain(order), steps: stepsOf(plain(order)), status, finishedAt: change.now };
    for (const field of WHILE_OPEN) delete closed[field];
    change.closed.push(closed);
  }
  withdraw(change.state, ...orders);
}

/** Ends whatever run the bot has going for the holder of this order. */
export function interrupt(state: State, order: Order): void {
  if (state.turn?.id === order.id) agentOf(state, order.agent).interrupts += 1;
}

/** The agent hears of it with its next order. */
export function noteTakenBack(state: State, name: string, work: string): void {
  const agent = state.agents.find((one) => one.name === name);
  if (agent) agent.takenBack = [...(agent.takenBack ?? []), work].slice(-TAKEN_BACK_KEPT);
}

export function noteOrderTakenBack(state: State, { id, agent, summary, text, steps = [] }: Order): void {
  const authors = new Set(steps.map((step) => step.agent ?? agent));
  for (const author of authors) noteTakenBack(state, author, `Order ${id}: ${titleOf(summary ?? text)}`);
}
