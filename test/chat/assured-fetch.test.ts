import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { assuredFetch } from '../../src/chat/assured-fetch.ts';

const init = { method: 'POST', body: 'żółć', headers: { 'Content-Type': 'application/json' } };

async function echo() {
  const server = createServer(async (request, response) => {
    response.end(JSON.stringify({ ...request.headers, body: await text(request) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/` };
}

test('a request that was held back arrives as it was given', async () => {
  const { server, url } = await echo();
  const connected = once(server, 'connection');
  const response = await assuredFetch(url, init, async () => void (await connected));
  expect(await response.json()).toMatchObject({
    body: 'żółć',
    'content-length': '8',
    'content-type': 'application/json',
  });
});

test('the question does not come while there is no socket', async () => {
  const { server, url } = await echo();
  await once(server.close(), 'close');
  const assure = vi.fn(async () => undefined);
  await expect(assuredFetch(url, init, assure)).rejects.toThrow('fetch failed');
  expect(assure).not.toHaveBeenCalled();
});
