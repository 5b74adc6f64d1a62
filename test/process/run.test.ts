import { expect, test } from 'vitest';
import { runToEnd } from '../../src/process/run.ts';
import { isRunning, shell } from './fixtures.ts';

test('a run gives its exit code and both streams', async () => {
  const result = await runToEnd({ ...shell('cat; echo oops >&2; exit 3'), input: 'one\r\nżółć\r\n \n' });
  expect(result).toEqual({
    ending: 'exited',
    code: 3,
    stdout: 'one\r\nżółć\r\n \n',
    stderr: 'oops\n',
  });
});

test('a flood of output keeps its beginning and its end, in whole characters', async () => {
  const { stdout } = await runToEnd(shell('echo first; yes €€€ | head -n 500000; echo last'));
  expect(Buffer.byteLength(stdout)).toBeLessThanOrEqual(64 * 1024);
  expect(stdout).toMatch(/^first\n[€\n]+\[… 49\d{5} bytes cut …\][€\n]+last\n$/);
});

test('a program may ignore a long input', async () => {
  expect(await runToEnd({ ...shell('exit 0'), input: 'x'.repeat(5_000_000) })).toMatchObject({ code: 0 });
});

test('a background process that holds the pipes is ended with the main one', async () => {
  const { code, stdout } = await runToEnd(shell('sleep 600 & echo $!'));
  expect(code).toBe(0);
  expect(isRunning(Number(stdout))).toBe(false);
});

test('a run that takes too long has no exit code, even if it exits 0 when asked to end', async () => {
  const result = await runToEnd({ ...shell('trap "exit 0" TERM; sleep 600 & wait'), timeoutMs: 50 });
  expect(result).toMatchObject({ ending: 'timed-out', code: null });
});

test('a time limit of a year does not end the run at once', async () => {
  const result = await runToEnd({ ...shell('sleep 0.05'), timeoutMs: 365 * 86_400_000 });
  expect(result.ending).toBe('exited');
});

test('an aborted run ends and keeps what it printed', async () => {
  const abort = new AbortController();
  const result = await runToEnd({
    ...shell('echo $$; sleep 600'),
    signal: abort.signal,
    onOutput: () => abort.abort(),
  });
  expect(result).toMatchObject({ ending: 'aborted', stdout: expect.stringMatching(/^\d+\n$/) });
  expect(isRunning(Number(result.stdout))).toBe(false);
});

test('a run that was aborted beforehand never starts', async () => {
  const result = await runToEnd({ ...shell('echo started'), signal: AbortSignal.abort() });
  expect(result).toMatchObject({ ending: 'aborted', stdout: '' });
});

test('a missing program rejects', async () => {
  await expect(runToEnd({ ...shell(''), command: ['no-such-gate'] })).rejects.toThrow('Cannot start no-such-gate');
});
