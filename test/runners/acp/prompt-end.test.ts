import type { SessionUpdate } from '@agentclientprotocol/sdk/unstable';
import { expect, test } from 'vitest';
import { endOfError } from '../../../src/runners/acp/prompt-end.ts';
import { PromptProgress } from '../../../src/runners/acp/prompt-progress.ts';

const NOW = new Date(2027, 0, 2, 15, 0, 30).getTime();
const at = (day: number, hour: number, minute: number) => new Date(2027, 0, day, hour, minute).getTime();

test.each([
  ['Usage limit hit. Try again at 5:10 PM.', at(2, 17, 11)],
  ['Usage limit hit. Try again at 3:00 PM.', at(2, 15, 1)],
  ['Usage limit hit. Try again at 2:00 AM.', at(3, 2, 1)],
  ['Usage limit hit. Try again at Jan 5th, 2027 9:30 AM.', at(5, 9, 31)],
  ['Rate limit reached. Please try again in 1m30.5s. Visit the docs for 5 more hints.', NOW + 90_500],
  ['Usage limit hit. Try again later.', undefined],
  [
    'API Error: Repeated 529 Overloaded errors. Try again in a moment. If it persists, check (127.0.0.1:8080).',
    undefined,
  ],
  ['Selected model is at capacity. Please try a different model.', undefined],
  ['exceeded retry limit, last status: 429 Too Many Requests', undefined],
])('“%s” is a limit, with the reset time that it gives', (text, resetsAt) => {
  expect(endOfError(text, NOW)).toEqual({ kind: 'limited', resetsAt });
});

test('a reset time in the error’s data wins over its text', () => {
  const data = { errorKind: 'rate_limit', rateLimit: { resetsAt: 1_900_000_000 } };
  const error = { code: -32603, message: 'Try again in 5s', data };
  expect(endOfError(error, NOW)).toEqual({ kind: 'limited', resetsAt: 1_900_000_000_000 });
});

const OVER_QUOTA = 'You exceeded your current quota, please check your plan and billing details.';

test.each([
  { code: -32603, message: 'No', data: { errorKind: 'billing_error' } },
  { code: -32603, message: 'Credit balance is too low' },
  { code: -32003, message: 'Quota exceeded. Check your plan and billing details.' },
  { code: 402, message: 'Top up' },
  { code: 429, message: 'Your prepayment credits are depleted.' },
  'unexpected status 402 Payment Required',
  `429 ${OVER_QUOTA}`,
])('%j means that the account is unpaid', (error) => {
  expect(endOfError(error, NOW)).toMatchObject({ kind: 'signed-out', isUnpaid: true });
});

test.each([
  { code: 429, message: OVER_QUOTA },
  {
    code: 500,
    message: `${OVER_QUOTA} See https://ai.google.dev/gemini-api/docs/rate-limits. Quota exceeded for metric`,
  },
  { code: -32003, message: 'You have hit your usage limit. Purchase more credits or try again at 5:10 PM.' },
  { code: -32603, message: 'No', data: { errorKind: 'billing_error', resetsAt: 1_900_000_000 } },
])('%j passes by itself', (error) => {
  expect(endOfError(error, NOW).kind).toBe('limited');
});

test('a model that is overloaded is waited for like a limit', () => {
  expect(endOfError({ code: -32004, message: 'Busy' })).toEqual({ kind: 'limited' });
});

function chunk(text: string, more: object = {}): SessionUpdate {
  return { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text }, ...more };
}

test('what Codex says leaves out its warnings, and its failure is never a normal end', () => {
  const progress = new PromptProgress('codex');
  progress.take(chunk('The limit is 429 words.', { messageId: 'a' }));
  progress.take(chunk('Warning: something broke'));
  expect(progress.endOf({ stopReason: 'end_turn' })).toEqual({ kind: 'ended', said: 'The limit is 429 words.' });
  progress.take({ sessionUpdate: 'session_info_update', _meta: { codex: { threadStatus: { type: 'systemError' } } } });
  expect(progress.endOf({ stopReason: 'end_turn' })).toEqual({ kind: 'failed', reason: 'Warning: something broke' });
});

test('words before a last tool call are the closing message, and a denial is no cancellation', () => {
  const progress = new PromptProgress('claude');
  progress.take(chunk('Handing in.'));
  progress.take({ sessionUpdate: 'tool_call', toolCallId: '1', title: 'done' });
  progress.take(chunk('A server is down.', { _meta: { claudeCode: { kind: 'mcpServerStatus' } } }));
  expect(progress.endOf({ stopReason: 'cancelled' })).toEqual({ kind: 'cancelled' });
  progress.wasDenied = true;
  expect(progress.endOf({ stopReason: 'cancelled' })).toEqual({ kind: 'ended', said: 'Handing in.' });
});
