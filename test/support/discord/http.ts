import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { checkAgainstSpec } from './limits.ts';
import { ApiError, type Upload, type World } from './world.ts';

export type Failure = 'rate-limit' | 'server-error' | 'lost-response';

export interface Call<Body> {
  /** The path's parameters, in order. */
  ids: [string, string, string];
  query: URLSearchParams;
  body: Body;
  files: Upload[];
  receivedAt: number;
}

export interface Route {
  /** The method and the path, as the OpenAPI description writes them. */
  name: string;
  handle(call: Call<never>): unknown;
  /** The token is in the path, and no header is needed. */
  isOpen?: boolean;
  /** Whether `failNext` applies to this call. */
  mayFail?: (call: Call<never>) => boolean;
}

export function createHandler(world: World, routes: Route[], failures: Failure[], rejections: string[]) {
  const patterns = routes.map((route) => ({
    route,
    pattern: new RegExp(`^${route.name.replace(' ', ' /api/v10').replace(/\{\w+\}/g, '([^/]+)')}$`),
  }));

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url ?? '', world.origin);
    const upload = world.uploads.get(url.pathname.replace('/attachments/', ''));
    if (upload) return void response.end(upload);

    const target = `${request.method} ${decodeURIComponent(url.pathname)}`;
    const found = patterns.find(({ pattern }) => pattern.test(target));
    if (!found) throw new ApiError(404, 0, '404: Not Found');
    const { route, pattern } = found;
    if (!route.isOpen && request.headers.authorization !== `Bot ${world.settings.token}`) {
      throw new ApiError(401, 0, '401: Unauthorized');
    }
    const [, first = '', second = '', third = ''] = pattern.exec(target) ?? [];
    const receivedAt = performance.now();
    const call: Call<never> = {
      ids: [first, second, third],
      query: url.searchParams,
      receivedAt,
      ...(await readBody(request)),
    };
    const [method = '', path = ''] = route.name.split(' ');
    checkAgainstSpec(method, path, call.body);

    const failure = route.mayFail?.(call) ? failures.shift() : undefined;
    if (failure === 'rate-limit') {
      response.setHeader('retry-after', '1');
      return reply(response, 429, { message: 'You are being rate limited.', retry_after: 0.05, global: false });
    }
    if (failure === 'server-error') return reply(response, 500, { message: '500: Internal Server Error', code: 0 });
    const answer = route.handle(call);
    if (failure === 'lost-response') return void request.socket.destroy();
    reply(response, answer === undefined ? 204 : 200, answer);
  }

  return (request: IncomingMessage, response: ServerResponse): void => {
    serve(request, response).catch((error) => {
      const { status, code, message } = error instanceof ApiError ? error : new ApiError(400, 0, String(error));
      const isInvalid = status === 400 || status === 413 || (status === 404 && code === 0);
      if (isInvalid && !request.readableAborted) rejections.push(`${request.method} ${request.url}: ${message}`);
      reply(response, status, { message, code });
    });
  };
}

function reply(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, body === undefined ? {} : { 'content-type': 'application/json' });
  response.end(JSON.stringify(body));
}

async function readBody(request: IncomingMessage) {
  const bytes = await buffer(request);
  const type = request.headers['content-type'] ?? '';
  const files: Upload[] = [];
  let json = bytes.toString();
  if (type.startsWith('multipart/')) {
    const form = await new Response(bytes, { headers: { 'content-type': type } }).formData();
    json = String(form.get('payload_json'));
    for (const part of form.values()) {
      if (typeof part !== 'string') files.push({ name: part.name, bytes: new Uint8Array(await part.arrayBuffer()) });
    }
  }
  // Each route declares the shape that it expects.
  return { body: (json === '' ? undefined : JSON.parse(json)) as never, files };
}
