import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { endOrphans, startTree } from '../../src/process/tree.ts';
import { scratch } from '../support/scratch.ts';
import { env, firstLine, isRunning, shell, startProgram } from './fixtures.ts';

/** Prints the pids of itself, a plain child, a child in its own session without the marker, and a re-parented one. */
const FAMILY = `
  const { spawn, execFileSync } = require('node:child_process');
  const plain = spawn('sleep', ['60'], { stdio: 'ignore' });
  const unmarked = spawn('/bin/sleep', ['60'], { stdio: 'ignore', detached: true, env: {} });
  const daemon = execFileSync('sh', ['-c', 'sleep 60 >/dev/null 2>&1 & echo $!'], { detached: true });
  console.log(process.pid, plain.pid, unmarked.pid, String(daemon).trim());
`;
const family = { command: [process.execPath, '-e', FAMILY], cwd: '/', env };
const pidsIn = (line: string) => line.split(' ').map(Number);

/** A process that has started the family, and ends it at its first input. As `darwin`, it finds processes with `ps`. */
async function startBot(registry: string, platform = process.platform) {
  const bot = startProgram(`
    Object.defineProperty(process, 'platform', { value: '${platform}' });
    import('./src/process/tree.ts').then(({ startTree }) => {
      const tree = startTree(${JSON.stringify({ ...family, registry })});
      tree.stdout.pipe(process.stdout);
      process.stdin.once('data', () => tree.end().then(() => process.exit(0)));
    });
  `);
  const pids = pidsIn(await firstLine(bot.stdout));
  expect(pids.filter(isRunning)).toHaveLength(4);
  // In the middle of an exec, `ps` shows no environment.
  await expect.poll(() => String(execFileSync('ps', ['-o', 'command=', '-p', `${pids[3]}`]))).toBe('sleep 60\n');
  return { bot, pids };
}

test.each([
  ['unconfined', undefined],
  ['confined', { hidden: [] }],
])('ending a tree ends children that left its group or lost their parent (%s)', async (_name, confinement) => {
  const registry = scratch();
  const tree = startTree({ ...family, registry, confinement });
  const pids = pidsIn(await firstLine(tree.stdout));
  expect(pids.filter(isRunning)).toHaveLength(4);
  expect(readdirSync(registry)).toHaveLength(1);

  await tree.end();

  expect(pids.filter(isRunning)).toEqual([]);
  expect(readdirSync(registry)).toEqual([]);
});

test('a process is asked to end first, and killed if it stays', async () => {
  const dir = scratch();
  // A shell holds a trap back until its foreground child ends, but runs it at once during `wait`.
  const tree = startTree(shell('trap "echo asked > note" TERM; echo ready; while :; do sleep 1 & wait; done', dir));
  await firstLine(tree.stdout);
  await tree.end();
  expect(await tree.exited).toEqual({ code: null, signal: 'SIGKILL' });
  expect(readFileSync(join(dir, 'note'), 'utf8')).toBe('asked\n');
});

test('ending one tree leaves another alone', async () => {
  const [ended, kept] = [startTree(shell('sleep 60')), startTree(shell('echo $$; sleep 60'))];
  onTestFinished(kept.end);
  const pid = Number(await firstLine(kept.stdout));
  await ended.end();
  expect(isRunning(pid)).toBe(true);
});

test('a program that cannot start says why, in a sandbox too', async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'plain.sh'), 'true');
  const start = (name: string, folder = cwd) =>
    startTree({ command: [name], cwd: folder, env, confinement: { hidden: [] } }).exited;
  await expect(start('no-such-agent')).rejects.toThrow('Cannot start no-such-agent: it is not installed');
  await expect(start('./plain.sh')).rejects.toThrow('it is not executable');
  await expect(start('sh', join(cwd, 'gone'))).rejects.toThrow('gone does not exist');
});

test('with only `ps` to go by, as on macOS, a tree is noted with its start time and ended whole', async () => {
  const registry = scratch();
  const { bot, pids } = await startBot(registry, 'darwin');
  const [, leader, birth] = readFileSync(join(registry, readdirSync(registry)[0]), 'utf8').split('\n');
  expect(Number(leader)).toBe(pids[0]);
  expect(birth).toMatch(/^\w{3} \w{3} +\d+ \d\d:\d\d:\d\d \d{4}$/);

  bot.stdin.write('end');
  await once(bot, 'exit');
  expect(pids.filter(isRunning)).toEqual([]);
});

test.each([process.platform, 'darwin'] as const)('no tree outlives a process that is killed (%s)', async (platform) => {
  const { bot, pids } = await startBot(scratch(), platform);
  bot.kill('SIGKILL');
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
});

test('orphans are ended once their starter and its watchdog are dead, and not before', async () => {
  const registry = scratch();
  const { bot, pids } = await startBot(registry);
  await endOrphans(registry);
  expect(pids.filter(isRunning)).toHaveLength(4);

  const watchdog = Number(execFileSync('pgrep', ['-P', String(bot.pid), '-f', 'turnbot-watchdog']));
  bot.kill('SIGSTOP');
  process.kill(watchdog, 'SIGKILL');
  bot.kill('SIGKILL');
  await once(bot, 'exit');
  expect(pids.filter(isRunning)).toHaveLength(4);

  await endOrphans(registry);
  expect(pids.filter(isRunning)).toEqual([]);
  expect(readdirSync(registry)).toEqual([]);
});

test('a process that merely has the pid of an orphan is left alone', async () => {
  const registry = scratch();
  const bystander = spawn('sleep', ['60'], { detached: true });
  onTestFinished(() => void bystander.kill());
  const note = `TURNBOT_TREE_0123456789abcdef_1.${process.pid}`;
  writeFileSync(join(registry, note), `long ago\n${bystander.pid}\nlong ago`);

  await endOrphans(registry);

  expect(isRunning(Number(bystander.pid))).toBe(true);
  expect(readdirSync(registry)).toEqual([]);
});
