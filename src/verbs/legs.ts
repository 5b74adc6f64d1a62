import type { Leg } from '../rules/state.ts';

/** One leg for each name in a list with commas or spaces. `parts` are the legs' own instructions. */
export function legsOf(agents: string, text: string, parts: string[] = []): { legs: Leg[]; rest: string } {
  const rest = text.trim();
  const names = agents.split(/[\s,]+/).filter(Boolean);
  const legs = names.map((agent, index) => {
    const part = parts[index]?.trim();
    return { agent, text: part ? `${rest}\n\nYour part: ${part}` : rest };
  });
  return { legs, rest };
}
