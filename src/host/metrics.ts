import type { Reconciler } from '../reconcile/reconciler.ts';
import { budgetLeft } from '../rules/queries.ts';
import type { Health } from './health.ts';

const HELP = {
  healthy: 'Whether /healthz is well',
  redis_up: 'Whether Redis is connected',
  chat_up: 'Whether the chat is connected',
  leading: 'Whether this bot leads the team',
  last_check_age_seconds: 'Time since the last repo check',
  orders_written: 'Orders ever written',
  orders_queued: 'Orders in the queue',
  alerts: 'Alerts that stand',
  budget_left: 'Signals that the agent may still send',
  resident_memory_bytes: 'Resident memory of the process',
};

type Sample = [name: keyof typeof HELP, value: number | boolean, labels?: Record<string, string>];

function* samplesOf(led: Reconciler[], health: Health): Generator<Sample> {
  yield ['healthy', health.ok];
  yield ['redis_up', health.redis];
  yield ['resident_memory_bytes', process.memoryUsage.rss()];
  for (const [platform, isUp] of Object.entries(health.chat)) yield ['chat_up', isUp, { platform }];
  for (const { team, role, lastCheckSeconds } of health.teams) {
    yield ['leading', role === 'leading', { team }];
    if (lastCheckSeconds !== undefined) yield ['last_check_age_seconds', lastCheckSeconds, { team }];
  }
  for (const reconciler of led) {
    const { state } = reconciler.team;
    const team = state.settings.name;
    yield ['orders_written', state.next.order - 1, { team }];
    yield ['orders_queued', state.queue.length, { team }];
    yield ['alerts', Object.keys(reconciler.lease.ledger.alerts).length, { team }];
    for (const { name: agent } of state.agents) yield ['budget_left', budgetLeft(state, agent), { team, agent }];
  }
}

/** Prometheus text, read off the present state at each scrape. */
export async function metricsOf(led: Reconciler[], health: Health): Promise<string> {
  const { Gauge, Registry } = await import('prom-client');
  const registry = new Registry();
  const gauges = new Map<string, InstanceType<typeof Gauge>>();
  for (const [name, value, labels = {}] of samplesOf(led, health)) {
    const options = {
      name: `turnbot_${name}`,
      help: HELP[name],
      labelNames: Object.keys(labels),
      registers: [registry],
    };
    const gauge = gauges.get(name) ?? new Gauge(options);
    gauges.set(name, gauge);
    gauge.set(labels, Number(value));
  }
  return registry.metrics();
}
