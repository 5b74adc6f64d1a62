import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { type GateScriptOptions, runGateScripts } from '../../src/gates/scripts.ts';
import { hasSandbox } from '../../src/process/sandbox.ts';
import { scratch } from '../support/scratch.ts';

function run(script: string, options: Partial<GateScriptOptions> = {}) {
  return runGateScripts({
    scripts: [{ name: 'style', bytes: Buffer.from(script) }],
    dir: scratch(),
    changed: ['one.md'],
    agent: 'author',
    order: 42,
    timeoutMs: 30_000,
    env: { PATH: '/usr/bin:/bin' },
    confinement: { hidden: [] },
    redact: (text) => text,
    ...options,
  });
}
const sh = (body: string) => `#!/bin/sh\n${body}\n`;

describe('gate scripts', () => {
  it('pass with exit 0 whatever they print, also when saved with CRLF and a BOM', async () => {
    expect(await run('\uFEFF#!/bin/sh\r\necho one.md:1: fine\r\nexit 0\r\n')).toEqual([]);
  });

  it('turn lines that name a file into findings, and the rest into one more', async () => {
    expect(await run(sh('echo ./one.md:12:5: too long; echo 10:30: started >&2; exit 3'))).toMatchObject([
      { gate: 'style', path: 'one.md', line: 12, message: 'too long', subject: 'too long' },
      { gate: 'style', message: 'style exited with 3:\n10:30: started' },
    ]);
  });

  it('get the changed files as arguments and as input', async () => {
    const [finding] = await run(sh('printf "<%s>" "$@"; cat; exit 1'), { changed: ['-rf', 'ż $(x).md'] });
    expect(finding?.message).toBe('style exited with 1:\n<./-rf><ż $(x).md>./-rf\nż $(x).md');
  });

  it('get every file once when there are more than fit on a command line', async () => {
    const dir = scratch();
    const changed = Array.from({ length: 1500 }, (_, index) => `${'x'.repeat(200)}${index}`);
    expect(await run(sh('printf "%s\\n" "$@" >> seen; echo >> calls'), { dir, changed })).toEqual([]);
    expect(readFileSync(join(dir, 'seen'), 'utf8').trimEnd().split('\n')).toEqual(changed);
    expect(readFileSync(join(dir, 'calls'), 'utf8').length).toBeGreaterThan(1);
  });

  it('get a clean environment, and a home that is removed afterwards', async () => {
    const dir = scratch();
    expect(await run(sh('env > seen && touch "$HOME/note"'), { dir })).toEqual([]);
    const seen = readFileSync(join(dir, 'seen'), 'utf8');
    expect(seen).toMatch(/^TURNBOT_AGENT=author$/m);
    expect(seen).toMatch(/^TURNBOT_ORDER=42$/m);
    expect(seen).not.toContain('VITEST');
    expect(existsSync(/^HOME=(.+)$/m.exec(seen)?.[1] ?? '/')).toBe(false);
  });

  it('cannot read what is hidden', async ({ skip }) => {
    skip(!(await hasSandbox()), 'this host has no sandbox');
    const dir = scratch();
    writeFileSync(join(dir, 'key'), 'made-up');
    const script = sh('cat key; exit 1');
    expect((await run(script, { dir }))[0]?.message).toContain('made-up');
    expect((await run(script, { dir, confinement: { hidden: [join(dir, 'key')] } }))[0]?.message).not.toContain(
      'made-up',
    );
  });

  it('are stopped at the time limit', async () => {
    expect(await run(sh('sleep 60'), { timeoutMs: 100 })).toMatchObject([
      { message: expect.stringContaining('time limit of 0.1 s') },
    ]);
  });

  it.each([
    ['exit 0', 'first line must name its interpreter'],
    ['#!/no/such/shell\n', 'has no /no/such/shell'],
    ['#!/usr/bin/env no-such-shell\n', 'no-such-shell'],
  ])('fail when %j cannot start', async (script, cause) => {
    expect(await run(script)).toMatchObject([{ message: expect.stringMatching(`could not start[^]*${cause}`) }]);
  });

  it('have their output bounded', async () => {
    const [finding] = await run(sh('yes noise | head -n 100000; echo the reason; exit 1'));
    expect(finding?.message).toMatch(/the reason$/);
    expect(finding?.message.length).toBeLessThan(2100);
    expect(await run(sh('yes one.md:1: bad | head -n 500; exit 1'))).toHaveLength(51);
  });
});
