import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { agentHost } from '../runners/acp/agent-host.ts';

const { TURNBOT_TEST_ADAPTERS, TURNBOT_AGENT_NODE, PATH, AWS_EC2_METADATA_DISABLED, METADATA_SERVER_DETECTION } =
  process.env;
if (!TURNBOT_TEST_ADAPTERS) throw new Error('Start these tests with: npm run test:agents');

const NO_QUOTA = 'You exceeded your current quota, please check your plan and billing details.';
const REFUSALS = {
  claude: [
    {
      status: 400,
      type: 'invalid_request_error',
      message: 'Your credit balance is too low to access the Anthropic API.',
    },
    { status: 402, type: 'billing_error', message: 'There is an issue with your payment.' },
  ],
  codex: [
    { status: 429, type: 'insufficient_quota', code: 'insufficient_quota', message: NO_QUOTA },
    { status: 200, code: 'insufficient_quota', message: NO_QUOTA },
    { status: 402, message: 'Top up your account.' },
  ],
};

test.each(['claude', 'codex'] as const)('%s without credit is unpaid, not limited', async (kind) => {
  let refusal = REFUSALS[kind][0];
  const server = createServer((request, response) => {
    const { status, ...error } = refusal;
    request.resume();
    if (status === 200) {
      const event = JSON.stringify({ type: 'response.failed', response: { error } });
      response
        .writeHead(200, { 'content-type': 'text/event-stream' })
        .end(`event: response.failed\ndata: ${event}\n\n`);
    } else {
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ type: 'error', error }));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = {
    ...{ TURNBOT_AGENT_NODE, PATH, AWS_EC2_METADATA_DISABLED, METADATA_SERVER_DETECTION },
    ...{ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'dummy-anthropic-key' },
    ...{ OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: 'dummy-openai-key' },
  };
  const host = await agentHost({ program: { kind }, adaptersDir: TURNBOT_TEST_ADAPTERS, env });
  const conversation = await host.open();
  for (refusal of REFUSALS[kind]) {
    const end = await conversation.prompt('Write.');
    expect(end, refusal.message).toMatchObject({ kind: 'signed-out', isUnpaid: true });
  }
});
