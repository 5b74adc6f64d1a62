import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { reasonOf } from '../rules/reason.ts';
import { deliver, exitCodeOf, invoke, verbsOn } from '../verbs/invoke.ts';
import { parse } from '../verbs/parse.ts';
import { verbs } from '../verbs/registry.ts';
import { wordsOfArgv } from '../verbs/words.ts';
import type { Handler } from './handler.ts';
import type { Caller } from './tools.ts';

export interface Admission {
  /** Serves `/mcp`, and `/command` for the CLI. */
  url: string;
  token: string;
  revoke(): void;
}

const MAX_BODY_BYTES = 2 * 1024 * 1024;
/** The bridge's request lasts as long as its program, and closing an idle connection can race with its next call. */
const NO_TIME_LIMITS = { requestTimeout: 0, keepAliveTimeout: 0 };

/** The protocol's SDK is slow to load, and a team of scripts never needs it. */
async function toolHandler(caller: Caller): Promise<Handler> {
  const { mcpHandler } = await import('./handler.ts');
  const { createToolServer, toolVerbs } = await import('./tools.ts');
  // The bot holds a launched agent's seat, and prompts it when there is something to do.
  const offered = toolVerbs(verbs).filter(({ name }) => name !== 'wait' && name !== 'join');
  return mcpHandler(() => createToolServer(offered, caller));
}

async function runCommand(caller: Caller, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const argv = z.array(z.string()).parse(await json(request));
  const gone = new AbortController();
  response.on('close', () => gone.abort());
  const call = { ...(await caller.call()), surface: 'cli' as const, prefix: 'turnbot', signal: gone.signal };
  const reply = await invoke(call, parse(wordsOfArgv(argv), { verbs: verbsOn(verbs, 'cli'), prefix: call.prefix }));
  const text = await deliver(reply, call);
  response.setHeader('x-exit-code', exitCodeOf(reply)).end(text);
}

/** How launched agents reach the team's verbs: on loopback, with one token each. */
export class ToolListener {
  readonly #admitted = new Map<string, { caller: Caller; mcp?: Promise<Handler> }>();
  #listening: Promise<{ server: Server; url: string }> | undefined;

  async admit(caller: Caller): Promise<Admission> {
    this.#listening ??= this.#listen();
    const { url } = await this.#listening;
    const token = randomBytes(24).toString('base64url');
    this.#admitted.set(token, { caller });
    return { url, token, revoke: () => this.#admitted.delete(token) };
  }

  async close(): Promise<void> {
    const listening = await this.#listening;
    listening?.server.close();
    listening?.server.closeAllConnections();
  }

  async #listen(): Promise<{ server: Server; url: string }> {
    const server = createServer(NO_TIME_LIMITS, (request, response) => {
      this.#serve(request, response).catch((error: unknown) => {
        if (!response.headersSent) response.writeHead(500);
        response.end(reasonOf(error));
      });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = z.object({ port: z.number() }).parse(server.address());
    return { server, url: `http://127.0.0.1:${port}` };
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const token = request.headers.authorization?.replace(/^Bearer /, '') ?? '';
    const guest = this.#admitted.get(token);
    if (!guest) {
      response.writeHead(401).end('This run has ended.');
    } else if (Number(request.headers['content-length']) > MAX_BODY_BYTES) {
      response.writeHead(413).end('That is too long.');
    } else if (request.url === '/command') {
      await runCommand(guest.caller, request, response);
    } else {
      guest.mcp ??= toolHandler(guest.caller);
      const serveMcp = await guest.mcp;
      await serveMcp(request, response);
    }
  }
}
