import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openConversation } from '../../../src/runners/acp/conversation.ts';
import { installPreset } from '../../../src/runners/acp/install.ts';
import { checkPreset, PRESETS, presetDir } from '../../../src/runners/acp/presets.ts';
import { scratch } from '../../support/scratch.ts';
import { ASSETS, agentHost } from './agent-host.ts';

const ADAPTER = `node_modules/${PRESETS.codex.adapter}/dist`;
const BINARY = `node_modules/@openai/codex-${process.platform}-${process.arch}`;
const WHOLE_INSTALL = `mkdir -p ${ADAPTER} ${BINARY}; touch ${ADAPTER}/index.js`;

/** A Node of the given version, and beside it an npm that logs its arguments and runs `npm`. */
function toolchain(version: string, npm = WHOLE_INSTALL) {
  const dir = scratch();
  const node = join(dir, 'node');
  const log = join(dir, 'npm.log');
  writeFileSync(node, `#!/bin/sh\necho ${version} ${node}\n`, { mode: 0o755 });
  writeFileSync(join(dir, 'npm'), `#!/bin/sh\necho "$@" >> ${log}\n${npm}\n`, { mode: 0o755 });
  const steps: unknown[] = [];
  const options = {
    env: { PATH: `${dir}:/usr/bin:/bin` },
    adaptersDir: join(dir, 'adapters'),
    assetsDir: ASSETS,
    registry: join(dir, 'processes'),
    onActivity: (doing?: string) => steps.push(doing),
  };
  return { node, log, steps, options, install: () => installPreset('codex', node, options) };
}

test.each(['claude', 'codex'] as const)('the lock file of %s pins its version and checks every package', (kind) => {
  const { packages } = JSON.parse(readFileSync(join(ASSETS, 'adapters', kind, 'package-lock.json'), 'utf8'));
  const { adapter, version, binaryPackage } = PRESETS[kind];
  expect(packages[`node_modules/${adapter}`].version).toBe(version);
  expect(packages).toHaveProperty([`node_modules/${binaryPackage}-darwin-arm64`]);
  expect(Object.keys(packages).filter((name) => !packages[name].integrity)).toEqual(['']);
});

test('two agents that start together install once, without scripts, and both show progress', async () => {
  const { install, log, steps } = toolchain('24.1.0');
  const [first, second] = await Promise.all([install(), install()]);
  expect(second).toBe(first);
  expect(existsSync(first)).toBe(true);
  expect(readFileSync(log, 'utf8')).toMatch(/^ci --ignore-scripts.*\n$/);
  expect(steps.slice(0, 2)).toEqual(Array(2).fill(expect.stringContaining('Installing Codex')));
});

test('what an interrupted install left behind is cleared away', async () => {
  const { install, options } = toolchain('24.1.0');
  const lock = `${presetDir('codex', options.adaptersDir)}.installing`;
  mkdirSync(join(lock, 'draft-1'), { recursive: true });
  utimesSync(lock, 0, 0);
  expect(existsSync(await install())).toBe(true);
  expect(readdirSync(options.adaptersDir)).toEqual([`codex-${PRESETS.codex.version}`]);
});

test.each([
  [`${WHOLE_INSTALL}; echo No space left >&2; exit 1`, /No space left/],
  [`${WHOLE_INSTALL}; rmdir ${BINARY}`, /did not arrive/],
])('an install that is not whole says why and leaves nothing (%#)', async (npm, why) => {
  const { install, options } = toolchain('24.1.0', npm);
  await expect(install()).rejects.toThrow(why);
  expect(readdirSync(options.adaptersDir)).toEqual([]);
});

test('a Node that is too old is refused with the way to fix it', async () => {
  const { options } = await agentHost({ program: { kind: 'codex' }, env: toolchain('22.9.0').options.env });
  await expect(openConversation(options)).rejects.toThrow(/Codex needs Node 22\.15.*is 22\.9\.0.*TURNBOT_AGENT_NODE/);
});

test('the check prefers TURNBOT_AGENT_NODE, wants a key, and says whether the adapter is installed', async () => {
  const { node, install, options } = toolchain('24.1.0');
  const old = toolchain('20.19.0').options.env;
  const check = (env: object) => checkPreset('codex', { env: { ...old, ...env }, adaptersDir: options.adaptersDir });
  const ready = { TURNBOT_AGENT_NODE: node, OPENAI_API_KEY: 'dummy' };
  expect(await check({ TURNBOT_AGENT_NODE: `${node}-gone` })).toMatchObject({
    problem: expect.stringMatching(/not run/),
  });
  expect(await check({ TURNBOT_AGENT_NODE: node })).toMatchObject({ fix: expect.stringContaining('OPENAI_API_KEY') });
  expect(await check(ready)).toEqual({ ok: true, detail: expect.stringContaining('on first use') });
  await install();
  expect(await check(ready)).toEqual({ ok: true, detail: expect.stringContaining('is installed') });
});
