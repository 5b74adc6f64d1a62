import { type Change, findAgent, findOrder, noteTakenBack, type Outcome, senderOf } from './change.ts';
import { exactName, foldCase } from './names.ts';
import { clearTrouble, endAbsence } from './parking.ts';
import { agentNames, agentOf, openOrders, runnerOf } from './queries.ts';
import { refuse } from './refusal.ts';
import type { ActionOf } from './request.ts';
import type { Order, State, Step } from './state.ts';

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

export function isHuman({ settings }: State, { name, email }: Authorship): boolean {
  return settings.humans.map(foldCase).some((human) => human === foldCase(email) || human === foldCase(name));
}

/** The running order, if a commit that names nobody could be its agent's. The bot's own clones name their agent. */
export function externalTurn(state: State): Order | undefined {
  const { turn } = state;
  return turn && !runnerOf(agentOf(state, turn.agent)) ? turn : undefined;
}

/** A step that follows straight on from the last becomes part of it. */
export function extend(steps: Step[] | undefined, step: Step): Step[] {
  const last = steps?.at(-1);
  const isPlain = last && !last.agent && !last.isMergeEdit && !step.isMergeEdit;
  const isAlike = isPlain && last.isDisputed === step.isDisputed && last.isClaimed === step.isClaimed;
  if (!steps || !isAlike || last.to !== step.from) return [...(steps ?? []), step];
  return [...steps.slice(0, -1), { ...last, to: step.to }];
}

export function committed(change: Change, action: ActionOf<'committed'>): Outcome {
  const { step, hasWork, tampered } = action;
  const { state } = change;
  const name = senderOf(change);
  // An order that was parked while its agent worked on unseen still owns that work.
  const begun = openOrders(state).filter((open) => open.agent === name && open.startedAt !== undefined);
  const order = begun.find(({ id }) => id === action.order) ?? begun[0];
  if (order && hasWork) Object.assign(order, { steps: extend(order.steps, step), pushedAs: action.author });
  // What comes before the verdict is part of what was handed in.
  if (order?.awaitsGates && hasWork) order.awaitsGates = action.tip ?? step.to;
  if (order && tampered.length > 0) order.tampered = [...new Set([...(order.tampered ?? []), ...tampered])];
  if (!order && hasWork) agentOf(state, name).strays = extend(agentOf(state, name).strays, step);
  return undefined;
}

/** Several readers may replay the same commits in larger or smaller batches, and all must come to the same state. */
export function unnamed({ state }: Change, { step, work }: ActionOf<'unnamed'>): Outcome {
  const order = externalTurn(state);
  if (!order || order.awaitsGates) return refuse({ why: 'outdated' });
  const after = order.steps?.length ?? 0;
  const last = order.unnamed?.at(-1);
  if (last?.to === step.from && last.after === after) last.to = step.to;
  else order.unnamed = [...(order.unnamed ?? []), { from: step.from, to: step.to, after }];
  if (!work) return undefined;

  order.unnamedWork = work;
  const holder = agentOf(state, order.agent);
  holder.seen = holder.signals;
  holder.signs ||= 1;
  endAbsence(state, holder.name);
  return undefined;
}

export function claim({ state: { turn } }: Change, { steps, dispute }: ActionOf<'claim'>): Outcome {
  if (!turn) return refuse({ why: 'outdated' });
  Object.assign(turn, { steps: steps.length > 0 ? steps : undefined, dispute });
  delete turn.unnamed;
  delete turn.unnamedWork;
  return undefined;
}

/** The gates then judge the hand-in with those commits, or without. */
export function whose({ state }: Change, { order: id, isAgents }: ActionOf<'whose'>): Outcome {
  const order = findOrder(state, id);
  if ('why' in order) return order;
  if (!order.dispute) return refuse({ why: 'outdated' });
  const steps = (order.steps ?? []).flatMap(({ isDisputed, ...step }) => (isDisputed && !isAgents ? [] : step));
  order.steps = steps.length > 0 ? steps : undefined;
  clearTrouble(order);
  return undefined;
}

export function clearStrays({ state }: Change, action: ActionOf<'clear-strays'>): Outcome {
  const name = findAgent(state, action.agent);
  if (typeof name !== 'string') return name;
  delete agentOf(state, name).strays;
  if (action.isReverted) noteTakenBack(state, name, 'What you pushed without the turn');
  return undefined;
}
