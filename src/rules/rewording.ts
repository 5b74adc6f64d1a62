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
      return { ...request, action: { ...action, summary: LEFT_OUT, result: undefined } };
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

function withFindings(given: Request, reword: (finding: Finding) => Finding): Request {
  const request = withoutAgentsText(given);
  const { action } = request;
  const first = (findings: Finding[]): Finding[] => findings.slice(0, 1).map(reword);
  return {
    ...request,
    action: 'findings' in action ? { ...action, findings: first(action.findings) } : action,
    findings: request.findings && first(request.findings),
  };
}

/** A forge's reason may quote what it refused, which is seldom an everyday word. */
function withPlainWords(request: Request): Request {
  const isPlain = (word: string): boolean => /^[“(]?(?:\p{Ll}{1,15}|The|Its|\d{1,3})[.,:;)”]*$/u.test(word);
  return withFindings(request, ({ gate, message }) => ({
    gate,
    message: message.replace(/\S+/g, (word) => (isPlain(word) ? word : '…')),
    subject: gate,
  }));
}

function withoutAnyText(request: Request): Request {
  return withFindings(request, ({ gate }) => ({ gate, message: LEFT_OUT, subject: gate }));
}

const REWORDINGS = [withoutAgentsText, withPlainWords, withoutAnyText];
export const MAX_REWORDINGS = REWORDINGS.length;

/** The request as it is to be tried after this many refusals. */
export function reworded(request: Request, refusals: number): Request {
  return REWORDINGS[refusals - 1]?.(request) ?? request;
}

export function mustBeRecorded({ by, action }: Request): boolean {
  return by.kind === 'bot' || ['fail-gates', 'conflict', 'overtaken', 'run-ended', 'say'].includes(action.kind);
}
