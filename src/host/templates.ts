import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { withValues } from '../record/edit-yaml.ts';
import { AGENTS_FOLDER, PROTOCOL_FILE, TEAM_FILE, TURN_FILE } from '../record/layout.ts';
import { exactName } from '../rules/names.ts';
import { SetupError } from './environment.ts';

/** Files by their path in the repository. */
export type NewFiles = Map<string, string>;

export function templateNames(root: string): string[] {
  return readdirSync(join(root, 'agents')).filter((name) => existsSync(join(root, 'agents', name, 'team.yaml')));
}

export function readFolder(folder: string): NewFiles {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  );
  return new Map(paths.sort().map((path) => [path, new TextDecoder().decode(readFileSync(join(folder, path)))]));
}

export function findTemplate(root: string, typed: string): string {
  const names = templateNames(root);
  const template = exactName(names, typed);
  if (template) return template;
  throw new SetupError(`There is no template "${typed}". Choose one of: ${names.join(', ')}.`);
}

/** A new team's whole record. */
export function recordFrom(root: string, template: string, settings: Record<string, unknown>): NewFiles {
  const files: NewFiles = new Map([
    [TURN_FILE, 'none\n'],
    [PROTOCOL_FILE, readFileSync(join(root, 'assets/protocol.md'), 'utf8')],
  ]);
  for (const [name, text] of readFolder(join(root, 'agents', findTemplate(root, template)))) {
    if (name === 'team.yaml') files.set(TEAM_FILE, withValues(text, settings));
    else files.set(`${AGENTS_FOLDER}/${name}`, text);
  }
  return files;
}
