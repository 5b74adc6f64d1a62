import type { Finding, Order, Seat } from './state.ts';

export type Refusal = { kind: 'refused' } & Reason;

type Reason =
  | { why: 'duplicate' }
  | { why: 'unknown-agent'; typed: string; agents: string[] }
  | { why: 'not-allowed'; who: 'owners' | 'agents' }
  | { why: 'not-coordinator'; agent: string; coordinator?: string }
  | { why: 'empty'; what: 'order' | 'mail' | 'summary' | 'question' }
  | { why: 'over-limit'; what: string; limit: number }
  | { why: 'not-your-turn'; agent: string; turn: Order | null }
  | { why: 'not-open'; order: number; exists: boolean }
  | { why: 'not-running'; order?: number }
  | { why: 'gates'; findings: Finding[] }
  /** `isInView` once the clone has been moved to the tip, with both versions in its files. */
  | { why: 'conflict'; findings: Finding[]; kept?: string; isParked: boolean; isInView?: boolean }
  /** The branch kept changing while the gates ran, and an owner decides. */
  | { why: 'overtaken' }
  | { why: 'awaits-gates'; order: number }
  /** The forge turned the push down. */
  | { why: 'forge'; reason: string }
  | {
      why: 'cannot-accept';
      order: number;
      path?: string;
      cause: 'conflict' | 'file' | 'markers' | 'secret' | 'elsewhere';
    }
  /** In an owner's words. `digests` are there if it could be a false hit. */
  | { why: 'secret'; what: string; digests?: string[] }
  /** Strangers could read an owner's words. */
  | { why: 'public'; isSure: boolean }
  | { why: 'no-earlier-leg' }
  | { why: 'seat-taken'; agent: string; seat: Seat }
  | { why: 'seat-lost'; agent: string; seat?: Seat }
  | { why: 'has-orders'; agent: string; orders: number[] }
  | { why: 'broken'; reason: string }
  | { why: 'outdated' }
  /** From outside the rules, already in words. */
  | { why: 'other'; message: string; isUsage?: boolean };

export function refuse(reason: Reason): Refusal {
  return { kind: 'refused', ...reason };
}

export function refuseWith(message: string): Refusal {
  return refuse({ why: 'other', message });
}
