// What to record instead when the forge refuses a text. Most writes are then over, and their writer is told.
// These ones must go through all the same, or their order would start again and again.

import type { Request } from './request.ts';
import type { Finding } from './state.ts';

const LEFT_OUT = '(The repository refused to store this text, so it is left out.)';

function withoutAgentsText(request: Request): Request {
  const { action } = request;
  switch (action.kind) {
    case 'fail-gates':
    case 'overtaken':
      return { ...request, action: { ...action, summary: LEFT_OUT } };
    case 'say':
      return { ...request, action: { ...action, text: LEFT_OUT } };
    case 'run-ended': {
      const ending = 'reason' in action.ending ? { ...action.ending, reason: LEFT_OUT } : action.ending;
      return { ...request, action: { ...action, ending, said: action.said && LEFT_OUT } };
    }
    default:
      return request;
  }
}

function withoutAnyText(given: Request): Request {
  const request = withoutAgentsText(given);
  const { action } = request;
  const bare = (findings: Finding[]): Finding[] =>
    findings.slice(0, 1).map(({ gate }) => ({ gate, message: LEFT_OUT, subject: gate }));
  return {
    ...request,
    action: 'findings' in action ? { ...action, findings: bare(action.findings) } : action,
    findings: request.findings && bare(request.findings),
  };
}

const REWORDINGS = [withoutAgentsText, withoutAnyText];
export const MAX_REWORDINGS = REWORDINGS.length;

/** The request as it is to be tried after this many refusals. */
export function reworded(request: Request, refusals: number): Request {
  return REWORDINGS[refusals - 1]?.(request) ?? request;
}

export function mustBeRecorded({ by, action }: Request): boolean {
  return by.kind === 'bot' || ['fail-gates', 'conflict', 'overtaken', 'run-ended', 'say'].includes(action.kind);
}
