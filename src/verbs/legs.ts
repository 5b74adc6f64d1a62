import * as z from 'zod';
import { titleOf } from '../rules/limits.ts';
import { typedName } from '../rules/names.ts';
import { agentNames } from '../rules/queries.ts';
import { type Refusal, refuseWith } from '../rules/refusal.ts';
import type { Leg } from '../rules/state.ts';
import type { Call } from './verb.ts';

export const roundsArg = z.coerce.number().int().min(0).max(10).default(2);

const LEGS_SHOWN = 8;

/** One leg for each name in a list with commas or spaces. `parts` are the legs' own instructions. */
export function legsOf(agents: string, text: string, parts: string[] = []): Leg[] {
  const scope = text.trim();
  const names = agents.split(/[\s,]+/).filter(Boolean);
  return names.map((agent, index) => {
    const part = parts[index]?.trim();
    return { agent, text: part ? `${scope}\n\nYour part: ${part}` : scope };
  });
}

/** `relay author critic Chapter 7` would be a relay of one, and nobody would notice before the morning. */
export function checkCommas({ team: { state }, prefix }: Call, [only, second]: Leg[]): Refusal | undefined {
  if (!only || second) return undefined;
  const [word = ''] = only.text.split(/\s/, 1);
  const next = typedName(agentNames(state), word, state.settings.name);
  if (!next) return undefined;
  return refuseWith(`Put commas between the agents, as in: ${prefix} relay ${only.agent},${next} <what to do>`);
}

export function routeOf(legs: Pick<Leg, 'agent'>[]): string {
  const names = legs.slice(0, LEGS_SHOWN).map(({ agent }) => agent);
  return [...names, ...(legs.length > LEGS_SHOWN ? ['…'] : [])].join(' → ');
}

/** What a schedule runs. */
export function taskText(legs: Leg[]): string {
  const [first] = legs;
  return first ? `${routeOf(legs)}: ${titleOf(first.text)}` : 'digest';
}
