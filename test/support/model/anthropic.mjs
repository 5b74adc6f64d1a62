// The Messages API, as far as Claude Code uses it.
import { randomUUID } from 'node:crypto';

const FAILURES = {
  login: { status: 401, error: { type: 'authentication_error', message: 'invalid x-api-key' } },
  rate: { status: 429, error: { type: 'rate_limit_error', message: 'Slow down.' } },
  usage: {
    status: 429,
    headers: { 'retry-after': '7200' },
    error: { type: 'rate_limit_error', message: 'You have reached your usage limit.' },
  },
  overflow: {
    status: 400,
    error: { type: 'invalid_request_error', message: 'prompt is too long: 1200000 tokens > 1000000 maximum' },
  },
  busy: { status: 529, error: { type: 'overloaded_error', message: 'Overloaded' } },
  server: { status: 500, error: { type: 'api_error', message: 'Something broke.' } },
};

function toolUse(step) {
  if (step.write) return ['Write', { file_path: step.write.path, content: step.write.text }];
  if (step.read) return ['Read', { file_path: step.read }];
  if (step.shell) return ['Bash', { command: step.shell, dangerouslyDisableSandbox: step.unsandboxed }];
  if (step.delegate) return ['Agent', { subagent_type: 'general-purpose', description: 'Help', prompt: step.delegate }];
  if (step.call) return [`mcp__${step.server ?? 'team'}__${step.call}`, step.args ?? {}];
  if (step.tool) return [step.tool, step.args ?? {}];
  throw new Error(`Not a step: ${JSON.stringify(step)}`);
}

function block(step) {
  if ('say' in step) return [{ type: 'text', text: '' }, { type: 'text_delta', text: step.say }, 'end_turn'];
  const [name, input] = toolUse(step);
  const start = { type: 'tool_use', id: `toolu_${randomUUID()}`, name, input: {} };
  return [start, { type: 'input_json_delta', partial_json: JSON.stringify(input) }, 'tool_use'];
}

export const anthropic = {
  isSideCall: (body) => !body.tools?.length,
  failure: (kind) => FAILURES[kind],
  results: (body) =>
    body.messages
      .flatMap((message) => message.content)
      .filter((part) => part.type === 'tool_result')
      .map(({ content }) => (typeof content === 'string' ? content : content.map((part) => part.text).join('\n'))),
  events(steps, { model }) {
    const blocks = steps.map(block);
    const [, , stopReason] = blocks.at(-1);
    const usage = { input_tokens: steps[0].contextTokens ?? 100, output_tokens: 0 };
    const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, content: [], usage };
    return [
      { type: 'message_start', message },
      ...blocks.flatMap(([start, delta], index) => [
        { type: 'content_block_start', index, content_block: start },
        { type: 'content_block_delta', index, delta },
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason: stopReason }, usage: { output_tokens: 10 } },
      { type: 'message_stop' },
    ];
  },
};
