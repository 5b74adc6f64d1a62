import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseEnv } from 'node:util';
import envPaths from 'env-paths';
import { SecretScanner } from '../gates/scanner.ts';
import { parseDuration } from '../record/duration.ts';
import type { Env } from '../record/git.ts';
import { secretsIn } from './secret-vars.ts';

/** Everything that this process was given. It is the only reader of `process.env`. */
export interface Environment {
  home: string;
  cwd: string;
  /** The package's own folder, and the CLI's script in it. */
  root: string;
  cli: string;
  /** The process's variables, over those that `turnbot setup` saved. Empty ones are left out. */
  vars: Env;
  key: string | undefined;
  scanner: SecretScanner;
  redact(text: string): string;
}

/** Something that the person at the keyboard must put right. The message says how. */
export class SetupError extends Error {}

export function secretsDir(home: string): string {
  return join(home, 'secrets');
}

/** Holds clones, locks and sockets. Deleting it loses no work that a run has ended with. */
export function workDir(home: string): string {
  return join(home, 'work');
}

/** Holds work that a remote would not take. Nothing else has a copy of it. */
export function keptDir(home: string): string {
  return join(home, 'kept');
}

export function adaptersDir(home: string): string {
  return join(home, 'adapters');
}

export function readSecret(home: string, name: string): string | undefined {
  const file = join(secretsDir(home), name);
  return existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : undefined;
}

/** Readable by this user alone. */
export function saveSecret(home: string, name: string, content: string): void {
  const file = join(secretsDir(home), name);
  mkdirSync(secretsDir(home), { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.new`, content, { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

function withoutEmpty(vars: object): Env {
  return Object.fromEntries(Object.entries(vars).filter(([, value]) => typeof value === 'string' && value !== ''));
}

export function savedVars(home: string): Env {
  return withoutEmpty(parseEnv(readSecret(home, 'env') ?? ''));
}

export function listOf(value: string | undefined): string[] {
  return (value ?? '')
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

export function leaseMsOf({ vars }: Environment): number {
  const leaseMs = parseDuration(vars.TURNBOT_LEASE ?? '60s');
  if (leaseMs === undefined) throw new SetupError('TURNBOT_LEASE must be a time with its unit, such as 60s.');
  return leaseMs;
}

function scanningFor(vars: Env, key: string | undefined): Pick<Environment, 'scanner' | 'redact'> {
  const scanner = new SecretScanner(secretsIn({ ...vars, ...(key && { TURNBOT_KEY: key }) }));
  return { scanner, redact: (text) => scanner.redact(text) };
}

export function readEnvironment(): Environment {
  const given = withoutEmpty(process.env);
  const home = resolve(given.TURNBOT_HOME ?? envPaths('turnbot', { suffix: '' }).data);
  const vars = { ...savedVars(home), ...given };
  const key = vars.TURNBOT_KEY ?? (readSecret(home, 'key')?.trim() || undefined);
  const dist = dirname(fileURLToPath(import.meta.url));
  return {
    home,
    cwd: process.cwd(),
    root: dirname(dist),
    cli: join(dist, 'turnbot.js'),
    vars,
    key,
    ...scanningFor(vars, key),
  };
}

/** Makes the signing key if there is none. */
export function withKey(environment: Environment): Environment & { key: string } {
  const key = environment.key ?? randomBytes(32).toString('base64url');
  if (environment.key === undefined) saveSecret(environment.home, 'key', `${key}\n`);
  return { ...environment, key, ...scanningFor(environment.vars, key) };
}
