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
