import { isSettingsPath } from '../record/layout.ts';
import type { AgentSettings } from '../rules/settings.ts';
import type { Finding } from './finding.ts';
import { matcherOf } from './globs.ts';

/** `who` is how the finding names the agent. */
export function checkOwns({ name, owns }: AgentSettings, paths: string[], who = name): Finding[] {
  if (!owns) return [];
  const isOwned = matcherOf(owns);
  const message = `${who} may change ${owns.length > 0 ? `only ${owns.join(', ')}` : 'no files'}. Put this file back as it was`;
  return paths.filter((path) => !isOwned(path)).map((path) => ({ gate: 'owns', path, message, subject: path }));
}

export function recordFinding(path: string): Finding {
  const what = isSettingsPath(path) ? "the team's settings" : 'the record, apart from deleting its own mail';
  return { gate: 'owns', path, message: `no agent may change ${what}. Leave this file as it was`, subject: path };
}
