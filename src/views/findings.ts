import type { Finding } from '../rules/state.ts';

export const BOTH_VERSIONS =
  'Your clone is now on the newest version, with your changes uncommitted. Where both wrote a file, both versions are in view: between conflict markers, or as a second file with ~ in its name. Where one deleted or renamed it, every version that is left is there, so delete the ones that should go. Settle each, and keep what the others wrote.';

export function findingLine({ gate, path, line, message }: Finding): string {
  const place = [path, line].filter((part) => part !== undefined).join(':');
  return place ? `${place}: ${message} (${gate})` : `${message} (${gate})`;
}

export function findingLines(findings: Finding[], most: number): string[] {
  const shown = findings.slice(0, most).map(findingLine);
  return findings.length > most ? [...shown, `…and ${findings.length - most} more.`] : shown;
}

export function takenBackText(works: string[]): string {
  const advice =
    'An owner has taken this work of yours out of the repository. Do not build on it, or put it back unasked.';
  return `## Undone since your last order\n\n${advice}\n\n${works.map((work) => `- ${work}`).join('\n')}`;
}
