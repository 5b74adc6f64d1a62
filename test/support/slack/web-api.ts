import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { BOT_SCOPES } from '../../../src/chat/slack/manifest.ts';
import type { Interactions } from './interactions.ts';
import { checkArguments } from './limits.ts';
import { type Args, createMethods, type Method } from './methods.ts';
import { Refusal, type Stored, type Workspace } from './workspace.ts';

export const BOT_TOKEN = 'xoxb-loopback-bot';
export const APP_TOKEN = 'xapp-loopback-app';

export type Failure = 'rate-limit' | 'server-error' | 'lost-response';

/** The HTTP side: the Web API, response addresses, uploads and downloads. */
export class WebApi {
  readonly rejections: { method: string; error: string; detail: string }[] = [];
  readonly calls = new Map<string, number>();
  readonly scopes = new Set<string>(BOT_SCOPES);
  /** By method: a `Failure`, or an error code of Slack's. */
  private readonly failures = new Map<string, string[]>();
  private readonly workspace: Workspace;
  private readonly interactions: Interactions;
  private readonly methods: Record<string, Method>;

  constructor(workspace: Workspace, interactions: Interactions, posted: (channel: string, message: Stored) => void) {
    this.workspace = workspace;
    this.interactions = interactions;
    this.methods = createMethods({ workspace, interactions, posted, need: (scope) => this.need(scope) });
  }

  fail(method: string, failure: string, count: number): void {
    this.failures.set(method, [...(this.failures.get(method) ?? []), ...Array<string>(count).fill(failure)]);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, area, name = ''] = (request.url ?? '').split('/');
    const token = request.headers.authorization?.replace('Bearer ', '') ?? '';
    const body = await buffer(request);
    try {
      if (area === 'api') {
        this.call(name, { ...Object.fromEntries(new URLSearchParams(String(body))), token }, response);
      } else if (area === 'respond') {
        this.interactions.respond(name, JSON.parse(String(body)));
        response.end('ok');
      } else if (area === 'upload') {
        await this.upload(
          name,
          new Response(body, { headers: { 'content-type': `${request.headers['content-type']}` } }),
        );
        response.end('OK');
      } else {
        this.download(name, token, response);
      }
    } catch (error) {
      const refusal = error instanceof Refusal ? error : new Refusal('invalid_arguments', String(error));
      if (refusal.detail) this.rejections.push({ method: name, error: refusal.message, detail: refusal.detail });
      response.statusCode = area === 'api' ? 200 : 400;
      this.send(response, { ok: false, error: refusal.message });
    }
  }

  private need(scope: string): void {
    if (!this.scopes.has(scope)) throw new Refusal('missing_scope');
  }

  private call(name: string, args: Args, response: ServerResponse): void {
    this.calls.set(name, (this.calls.get(name) ?? 0) + 1);
    const method = this.methods[name];
    if (!method) throw new Refusal('unknown_method', name);
    if (args.token !== BOT_TOKEN && args.token !== APP_TOKEN) throw new Refusal('invalid_auth');
    if ((args.token === APP_TOKEN) !== (name === 'apps.connections.open')) throw new Refusal('not_allowed_token_type');
    if (method.scope) this.need(method.scope);
    checkArguments(name, args);

    const failure = this.failures.get(name)?.shift();
    if (failure === undefined) {
      this.send(response, { ok: true, ...method.run(args) });
    } else if (failure === 'rate-limit') {
      response.writeHead(429, { 'retry-after': '1' }).end('{"ok":false,"error":"ratelimited"}');
    } else if (failure === 'server-error') {
      response.writeHead(503).end('Service Unavailable');
    } else if (failure === 'lost-response') {
      method.run(args);
      response.destroy();
    } else {
      throw new Refusal(failure);
    }
  }

  private async upload(id: string, multipart: Response): Promise<void> {
    const file = this.workspace.files.get(id);
    const part = (await multipart.formData()).get('body');
    if (!file || !(part instanceof Blob)) throw new Refusal('invalid_upload', id);
    file.bytes = new Uint8Array(await part.arrayBuffer());
  }

  private download(id: string, token: string, response: ServerResponse): void {
    const file = this.workspace.files.get(id);
    if (token !== BOT_TOKEN || !this.scopes.has('files:read')) {
      response.writeHead(200, { 'content-type': 'text/html' }).end('<html>Sign in to Slack</html>');
    } else {
      response.writeHead(file ? 200 : 404, { 'content-type': 'application/octet-stream' }).end(file?.bytes);
    }
  }

  private send(response: ServerResponse, answer: object): void {
    response.setHeader('content-type', 'application/json').setHeader('x-oauth-scopes', [...this.scopes].join(','));
    response.end(JSON.stringify(answer));
  }
}
