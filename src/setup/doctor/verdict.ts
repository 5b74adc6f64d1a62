import type { Diagnosis } from '../../chat/port.ts';

/** A warning is something that works, but less well or less surely than it could. */
export type Verdict = Diagnosis & { isWarning?: boolean };

export function passed(check: string, detail: string): Verdict {
  return { check, ok: true, detail };
}

export function failed(check: string, problem: string, fix: string): Verdict {
  return { check, ok: false, problem, fix };
}

export function warned(check: string, problem: string, fix: string): Verdict {
  return { check, ok: false, problem, fix, isWarning: true };
}

export function verdictText(verdict: Verdict): string {
  if (verdict.ok) return `ok    ${verdict.check}: ${verdict.detail}`;
  return `${verdict.isWarning ? 'warn' : 'FAIL'}  ${verdict.check}: ${verdict.problem}\n      Fix: ${verdict.fix}`;
}
