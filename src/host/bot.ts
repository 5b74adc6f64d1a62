import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { BotParts } from '../reconcile/bot-parts.ts';
import { Checks } from '../reconcile/checks.ts';
import { Dispatcher } from '../reconcile/dispatcher.ts';
import { ChatListener } from '../reconcile/listener.ts';
import { RunWorker } from '../reconcile/run-worker.ts';
import { WakingClock } from '../reconcile/waking-clock.ts';
import type { Address } from '../record/address.ts';
import { parseDuration } from '../record/duration.ts';
import { Chats, slashOf } from './chats.ts';
import { type Environment, SetupError, workDir } from './environment.ts';
import { healthOf, metricsOf } from './health.ts';
import { serveHttp } from './http.ts';
import type { Lifetime } from './lifetime.ts';
import { createLog } from './log.ts';
import { alertPusher, pokersOf, sendHeartbeat } from './outgoing.ts';
import { startPrivateRedis } from './private-redis.ts';
import { nudgeName, watchNudges } from './push-watch.ts';
import { openBus } from './redis.ts';
import { TeamRoster } from './roster.ts';
import { Station } from './station.ts';

export interface BotOptions {
  addresses: Address[];
  takeOver: boolean;
  runners?: string[];
  concurrency: number;
  say(text: string): void;
}

const HEARTBEAT_MS = 60_000;

/** Piped input has ended: what it ordered is seen through first. */
async function untilAtRest(roster: TeamRoster): Promise<void> {
  for (let calm = 0; calm < 3; await sleep(50)) {
    await Promise.all(roster.led().flatMap(({ voices }) => voices.map(({ replies }) => replies.idle())));
    const isOver = roster
      .led()
      .every(({ isAtRest, team: { state } }) => isAtRest && (!state.turn || state.isPaused || state.turn.trouble));
    calm = isOver ? calm + 1 : 0;
  }
}

/** Wires a bot together. It resolves once some team is led or stood by for, and runs until `lifetime` ends. */
export async function startBot(
  environment: Environment & { key: string },
  options: BotOptions,
  lifetime: Lifetime,
): Promise<void> {
  const { vars, home, root, key } = environment;
  const leaseMs = parseDuration(vars.TURNBOT_LEASE ?? '60s');
  if (leaseMs === undefined) throw new SetupError('TURNBOT_LEASE must be a time with its unit, such as 60s.');
  const log = createLog(environment);
  process.on('unhandledRejection', (error) => log('A background task failed', error));
  const station = await Station.take(environment, 'bot', log);
  if (!station)
    throw new SetupError(
      `A bot is already running with the home ${home}. Stop it, or give this one another TURNBOT_HOME.`,
    );
  lifetime.atEnd(() => station.lock.release());

  const onInputEnd = (hasHadInput: boolean): void => {
    // A service has no input at all, and keeps running.
    if (process.stdin.isTTY) lifetime.end();
    else if (hasHadInput) void untilAtRest(roster).then(() => lifetime.end());
  };
  const [chats, redis] = await Promise.all([
    Chats.create(environment, station.dir, log, onInputEnd),
    vars.REDIS_URL ?? startPrivateRedis({ dir: join(workDir(home), 'redis'), env: vars, registry: station.registry }),
  ]);
  if (typeof redis !== 'string') lifetime.atEnd(() => redis.stop());
  const bus = openBus(typeof redis === 'string' ? redis : redis.socketPath, key, log);
  lifetime.atEnd(() => bus.close());

  const clock = new WakingClock();
  const checks = new Checks(bus, station.id, clock, log);
  const onChange = (team?: string): void => {
    for (const led of roster.led()) if (team === undefined || led.id === team) void led.reconcile();
  };
  const dispatcher = new Dispatcher({ bus, bot: station.id, clock, log, onChange });
  const worker = new RunWorker({
    ...{ bus, bot: station.id, teamsDir: station.teamsDir, concurrency: options.concurrency },
    host: station.runnerHost(options.runners),
    openTeam: async (job) => roster.runnable(job.team),
  });
  lifetime.atEnd(() => Promise.all([checks.close(), dispatcher.close(), worker.close()]));

  const parts: BotParts = {
    ...{ bus, checks, dispatcher, log, connections: chats.connections, assetsDir: join(root, 'assets') },
    prefixOn: (platform) => (platform === 'slack' ? slashOf(environment) : '/turn'),
    pokers: pokersOf(environment, station, log),
    pushAlert: alertPusher(environment, log),
  };
  const roster: TeamRoster = new TeamRoster(environment, {
    ...{ station, parts, say: options.say },
    candidate: { bot: station.id, host: hostname(), key, leaseMs, clock },
    connect: () => chats.acquire((connection) => new ChatListener(connection, roster, parts)),
    disconnect: () => chats.release(),
    async onLead({ team, voices }) {
      await Promise.allSettled(voices.map((voice) => voice.openChannels()));
      const platforms = voices.map(({ chat }) => chat.platform).join(' and ');
      if (!chats.terminal) options.say(`${team.state.settings.name}: ready on ${platforms}.`);
      if (
        roster.served.length >= options.addresses.length &&
        roster.served.every(({ reconciler, problem }) => reconciler ?? problem)
      )
        chats.terminal?.ready();
    },
    haltRuns: (team) => worker.halt(team),
  });
  lifetime.atEnd(() => roster.stop());

  bus.listen((message) => {
    if (message.kind === 'pushed')
      roster
        .led()
        .find(({ id }) => id === message.team)
        ?.notice(message.tip);
  });
  const nudges = watchNudges(home, (name) => {
    for (const led of roster.led()) if (nudgeName(led.team.state.settings.name) === name) void led.check();
  });
  const health = (): ReturnType<typeof healthOf> => healthOf(roster.served, chats.connections, bus);
  const server = await serveHttp(environment, {
    health,
    metrics: () => metricsOf(roster.served, health()),
    pushed: (path) => roster.lookAt(path),
  });
  const beat = (): unknown => roster.led().length > 0 && health().ok && sendHeartbeat(environment, log);
  const heartbeat = setInterval(beat, HEARTBEAT_MS);
  lifetime.atEnd(() => [nudges?.close(), server.close(), clearInterval(heartbeat)]);

  await roster.start(options.addresses, options.takeOver);
  beat();
}
