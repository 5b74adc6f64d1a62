// A loopback server that stands in for Gemini CLI's model, and answers each request with the next step of a script.
//
//   { say: text }     { tool: name, args }     { status, message }     or a function of the request that gives one
//
// `tokens` on a step is the size that it reports of its request. A failure also answers every retry.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

function answerOf({ say, tool, args = {}, tokens = 100 }) {
  const parts = [tool ? { functionCall: { name: tool, args } } : { text: say }];
  return {
    candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: tokens, candidatesTokenCount: 10, totalTokenCount: tokens + 10 },
  };
}

export async function startGeminiServer() {
  let steps = [];
  /** Every request but its side calls, such as those that compact the history. */
  const requests = [];

  const server = createServer(async (incoming, response) => {
    const [, model, method] = /models\/([^:]+):(\w+)/.exec(incoming.url) ?? [];
    const body = await json(incoming).catch(() => undefined);
    const send = (status, value) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    if (!body) return send(404, {});
    if (method === 'countTokens') return send(200, { totalTokens: 100 });
    if (method !== 'streamGenerateContent') return send(200, answerOf({ say: '{"summary":"A summary."}' }));

    const request = {
      model,
      body,
      system: JSON.stringify(body.systemInstruction),
      history: JSON.stringify(body.contents),
    };
    requests.push(request);
    const next = steps.shift() ?? { say: 'The script has ended.' };
    const step = typeof next === 'function' ? next(request) : next;
    if (step.status) {
      steps.unshift(step);
      return send(step.status, { error: { code: step.status, message: step.message, details: step.details } });
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    return response.end(`data: ${JSON.stringify(answerOf(step))}\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    requests,
    env: { GOOGLE_GEMINI_BASE_URL: `http://127.0.0.1:${server.address().port}`, GEMINI_API_KEY: 'dummy-gemini-key' },
    script(...next) {
      steps = next;
    },
    close() {
      server.closeAllConnections();
      return once(server.close(), 'close');
    },
  };
}
