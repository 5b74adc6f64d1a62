import type { IncomingMessage, ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, type McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';

export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

/** Serves MCP over HTTP, and at `/mcp/stdio` to the bridge, whose request and response are a program's stdio. */
export function mcpHandler(createServer: () => McpServer): Handler {
  const serveHttp = toNodeHandler(createMcpHandler(createServer));
  return async (request, response) => {
    if (request.url !== '/mcp/stdio') return serveHttp(request, response);
    serveStdio(createServer, { transport: new StdioServerTransport(request, response) });
    await Promise.allSettled([finished(request)]);
    response.end();
  };
}
