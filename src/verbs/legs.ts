import type { Leg } from '../rules/state.ts';

/** A phone puts a space after each comma, and the rest of the list then arrives as the start of the text. */
export function legsOf(agents: string, text: string, parts: string[] = []): { legs: Leg[]; rest: string } {
  const more = agents.endsWith(',') ? (/^(?:[^\s,]+,\s*)*[^\s,]+/.exec(text)?.[0] ?? '') : '';
  const rest = text.slice(more.length).trim();
  const names = (agents + more).split(/[\s,]+/).filter(Boolean);
  const legs = names.map((agent, index) => {
    const part = parts[index]?.trim();
    return { agent, text: part ? `${rest}\n\nYour part: ${part}` : rest };
  });
  return { legs, rest };
}
