import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk/unstable';
import pTimeout from 'p-timeout';
import { startTree } from '../../process/tree.ts';
import { reasonOf } from '../../rules/reason.ts';
import type { Launch } from './launch.ts';

const KEPT_STDERR_CHARS = 600;
/** Claude's adapter logs each step of a session to standard error. */
const ROUTINE_LOG_LINE = /^\[session\/.*\n/gm;
const EXIT_PATIENCE_MS = 1000;

interface Listener {
  update(notification: acp.SessionNotification): void;
  permission(request: acp.RequestPermissionRequest, signal: AbortSignal): Promise<acp.RequestPermissionResponse>;
}

/** One running ACP program. Every pending request rejects when it dies. */
export interface Connection {
  agent: acp.ClientContext;
  isAlive(): boolean;
  listen(listener: Listener): void;
  /** Why the program is gone, with the last that it printed. */
  obituary(): Promise<string>;
  end(): Promise<void>;
}

/** Settles like `work`, or resolves `undefined` after `limitMs`. */
export function within<T>(limitMs: number, work: Promise<T>): Promise<T | undefined> {
  return pTimeout(work, { milliseconds: limitMs, message: false });
}

export function connect(launch: Launch, cwd: string, registry: string): Connection {
  const tree = startTree({ command: launch.command, env: launch.env, confinement: launch.confinement, cwd, registry });
  let stderr = '';
  tree.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).replace(ROUTINE_LOG_LINE, '').slice(-KEPT_STDERR_CHARS);
  });

  let listener: Listener | undefined;
  const link = acp
    .client({ name: 'turnbot' })
    .onNotification('session/update', ({ params }) => listener?.update(params))
    .onRequest(
      'session/request_permission',
      ({ params, signal }) => listener?.permission(params, signal) ?? { outcome: { outcome: 'cancelled' } },
    )
    .connect(acp.ndJsonStream(Writable.toWeb(tree.stdin), Readable.toWeb(tree.stdout)));

  const gone = tree.exited.then(
    () => 'The program stopped.',
    (error: unknown) => `The program could not start: ${reasonOf(error)}`,
  );
  // A child of the program can hold the pipes open after the program itself has died.
  void gone.then(() => within(EXIT_PATIENCE_MS, link.closed)).then(() => link.close());

  return {
    agent: link.agent,
    isAlive: () => !link.signal.aborted,
    listen(next) {
      listener = next;
    },
    async obituary() {
      // The SDK hangs up on a message that is over its limit, and the program then dies of a broken pipe.
      if (link.signal.reason instanceof acp.MessageTooLargeError)
        return 'The program sent a message that is too large.';
      const cause = (await within(EXIT_PATIENCE_MS, gone)) ?? 'The program stopped speaking the protocol.';
      return `${cause} ${stderr}`.trim();
    },
    async end() {
      link.close();
      await tree.end();
      await launch.afterEnd?.();
    },
  };
}
