import { parseEnv } from 'node:util';
import { readSecret, SetupError, saveSecret } from '../host/environment.ts';
import type { Env } from '../record/git.ts';

/** The dotenv form has no escapes, so a value takes whichever quotes give it back unchanged. */
function lineOf(name: string, value: string): string {
  const lines = ["'", '"', '`'].map((quote) => `${name}=${quote}${value}${quote}`);
  const line = lines.find((one) => Object.values(parseEnv(one)).join('\n') === value);
  if (line === undefined || /[\r\n]/.test(value)) {
    throw new SetupError(`${name} holds characters that cannot be saved.`);
  }
  return line;
}

/** The file's other lines stay as they are. */
export function saveVars(home: string, vars: Env): void {
  const isReplaced = (line: string): boolean =>
    Object.hasOwn(vars, /^\s*(?:export\s+)?(\w+)\s*=/.exec(line)?.[1] ?? '');
  const before = readSecret(home, 'env')?.trimEnd().split(/\r?\n/) ?? [];
  const added = Object.entries(vars).map(([name, value]) => lineOf(name, value));
  saveSecret(home, 'env', `${[...before.filter((line) => !isReplaced(line)), ...added].join('\n').trimStart()}\n`);
}
