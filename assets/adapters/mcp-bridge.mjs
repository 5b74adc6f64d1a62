// Carries MCP between stdio and the team's HTTP server, for an ACP program that speaks only stdio.
import { linesOf } from './lines.mjs';

const [url] = process.argv.slice(2);
const headers = {
  authorization: `Bearer ${process.env.TEAM_TOKEN}`,
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
};

function messagesIn(body, type) {
  if (!type?.startsWith('text/event-stream')) return body ? [JSON.parse(body)] : [];
  return [...body.matchAll(/^data: ?(\S[^\n]*)/gm)].map(([, data]) => JSON.parse(data));
}

async function forward(line) {
  const response = await fetch(url, { method: 'POST', headers, body: line });
  if (!response.ok) throw new Error(`The team's server answered ${response.status}`);
  const session = response.headers.get('mcp-session-id');
  if (session) headers['mcp-session-id'] = session;
  return messagesIn(await response.text(), response.headers.get('content-type'));
}

async function relay(line) {
  const { id } = JSON.parse(line);
  const failure = ({ message }) => (id === undefined ? [] : [{ jsonrpc: '2.0', id, error: { code: -32603, message } }]);
  for (const message of await forward(line).catch(failure)) process.stdout.write(`${JSON.stringify(message)}\n`);
}

for await (const line of linesOf(process.stdin)) void relay(line);
