// A loopback server that stands in for the model of both Claude Code and Codex, and follows a script.
//
//   const model = await startModelServer();
//   model.script('author', [{ write: { path, text } }, { call: 'done', args: { summary: 'Written' } }, { say: 'Done.' }]);
//
// A script belongs to the conversations whose requests hold its marker, such as a phrase of the agent's instruction.
// Each request takes one step. A step may also be a function of the request, even an async one, that gives the step.
// A list of steps is one answer, such as words followed by a tool call.
//
//   { say: text }                 { write: { path, text } }      { read: path }     (paths are absolute)
//   { shell: command }            { shell: command, unsandboxed: true }              { call: tool, args }
//   { call: tool, server, args }  { tool: name, args }           (one of the program's own tools)
//   { fail: 'login' | 'rate' | 'usage' | 'overflow' | 'busy' | 'server' }
//
// With `contextTokens`, a step reports a context of that size, which can make the program compact it.
// A failure also answers every retry and later request, until `script` is called again for that marker.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { anthropic } from './anthropic.mjs';
import { bedrock } from './bedrock.mjs';
import { openai } from './openai.mjs';

const DIALECTS = { '/v1/messages': anthropic, '/v1/responses': openai };

function dialectOf(path) {
  if (path.endsWith('/invoke-with-response-stream')) return bedrock;
  // Vertex speaks the Messages API under another path.
  return path.endsWith(':streamRawPredict') ? anthropic : DIALECTS[path];
}

function respond(response, dialect, step, body) {
  if (step.fail) {
    const { status, headers, error } = dialect.failure(step.fail);
    if (status !== 200) {
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      return response.end(JSON.stringify({ type: 'error', error }));
    }
    return stream(response, [{ type: 'response.failed', response: { error } }]);
  }
  return (dialect.stream ?? stream)(response, dialect.events([step].flat(), body));
}

function stream(response, events) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

export async function startModelServer() {
  const scripts = new Map();
  /** Every request but the agents' side calls: `text` is all of it, `results` what its tools have answered so far. */
  const requests = [];
  const sideCalls = [];

  async function nextStep(request) {
    const [, steps = []] = [...scripts].find(([marker]) => request.text.includes(marker)) ?? [];
    const next = steps.shift() ?? { say: 'The script has ended.' };
    const step = typeof next === 'function' ? await next(request) : next;
    if (step.fail) steps.unshift(step);
    return step;
  }

  const server = createServer(async (incoming, response) => {
    const dialect = dialectOf(new URL(incoming.url, 'http://localhost').pathname);
    const body = await json(incoming).catch(() => undefined);
    if (!dialect || !body) return response.writeHead(404).end();
    if (dialect.isSideCall(body)) {
      sideCalls.push(body);
      return respond(response, dialect, { say: '{"title":"A title"}' }, body);
    }
    const { url, headers } = incoming;
    const request = {
      url,
      headers,
      body,
      model: body.model,
      text: JSON.stringify(body),
      results: dialect.results(body),
    };
    requests.push(request);
    return respond(response, dialect, await nextStep(request), body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;

  return {
    requests,
    sideCalls,
    /** Points both agents here, with dummy keys. */
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy-anthropic-key',
      OPENAI_BASE_URL: `${url}/v1`,
      OPENAI_API_KEY: 'dummy-openai-key',
    },
    /** Replaces the marker's steps. The empty marker fits every conversation. */
    script: (marker, steps) => void scripts.set(marker, [...steps]),
    close() {
      server.closeAllConnections();
      return once(server.close(), 'close');
    },
  };
}
