import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { checkNames } from '../../src/gates/names/check.ts';
import { checkQuotes } from '../../src/gates/quotes/check.ts';
import { scratch } from '../support/scratch.ts';

function filesIn(dir: string) {
  const paths = readdirSync(dir, { recursive: true, encoding: 'utf8' });
  const files = paths.filter((path) => statSync(join(dir, path)).isFile());
  return new Map(files.map((path) => [path, readFileSync(join(dir, path), 'utf8')]));
}

function findingsIn(files: Map<string, string>) {
  const all = [...files].map(([path, text]) => ({ path, text }));
  const chapters = all.filter(({ path }) => path.startsWith('chapters/'));
  const added = chapters.map(({ path, text }) => ({ path, before: '', after: text }));
  const names = { path: 'facts/names.md', text: files.get('facts/names.md') ?? '' };
  const sources = all.filter(({ path }) => path.startsWith('sources/'));
  return [...checkNames(names, added), ...checkQuotes(sources, added)];
}

function play(agent: string, prompt: string, order?: string) {
  const [cwd, bin] = [scratch(), scratch()];
  cpSync('assets/example/book', cwd, { recursive: true });
  writeFileSync(join(bin, 'turnbot'), '#!/bin/sh\necho "called: $*"\n', { mode: 0o755 });
  const before = filesIn(cwd);
  const env = { PATH: bin, TURNBOT_AGENT: agent, TURNBOT_ORDER: order };
  const script = resolve('assets/example/agent.mjs');
  const output = execFileSync(process.execPath, [script], { cwd, env, input: prompt, encoding: 'utf8' });
  const changed = new Map([...filesIn(cwd)].filter(([path, text]) => before.get(path) !== text));
  return { output, changed, sentence: output.trimEnd().split('\n').at(-1) };
}

test.each([
  ['coordinator', 'The book has 3 chapters'],
  ['author', 'Started chapters/04-entry-1911-03-19.md'],
  ['author-gpt', 'Put 8 logbook dates in order'],
  ['editor', 'Fixed 2 doubled words'],
  ['critic', 'Measured 3 chapters and found 1 slow opening,'],
  ['fact-checker', 'Looked up 6 numbers and found no source for 1,'],
  ['translator', 'Polish terms for 3 chapters'],
  ['typesetter', 'Set 3 chapters'],
])("the example's %s keeps to its own files, passes the gates and says: %s", (agent, expected) => {
  const { output, changed, sentence } = play(agent, '## Order 7 from owner\nDo chapters 1-10\n', '7');
  const { owns } = parse(readFileSync(`agents/book/${agent}.md`, 'utf8').split(/^---\n/m)[1]);
  expect(sentence).toContain(expected);
  expect(output).toContain('a script, not a model');
  expect(changed.size).toBeGreaterThan(0);
  expect([...changed.keys()].filter((path) => !picomatch.isMatch(path, owns))).toEqual([]);
  expect(findingsIn(new Map([...filesIn('assets/example/book'), ...changed]))).toEqual([]);
});

test('only the order says which chapters to read', () => {
  const prompt = '## How to work\nchapter 1\n## Order 7 from owner\nRead chapter 2\n## Unread mail\nchapter 3\n';
  const report = play('critic', prompt, '7').changed.get('reports/critic/openings.md');
  expect(report?.match(/\d\d-[\w-]+\.md/g)).toEqual(['02-the-storm.md']);
});

test('the typesetter attaches a book that holds the chapters', () => {
  const { output, changed } = play('typesetter', '## Order 7 from owner\nBuild\n', '7');
  expect(output).toContain('called: done --attach typeset/out/book.html');
  expect(changed.get('typeset/out/book.html')).toContain('<blockquote>Whoever leaves the lamp');
});

test('without the turn, an agent answers and changes nothing', () => {
  const { output, changed } = play('editor', '## Unread mail\nHello\n');
  expect(output).toContain('My mail arrived');
  expect(changed.size).toBe(0);
});
