import { type NewFiles, recordFrom } from '../host/templates.ts';
import { withAgentValues } from '../record/edit-yaml.ts';
import { agentNameOf } from '../record/settings.ts';
import { foldCase } from '../rules/names.ts';
import type { Cap } from '../rules/settings.ts';

export interface NewTeam {
  template: string;
  name: string;
  /** For every agent, in place of the template's. */
  runner?: string;
  dailyCap?: Cap;
}

/** A file's or folder's name as words that every chat can show: `Fact Checker (2)` gives `fact-checker-2`. */
export function plainName(written: string, maxChars: number): string {
  const words = foldCase(written).match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? [];
  return words
    .join('-')
    .slice(0, maxChars)
    .replace(/(-|\p{Surrogate})+$/u, '');
}

/** From a repository's folder or URL. */
export function teamNameFrom(location: string): string {
  const last = location.split(/[/:]/).findLast(Boolean) ?? '';
  return plainName(last.replace(/\.git$/, ''), 40) || 'my-team';
}

export function newRecord(root: string, { template, name, runner, dailyCap }: NewTeam): NewFiles {
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  // A host with a misspelt TZ has a zone that the settings would refuse.
  const files = recordFrom(root, template, {
    name,
    timeZone: timeZone === 'Etc/Unknown' ? undefined : timeZone,
    dailyCap,
  });
  for (const [path, text] of files) {
    if (runner && agentNameOf(path)) files.set(path, withAgentValues(path, text, { runner }));
  }
  return files;
}
