import { finished } from 'node:stream/promises';
import pTimeout from 'p-timeout';
import { LONGEST_TIMER_MS } from '../rules/units.ts';
import { BoundedOutput } from './bounded-output.ts';
import { openRealStreams } from './real-streams.ts';
import { type Launch, startTree, type Tree } from './tree.ts';

export interface RunOptions extends Omit<Launch, 'streams'> {
  input?: string;
  /** From `prepareRealStreams`, for a program that may open `/dev/stdin` and the like. */
  streamsDir?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Called for each piece of output, on either stream. */
  onOutput?: () => void;
}

export interface RunResult {
  ending: 'exited' | 'timed-out' | 'aborted';
  /** Null if a signal ended it, and always for a run that was cut short. */
  code: number | null;
  stdout: string;
  stderr: string;
}

const DRAIN_MS = 500;

/** Resolves once nothing of the tree runs any more. Rejects only if the program could not be started. */
export async function runToEnd(options: RunOptions): Promise<RunResult> {
  const { input = '', timeoutMs = Number.POSITIVE_INFINITY, signal, onOutput, streamsDir, ...launch } = options;
  if (signal?.aborted) return { ending: 'aborted', code: null, stdout: '', stderr: '' };

  const streams = streamsDir === undefined ? undefined : openRealStreams(streamsDir, input);
  const tree = startTree({ ...launch, streams });
  const output = { stdout: new BoundedOutput(), stderr: new BoundedOutput() };
  for (const stream of ['stdout', 'stderr'] as const) {
    tree[stream].on('data', (chunk: Buffer) => {
      output[stream].add(chunk);
      onOutput?.();
    });
  }
  tree.stdin.end(input);

  const { ending, code } = await firstEnding(tree, timeoutMs, signal);
  await tree.end();
  await drain(tree);
  return { ending, code, stdout: output.stdout.text(), stderr: output.stderr.text() };
}

async function firstEnding(
  tree: Tree,
  timeoutMs: number,
  signal: AbortSignal | undefined,
): Promise<Pick<RunResult, 'ending' | 'code'>> {
  const milliseconds = timeoutMs > LONGEST_TIMER_MS ? Number.POSITIVE_INFINITY : timeoutMs;
  try {
    const exit = await pTimeout(tree.exited, { milliseconds, signal, message: false });
    return exit ? { ending: 'exited', code: exit.code } : { ending: 'timed-out', code: null };
  } catch (error) {
    if (signal?.aborted) return { ending: 'aborted', code: null };
    throw error;
  }
}

/** A process that left the tree without a trace may hold the pipes open for ever. */
async function drain({ stdin, stdout, stderr }: Tree): Promise<void> {
  const signal = AbortSignal.timeout(DRAIN_MS);
  await Promise.allSettled([finished(stdout, { signal }), finished(stderr, { signal })]);
  for (const stream of [stdin, stdout, stderr]) stream.destroy();
}
