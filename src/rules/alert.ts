import type { LimitPart, Mail, Order, Standing } from './state.ts';

/** A problem of the bot's host. The rules cannot see these, only be told. */
export type Outage =
  | { cause: 'remote'; reason: string }
  | { cause: 'record'; reason: string }
  /** An agent's finished work cannot be recorded, although other writes can. */
  | { cause: 'stuck'; reason: string }
  | { cause: 'redis' }
  | { cause: 'checks' }
  | { cause: 'key' }
  /** Without `isSure`, the bot cannot tell who can read the repository. */
  | { cause: 'public'; isSure: boolean };

export type Problem =
  | Outage
  | { cause: 'budget'; agent: string; orders: Order[]; mail: Mail[] }
  | { cause: 'pick-up'; agent: string; order?: Order; hasSeat: boolean; forMs: number }
  | { cause: 'silence'; agent: string; order: Order; forMs: number }
  | { cause: 'stray'; agent: string }
  | { cause: 'trouble'; agent: string; order: Order }
  | { cause: 'failing'; agent: string; reason: string }
  | { cause: 'no-runner'; agent: string; runner: string }
  | { cause: 'question'; agent: string; question: Mail }
  | { cause: 'usage-limit'; agent: string }
  | { cause: 'cap'; agent?: string }
  /** A conversation without the turn was interrupted at its limit. */
  | { cause: 'run-limit'; agent: string; part: LimitPart }
  /** A script runs on past its time. */
  | { cause: 'overdue'; agent: string; order?: Order }
  | { cause: 'signed-out'; runners: Standing['signedOut'] }
  | { cause: 'broken'; broken: NonNullable<Standing['broken']> }
  | { cause: 'proposal'; proposal: NonNullable<Standing['proposal']> };

/** One problem keeps one key for as long as it stands. */
export type Alert = Problem & { key: string };

export type AlertOf<Cause extends Alert['cause']> = Extract<Alert, { cause: Cause }>;

export function agentOfAlert(alert: Alert): string | undefined {
  return 'agent' in alert ? alert.agent : undefined;
}

export function orderOfAlert(alert: Alert): number | undefined {
  if (alert.cause === 'question') return alert.question.order;
  return 'order' in alert ? alert.order?.id : undefined;
}

/** A stuck write is often what is left of an outage of the remote, so the two share an alert. */
export function alertOfOutage(outage: Outage): Alert {
  return { key: outage.cause === 'stuck' ? 'remote' : outage.cause, ...outage };
}

/** With such an outage, the agents may be as cut off as the bot is. */
export function hidesStalls({ cause }: Outage): boolean {
  return cause !== 'public';
}
