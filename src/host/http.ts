import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { buffer } from 'node:stream/consumers';
import * as z from 'zod';
import { type Environment, SetupError, saveSecret } from './environment.ts';
import type { Health } from './health.ts';

interface Routes {
  health(): Health;
  metrics(): Promise<string>;
  /** `repository` is the pushed one's path, such as `you/book`. */
  pushed(repository: string | undefined): void;
}

/** GitHub sends up to 25 MB. */
const MAX_WEBHOOK_BYTES = 25 * 1024 * 1024;
const pushSchema = z.object({
  repository: z.object({ full_name: z.string().optional() }).optional(),
  project: z.object({ path_with_namespace: z.string() }).optional(),
});

function isEqual(given: unknown, expected: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return typeof given === 'string' && timingSafeEqual(digest(given), digest(expected));
}

async function webhook(
  request: IncomingMessage,
  secret: string | undefined,
  routes: Routes,
): Promise<[number, string]> {
  if (!secret) return [404, 'Set TURNBOT_WEBHOOK_SECRET to use the push webhook.'];
  const { headers } = request;
  if (!(Number(headers['content-length']) <= MAX_WEBHOOK_BYTES)) return [413, 'Too large.'];
  const body = await buffer(request);
  const signature = `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  const isFromGitHub = isEqual(headers['x-hub-signature-256'], signature);
  if (!isFromGitHub && !isEqual(headers['x-gitlab-token'], secret)) return [401, 'The signature is wrong.'];
  const { data } = pushSchema.safeParse(headers['content-type']?.includes('json') ? JSON.parse(body.toString()) : {});
  routes.pushed(data?.project?.path_with_namespace ?? data?.repository?.full_name);
  return [202, 'Looking.'];
}

/** On loopback unless `TURNBOT_HTTP` names another address. Where it listens, and its token, are saved for `turnbot health`. */
export async function serveHttp({ vars, home }: Environment, routes: Routes): Promise<Server> {
  const [, host = '127.0.0.1', port] = /^(?:\[?(.+?)\]?:)?(\d+)$/.exec(vars.TURNBOT_HTTP ?? '0') ?? [];
  if (port === undefined) {
    throw new SetupError('TURNBOT_HTTP must be a port, or an address and a port such as 0.0.0.0:8080.');
  }
  const token = vars.TURNBOT_HTTP_TOKEN ?? randomBytes(24).toString('base64url');
  const respond = async (request: IncomingMessage): Promise<[number, string]> => {
    const [path] = (request.url ?? '').split('?');
    if (path === '/push' && request.method === 'POST') return webhook(request, vars.TURNBOT_WEBHOOK_SECRET, routes);
    const isAllowed = isEqual(request.headers.authorization, `Bearer ${token}`);
    if (!isAllowed) return [401, 'Send TURNBOT_HTTP_TOKEN as a bearer token.'];
    if (path === '/metrics') return [200, await routes.metrics()];
    if (path !== '/healthz') return [404, 'There are /healthz, /metrics and /push.'];
    const health = routes.health();
    return [health.ok ? 200 : 503, JSON.stringify(health)];
  };
  const server = createServer(async (request, response) => {
    const [status, text] = await respond(request).catch((): [number, string] => [400, 'That could not be read.']);
    const type = text.startsWith('{') ? 'application/json' : 'text/plain; version=0.0.4; charset=utf-8';
    response.writeHead(status, { 'content-type': type }).end(`${text}\n`);
  });
  await once(server.listen(Number(port), host), 'listening').catch((error: Error) => {
    throw new SetupError(`I cannot listen where TURNBOT_HTTP says (${error.message}). Give another port or address.`);
  });
  const bound = z.object({ port: z.number() }).parse(server.address());
  const reachable = /^(0\.0\.0\.0|::)$/.test(host) ? '127.0.0.1' : host.replace(/^.*:.*$/, '[$&]');
  saveSecret(home, 'http.json', JSON.stringify({ url: `http://${reachable}:${bound.port}`, token }));
  return server;
}
