import type { Finding } from '../rules/state.ts';

export function findingLine({ gate, path, line, message }: Finding): string {
  const place = [path, line].filter((part) => part !== undefined).join(':');
  return place ? `${place}: ${message} (${gate})` : `${message} (${gate})`;
}

export function findingLines(findings: Finding[], most: number): string[] {
  const shown = findings.slice(0, most).map(findingLine);
  return findings.length > most ? [...shown, `…and ${findings.length - most} more.`] : shown;
}
