import { retryDelayMs } from '../rules/back-off.ts';
import { MINUTE_MS } from '../rules/units.ts';
import { ChatError, type ChatFault } from './port.ts';

export const FEW_ATTEMPTS = 5;

/** An error of unknown kind may pass, but must not hold up its channel for ever. */
export function faultOf(error: unknown, failures: number): ChatFault {
  if (error instanceof ChatError) return error.fault;
  return { kind: failures < FEW_ATTEMPTS ? 'uncertain' : 'refused' };
}

export function isPassing({ kind }: ChatFault): boolean {
  return kind === 'rate-limited' || kind === 'uncertain';
}

export function delayMs(fault: ChatFault, failures: number): number {
  if (fault.kind === 'rate-limited' && fault.retryAfterMs > 0) return fault.retryAfterMs;
  return retryDelayMs(failures, MINUTE_MS);
}

/** The waits between attempts. They all end when the outbox closes. */
export class Pauses {
  isClosed = false;
  readonly #wakers = new Set<() => void>();

  /** `lend` is given the means to end this one early. */
  wait(ms: number, lend?: (wake: () => void) => void): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#wakers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, this.isClosed ? 0 : ms);
      this.#wakers.add(wake);
      lend?.(wake);
    });
  }

  close(): void {
    this.isClosed = true;
    for (const wake of this.#wakers) wake();
  }
}
