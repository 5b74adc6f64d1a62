import { findAgent } from '../rules/change.ts';
import type { Refusal } from '../rules/refusal.ts';
import type { Action } from '../rules/request.ts';
import type { State } from '../rules/state.ts';
import type { Preparation, Prepared, Recorded } from '../team/build-commit.ts';
import { execute } from '../team/execute.ts';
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

/** What a `Preparation` resolves with. */
export type Preparing = Promise<Prepared | Refusal>;

/** The name of an agent that the rules have just accepted. */
export function nameIn(state: State, typed: string): string {
  const name = findAgent(state, typed);
  return typeof name === 'string' ? name : typed;
}
