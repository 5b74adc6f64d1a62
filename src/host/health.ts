import type { Bus } from '../reconcile/bus.ts';
import type { Connection } from '../reconcile/team-chat.ts';
import { showAddress } from '../record/address.ts';
import { budgetLeft } from '../rules/queries.ts';
import type { ServedTeam } from './served-team.ts';

export interface Health {
  ok: boolean;
  redis: boolean;
  chat: Record<string, boolean>;
  teams: {
    team: string;
    role: 'leading' | 'standby' | 'failing';
    remote: boolean;
    lastCheckSeconds?: number;
    ok: boolean;
  }[];
}

const CHECK_SLACK_MS = 30_000;

function teamHealth({ address, team, reconciler, problem }: ServedTeam): Health['teams'][number] {
  const name = team?.state.settings.name ?? showAddress(address);
  if (!reconciler) return { team: name, role: problem ? 'failing' : 'standby', remote: !problem, ok: !problem };
  const ageMs = Date.now() - reconciler.checkedAt;
  const remote = !reconciler.lease.outage;
  const isOnTime = ageMs < 3 * reconciler.team.state.settings.checkEveryMs + CHECK_SLACK_MS;
  return {
    team: name,
    role: 'leading',
    remote,
    lastCheckSeconds: ageMs / 1000,
    ok: remote && isOnTime && !reconciler.fault,
  };
}

export function healthOf(served: ServedTeam[], connections: Connection[], bus: Bus): Health {
  const teams = served.map(teamHealth);
  const needsChat = teams.some(({ role }) => role === 'leading');
  const ok = bus.isUp && teams.every((team) => team.ok) && (!needsChat || connections.every(({ isUp }) => isUp));
  return {
    ok,
    redis: bus.isUp,
    chat: Object.fromEntries(connections.map(({ chat, isUp }) => [chat.platform, isUp])),
    teams,
  };
}

/** Prometheus text, read off the present state at each scrape. */
export async function metricsOf(served: ServedTeam[], health: Health): Promise<string> {
  const { Gauge, Registry } = await import('prom-client');
  const registry = new Registry();
  const gauge = (name: string, help: string, rows: [Record<string, string>, number][]): void => {
    const made = new Gauge({
      name: `turnbot_${name}`,
      help,
      labelNames: Object.keys(rows[0]?.[0] ?? {}),
      registers: [registry],
    });
    for (const [labels, value] of rows) made.set(labels, value);
  };
  const led = served
    .flatMap(({ reconciler }) => reconciler ?? [])
    .map(({ team: { state }, lease }) => ({ state, lease, team: state.settings.name }));
  gauge('healthy', 'Whether /healthz is well', [[{}, Number(health.ok)]]);
  gauge('redis_up', 'Whether Redis is connected', [[{}, Number(health.redis)]]);
  gauge(
    'chat_up',
    'Whether the chat is connected',
    Object.entries(health.chat).map(([platform, isUp]) => [{ platform }, Number(isUp)]),
  );
  gauge(
    'leading',
    'Whether this bot leads the team',
    health.teams.map(({ team, role }) => [{ team }, Number(role === 'leading')]),
  );
  gauge(
    'last_check_age_seconds',
    'Time since the last repo check',
    health.teams.flatMap(({ team, lastCheckSeconds }) =>
      lastCheckSeconds === undefined ? [] : [[{ team }, lastCheckSeconds]],
    ),
  );
  gauge(
    'orders_written',
    'Orders ever written',
    led.map(({ team, state }) => [{ team }, state.next.order - 1]),
  );
  gauge(
    'orders_queued',
    'Orders in the queue',
    led.map(({ team, state }) => [{ team }, state.queue.length]),
  );
  gauge(
    'alerts',
    'Alerts that stand',
    led.map(({ team, lease }) => [{ team }, Object.keys(lease.ledger.alerts).length]),
  );
  gauge(
    'budget_left',
    'Signals that the agent may still send',
    led.flatMap(({ team, state }) =>
      state.agents.map(({ name }): [Record<string, string>, number] => [
        { team, agent: name },
        budgetLeft(state, name),
      ]),
    ),
  );
  gauge('resident_memory_bytes', 'Resident memory of the process', [[{}, process.memoryUsage.rss()]]);
  return registry.metrics();
}
