import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { platforms } from '../src/chat/platforms.ts';

/** Each part imports only its own level and those before it. */
const LEVELS = [
  ['src/rules/'],
  ['src/views/'],
  ['src/process/'],
  ['src/record/'],
  ['src/gates/'],
  ['src/team/'],
  ['src/verbs/', 'commands/'],
  ['src/chat/'],
  ['src/mcp/'],
  ['src/runners/'],
  ['src/reconcile/'],
  ['src/host/'],
  ['src/setup/'],
  ['src/cli/'],
];

const files = ['src', 'commands']
  .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)))
  .filter((path) => path.endsWith('.ts') && !path.endsWith('.d.ts'))
  .map((path) => {
    const text = readFileSync(path, 'utf8');
    const imports = Array.from(
      text.matchAll(/(?:^(?:import .*|export .*|\}) from |\bimport\()'([^']+)'/gm),
      ([, name]) => name,
    );
    return { path, text, imports };
  });

const levelOf = (path: string) => LEVELS.findIndex((parts) => parts.some((part) => path.startsWith(part)));
const foldersOf = (found: typeof files) =>
  [...new Set(found.map(({ path }) => path.replace(/^(src\/(chat\/)?\w+)\/.*/, '$1')))].sort();
const importersOf = (name: string) =>
  foldersOf(files.filter(({ imports }) => imports.some((one) => one.startsWith(name))));

test('every file belongs to a level, and imports no later one', () => {
  const edges = files.flatMap(({ path, imports }) =>
    imports.filter((name) => name.startsWith('.')).map((name) => [path, join(dirname(path), name)]),
  );
  expect(edges.length).toBeGreaterThan(files.length);
  expect(files.map(({ path }) => path).filter((path) => levelOf(path) < 0)).toEqual([]);
  expect(edges.filter(([from, to]) => levelOf(to) > levelOf(from))).toEqual([]);
});

test('each large library has one home', () => {
  expect(importersOf('simple-git')).toEqual(['src/record']);
  expect(importersOf('@slack/')).toEqual(['src/chat/slack']);
  expect(importersOf('discord.js')).toEqual(['src/chat/discord']);
  expect(importersOf('bullmq')).toEqual(['src/reconcile']);
  expect(importersOf('@agentclientprotocol/')).toEqual(['src/runners']);
});

test('a chat platform is one folder: nothing outside it imports its files or names its variables', () => {
  for (const { name } of platforms) {
    const outside = files.filter(({ path }) => !path.startsWith(`src/chat/${name}/`));
    const telltale = new RegExp(`/${name}/|'${name}'|\\b${name.toUpperCase()}_`);
    expect(outside.filter(({ text }) => telltale.test(text)).map(({ path }) => path)).toEqual([]);
  }
  expect(platforms.length).toBeGreaterThan(1);
});

test('the rules have no I/O, no clock and no randomness', () => {
  const rules = files.filter(({ path }) => path.startsWith('src/rules/'));
  const impure = rules.filter(({ text }) =>
    /from 'node:|Date\.now|new Date\(\)|Math\.random|setTimeout|\basync\b/.test(text),
  );
  expect(rules.length).toBeGreaterThan(0);
  expect(impure.map(({ path }) => path)).toEqual([]);
});

test('the environment is read in one place', () => {
  const readers = files.filter(({ text }) => /process\.env\b/.test(text));
  expect(readers.map(({ path }) => path)).toEqual(['src/host/environment.ts']);
});
