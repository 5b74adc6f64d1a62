import { execute, type Preparation, type Recorded } from '../execute.ts';
import { netChange, reversed } from '../record/net-change.ts';
import type { Edits } from '../record/trees.ts';
import { rebaseChanges } from '../record/work.ts';
import { findAgent } from '../rules/change.ts';
import { openOrders } from '../rules/queries.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import type { Action } from '../rules/request.ts';
import type { Order, State, Step } from '../rules/state.ts';
import type { Team } from '../team.ts';
import { type Card, note } from '../views/card.ts';
import type { Answer, Call, Reply } from './verb.ts';

export function answer(said: string | Card): Answer {
  return { kind: 'answer', card: typeof said === 'string' ? note(...said.split('\n')) : said };
}

/** Records an action as the caller, and words the outcome. */
export async function record(
  call: Call,
  action: Action | Preparation,
  said: string | ((recorded: Recorded) => string | Card),
): Promise<Reply> {
  const outcome = await execute(call.team, { id: call.id, by: call.by, action });
  if (outcome.kind === 'refused') return outcome;
  return answer(typeof said === 'string' ? said : said(outcome));
}

/** The name of an agent that the rules have just accepted. */
export function nameIn(state: State, typed: string): string {
  const name = findAgent(state, typed);
  return typeof name === 'string' ? name : typed;
}

export const HELD =
  'recorded but held, because your budget is spent. The owners are told, and it goes out when one of them replies.';

export function ordersWritten({ before, state }: Recorded): Order[] {
  return openOrders(state)
    .filter(({ id }) => id >= before.next.order)
    .sort((a, b) => a.id - b.id);
}

export function placeText(state: State, { id, agent, isHeld }: Order): string {
  if (isHeld) return `Order ${id} for the ${agent} is ${HELD}`;
  if (state.turn?.id === id) return `Order ${id}: the ${agent} has the turn.`;
  const place = state.queue.findIndex((order) => order.id === id) + 1;
  return `Order ${id} for the ${agent} is number ${place} in the queue.${state.isPaused ? ' The team is paused.' : ''}`;
}

/** The edits that take these steps back, unless later work has built on the same lines. */
export async function reverting({ repo }: Team, steps: Step[], tip: string): Promise<Edits | Refusal> {
  const { edits, conflicts } = await rebaseChanges(repo, reversed(await netChange(repo.objects, steps)), tip);
  if (conflicts.length === 0) return edits;
  return refuseWith(
    `Later work changed the same lines of ${conflicts.slice(0, 3).join(', ')}. Undo that work first, or give an agent an order to take the change out.`,
  );
}
