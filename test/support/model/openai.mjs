// The Responses API, as far as Codex uses it. Its default model calls every tool from JavaScript.
import { randomUUID } from 'node:crypto';

const inTwoHours = () => Math.round(Date.now() / 1000) + 7200;

const FAILURES = {
  login: () => ({ status: 401, error: { code: 'invalid_api_key', message: 'Incorrect API key provided.' } }),
  rate: () => ({ status: 429, error: { type: 'requests', message: 'Slow down.' } }),
  usage: () => ({ status: 429, error: { type: 'usage_limit_reached', message: 'Limit', resets_at: inTwoHours() } }),
  overflow: () => ({ status: 200, error: { code: 'context_length_exceeded', message: 'Your input is too large.' } }),
  busy: () => ({ status: 503, error: { code: 'server_is_overloaded', message: 'Overloaded' } }),
  server: () => ({ status: 500, error: { type: 'server_error', message: 'Something broke.' } }),
};

function toolUse(step) {
  if (step.write) {
    const lines = step.write.text.replace(/\n$/, '').split('\n');
    const added = lines.map((line) => `+${line}`).join('\n');
    return ['apply_patch', `*** Begin Patch\n*** Add File: ${step.write.path}\n${added}\n*** End Patch`];
  }
  if (step.read) return ['exec_command', { cmd: `cat '${step.read}'` }];
  if (step.shell) {
    const escalation = { sandbox_permissions: 'require_escalated', justification: 'The script says so.' };
    return ['exec_command', { cmd: step.shell, ...(step.unsandboxed && escalation) }];
  }
  if (step.call) return [`mcp__${step.server ?? 'team'}__${step.call}`, step.args ?? {}];
  if (step.tool) return [step.tool, step.args ?? {}];
  throw new Error(`Not a step: ${JSON.stringify(step)}`);
}

/** A command that outlasts its first ten seconds goes on, and the model is to ask for the rest of its output. */
function untilExit(call) {
  return `// @exec: {"yield_time_ms": 3600000}
let last = ${call};
let output = last.output;
while (last.session_id) {
  last = await tools.write_stdin({ session_id: last.session_id, yield_time_ms: 300000 });
  output += last.output;
}
text({ ...last, output });`;
}

function itemEvents(step) {
  const id = randomUUID();
  if ('say' in step) {
    const item = { type: 'message', id: `msg_${id}`, role: 'assistant', content: [] };
    return [
      { type: 'response.output_item.added', item },
      { type: 'response.output_text.delta', item_id: item.id, delta: step.say },
      { type: 'response.output_item.done', item: { ...item, content: [{ type: 'output_text', text: step.say }] } },
    ];
  }
  const [name, args] = toolUse(step);
  const call = `await tools.${name}(${JSON.stringify(args)})`;
  const input = step.shell ? untilExit(call) : `text(${call})`;
  return [{ type: 'response.output_item.done', item: { type: 'custom_tool_call', call_id: id, name: 'exec', input } }];
}

export const openai = {
  isSideCall: (body) => Boolean(body.text?.format),
  failure: (kind) => FAILURES[kind](),
  results: (body) =>
    body.input
      .filter((item) => item.type === 'custom_tool_call_output')
      .map(({ output }) => (typeof output === 'string' ? output : output.map((part) => part.text).join('\n'))),
  events(steps) {
    const id = `resp_${randomUUID()}`;
    const { contextTokens = 100 } = steps[0];
    const usage = { input_tokens: contextTokens, output_tokens: 10, total_tokens: contextTokens + 10 };
    return [
      { type: 'response.created', response: { id } },
      ...steps.flatMap(itemEvents),
      { type: 'response.completed', response: { id, usage } },
    ];
  },
};
