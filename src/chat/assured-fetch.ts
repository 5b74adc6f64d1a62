import type { UnderlyingSource } from 'node:stream/web';
import type { Assure } from './port.ts';

/**
 * A `fetch` for the request that makes a post. An SDK's queue and a new connection both take time, in which the lead
 * can be lost. So the body is held back until the open socket asks for it, and is sent only if `assure` then resolves.
 */
export async function assuredFetch(url: string | URL, init: RequestInit, assure: Assure): Promise<Response> {
  const encoded = new Response(init.body, { headers: init.headers });
  const bytes = new Uint8Array(await encoded.arrayBuffer());
  encoded.headers.set('content-length', String(bytes.length));
  const source: UnderlyingSource<Uint8Array> = {
    async pull(controller) {
      await assure();
      controller.enqueue(bytes);
      controller.close();
    },
  };
  const body = new ReadableStream(source, { highWaterMark: 0 });
  // With any other `redirect` or `window`, fetch reads the body at once, to have a copy for a second request.
  return fetch(url, { ...init, headers: encoded.headers, body, duplex: 'half', redirect: 'error', window: null });
}
