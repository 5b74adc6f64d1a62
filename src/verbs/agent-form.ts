import * as z from 'zod';
import { exactName, nearestName } from '../rules/names.ts';
import { type AgentSettings, EXTERNAL } from '../rules/settings.ts';
import type { Field } from '../views/card.ts';
import type { Call } from './verb.ts';

/** The most that Discord's text field holds. */
const FORM_CHARS = 4000;

export const agentFields = {
  instruction: z.string().optional().describe('Its instruction'),
  runner: z.string().optional().describe('claude, codex or external'),
  owns: z.string().optional().describe('Files it may change, with commas between'),
  model: z.string().optional().describe('Its model'),
};

export function agentFormFields(agent: Partial<AgentSettings>): Field[] {
  const fits = (agent.instruction ?? '').length <= FORM_CHARS;
  return [
    { name: 'runner', label: 'Runner: claude, codex or external', kind: 'line', value: agent.runner ?? 'claude' },
    {
      name: 'owns',
      label: 'Files it may change (** for all)',
      kind: 'line',
      value: agent.owns?.join(', '),
      optional: true,
    },
    { name: 'model', label: 'Model', kind: 'line', value: agent.model, optional: true },
    fits
      ? { name: 'instruction', label: 'Instruction', kind: 'text', value: agent.instruction }
      : { name: 'instruction', label: 'New instruction (empty keeps the old)', kind: 'text', optional: true },
  ];
}

export function frontMatterOf({ runner, owns, model }: Partial<Record<string, string>>): Record<string, unknown> {
  // A comma inside braces belongs to its pattern.
  const globs = owns
    ?.split(/,(?![^{]*\})/)
    .map((glob) => glob.trim())
    .filter(Boolean);
  const values = Object.entries({ runner: runner?.trim().toLowerCase(), owns: globs, model });
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

/** No refusal, since a worker that has the runner may start later. */
export function runnerRemark({ services }: Call, typed: unknown): string {
  const offered = services && [...services.runners(), EXTERNAL];
  if (typeof typed !== 'string' || !offered || exactName(offered, typed)) return '';
  const near = nearestName(offered, typed);
  const hint = near ? `Did you mean ${near}?` : `There are ${offered.join(', ')}.`;
  return `\nNo machine offers the runner "${typed}" now, so the agent cannot work yet. ${hint}`;
}
