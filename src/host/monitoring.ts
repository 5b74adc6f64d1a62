import type { BotParts } from '../reconcile/bot-parts.ts';
import type { Environment } from './environment.ts';
import { type Health, healthOf } from './health.ts';
import { serveHttp } from './http.ts';
import type { Lifetime } from './lifetime.ts';
import { metricsOf } from './metrics.ts';
import { sendHeartbeat } from './outgoing.ts';
import type { TeamRoster } from './roster.ts';

const HEARTBEAT_MS = 60_000;

interface Monitored {
  roster: TeamRoster;
  parts: BotParts;
  leaseMs: number;
}

/** Serves `/healthz`, `/metrics` and the webhook, and sends the heartbeat while this bot leads and is well. Returns one beat. */
export async function startMonitoring(
  environment: Environment,
  { roster, parts, leaseMs }: Monitored,
  lifetime: Lifetime,
): Promise<() => void> {
  const health = (): Health => healthOf(roster.served, parts.connections, parts.bus);
  const server = await serveHttp(environment, {
    health,
    metrics: () => metricsOf(roster.led(), health()),
    pushed: (path) => roster.lookAt(path),
  });
  const beat = (): void => {
    if (roster.led().length > 0 && health().ok) sendHeartbeat(environment, parts.log);
  };
  const heartbeat = setInterval(beat, Math.min(HEARTBEAT_MS, leaseMs));
  lifetime.atEnd(() => {
    clearInterval(heartbeat);
    server.close();
  });
  return beat;
}
