import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { finished } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { sendSignal } from './process-table.ts';
import { startGroup, watchGroup } from './watchdog.ts';

interface GroupOptions {
  cwd: string;
  env: Record<string, string>;
  /** How long the program may print nothing. */
  silenceMs: number;
}

interface Output {
  code: number | null;
  stdout: string;
  stderr: string;
}

const GRACE_MS = 1000;
/** A shared ssh connection that the program started keeps its standard error open for as long as it lasts. */
const STDERR_DRAIN_MS = 100;

/**
 * Runs a program that starts helpers of its own, as git starts ssh. They all end when it falls silent or this process
 * dies, and are asked first, so that git can remove its lock files. Undefined means that it fell silent.
 */
export async function runAsGroup(file: string, args: string[], options: GroupOptions): Promise<Output | undefined> {
  const { cwd, env, silenceMs } = options;
  const child = startGroup((marker) =>
    spawn(file, args, { cwd, env: { ...env, ...marker }, detached: true, stdio: ['ignore', 'pipe', 'pipe'] }),
  );
  const exited = once(child, 'exit');
  const { pid } = child;
  if (pid === undefined) return exited.then(() => undefined);

  const stopWatching = watchGroup(pid);
  const chunks = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  const kill = (): void => {
    sendSignal(-pid, 'SIGKILL');
    stopWatching();
  };
  let isSilent = false;
  const silence = setTimeout(() => {
    isSilent = true;
    sendSignal(-pid, 'SIGTERM');
    setTimeout(kill, GRACE_MS).unref();
    child.stdout.destroy();
  }, silenceMs);
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].on('data', (chunk: Buffer) => {
      chunks[stream].push(chunk);
      if (!isSilent) silence.refresh();
    });
  }

  await Promise.allSettled([exited, finished(child.stdout)]);
  clearTimeout(silence);
  if (!isSilent) stopWatching();
  if (!child.stderr.readableEnded)
    await Promise.race([Promise.allSettled([finished(child.stderr)]), sleep(STDERR_DRAIN_MS)]);
  child.stderr.destroy();
  if (isSilent) return undefined;
  const [stdout = '', stderr = ''] = [chunks.stdout, chunks.stderr].map((parts) => Buffer.concat(parts).toString());
  return { code: child.exitCode, stdout, stderr };
}
