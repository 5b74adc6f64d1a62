// Over ACP, Claude Code tells its cost only when a prompt ends, and nothing of its subagents' calls. Its OpenTelemetry
// log has an event with the tokens and the cost of every call, so that log is sent to a listener on loopback.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import type { Usage } from '../../rules/state.ts';

export interface UsageFeed {
  /** The variables that make Claude Code report here. */
  env: Record<string, string>;
  listen(listener: (usage: Usage) => void): void;
  close(): void;
}

const TOKEN_FIELDS = ['input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_creation_tokens'];

const recordSchema = z.object({
  attributes: z.array(z.object({ key: z.string(), value: z.record(z.string(), z.unknown()) })).default([]),
});
const exportSchema = z.object({
  resourceLogs: z.array(z.object({ scopeLogs: z.array(z.object({ logRecords: z.array(recordSchema) })) })),
});

function callsIn(body: unknown): Usage[] {
  const { resourceLogs } = exportSchema.parse(body);
  const records = resourceLogs.flatMap(({ scopeLogs }) => scopeLogs).flatMap(({ logRecords }) => logRecords);
  return records.flatMap(({ attributes }) => {
    const fields = new Map(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
    if (fields.get('event.name') !== 'api_request') return [];
    const amount = (name: string): number => Math.max(0, Number(fields.get(name)) || 0);
    return { tokens: TOKEN_FIELDS.reduce((sum, name) => sum + amount(name), 0), costUsd: amount('cost_usd') };
  });
}

export async function openUsageFeed(): Promise<UsageFeed> {
  const path = `/${randomBytes(16).toString('hex')}`;
  let listener: ((usage: Usage) => void) | undefined;
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const calls = request.url === path ? json(request).then(callsIn) : Promise.reject();
    calls.then(
      (usages) => {
        response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
        for (const usage of usages) listener?.(usage);
      },
      () => response.writeHead(400).end(),
    );
  });
  await once(server.unref().listen(0, '127.0.0.1'), 'listening');
  const { port } = z.object({ port: z.number() }).parse(server.address());
  return {
    env: {
      CLAUDE_CODE_ENABLE_TELEMETRY: '1',
      OTEL_LOGS_EXPORTER: 'otlp',
      OTEL_EXPORTER_OTLP_LOGS_PROTOCOL: 'http/json',
      OTEL_EXPORTER_OTLP_LOGS_COMPRESSION: 'none',
      OTEL_EXPORTER_OTLP_LOGS_ENDPOINT: `http://127.0.0.1:${port}${path}`,
      OTEL_LOGS_EXPORT_INTERVAL: '1',
    },
    listen(next) {
      listener = next;
    },
    close: () => server.close().closeAllConnections(),
  };
}
