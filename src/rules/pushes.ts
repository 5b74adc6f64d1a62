import { type Change, findAgent, type Outcome, senderOf } from './change.ts';
import { exactName, foldCase } from './names.ts';
import { agentNames, agentOf, openOrders, runnerOf } from './queries.ts';
import type { ActionOf } from './request.ts';
import type { State, Step } from './state.ts';

export interface Authorship {
  trailer?: string;
  name: string;
  email: string;
}

/** The agent that a commit names, by its trailer or as its author. */
export function namedAgent(state: State, { trailer, name, email }: Authorship): string | undefined {
  const agents = agentNames(state);
  return exactName(agents, trailer ?? '') ?? (isHuman(state, { name, email }) ? undefined : exactName(agents, name));
}

function isHuman({ settings }: State, { name, email }: Authorship): boolean {
  return settings.humans.map(foldCase).some((human) => human === foldCase(email) || human === foldCase(name));
}

/** Whose commit this is. Undefined means an outside commit. */
export function agentBehind(state: State, author: Authorship, changesOnlySettings: boolean): string | undefined {
  const named = namedAgent(state, author);
  if (named || !state.turn || changesOnlySettings || isHuman(state, author)) return named;
  const holder = agentOf(state, state.turn.agent);
  return runnerOf(holder) ? undefined : holder.name;
}

function extend(steps: Step[] | undefined, step: Step): Step[] {
  const last = steps?.at(-1);
  if (!steps || last?.to !== step.from) return [...(steps ?? []), step];
  return [...steps.slice(0, -1), { from: last.from, to: step.to }];
}

export function committed(change: Change, action: ActionOf<'committed'>): Outcome {
  const { step, hasWork, tampered } = action;
  const { state } = change;
  const name = senderOf(change);
  // An order that was parked while its agent worked on unseen still owns that work.
  const begun = openOrders(state).filter((open) => open.agent === name && open.startedAt !== undefined);
  const order = begun.find(({ id }) => id === action.order) ?? begun[0];
  if (order && hasWork) order.steps = extend(order.steps, step);
  if (order && tampered.length > 0) order.tampered = [...new Set([...(order.tampered ?? []), ...tampered])];
  if (!order && hasWork) agentOf(state, name).strays = extend(agentOf(state, name).strays, step);
  return undefined;
}

export function clearStrays({ state }: Change, action: ActionOf<'clear-strays'>): Outcome {
  const name = findAgent(state, action.agent);
  if (typeof name !== 'string') return name;
  delete agentOf(state, name).strays;
  return undefined;
}
