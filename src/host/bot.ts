import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Log } from '../chat/port.ts';
import type { BotParts } from '../reconcile/bot-parts.ts';
import type { Bus } from '../reconcile/bus.ts';
import { Checks } from '../reconcile/checks.ts';
import { Dispatcher } from '../reconcile/dispatcher.ts';
import { ChatListener } from '../reconcile/listener.ts';
import type { Reconciler } from '../reconcile/reconciler.ts';
import { RunWorker } from '../reconcile/run-worker.ts';
import { WakingClock } from '../reconcile/waking-clock.ts';
import type { Address } from '../record/address.ts';
import { Chats } from './chats.ts';
import { type Environment, leaseMsOf, SetupError, workDir } from './environment.ts';
import type { Lifetime } from './lifetime.ts';
import { startMonitoring } from './monitoring.ts';
import { alertPusher } from './outgoing.ts';
import { endWithInput } from './piped-input.ts';
import { pokersOf } from './pokers.ts';
import { startPrivateRedis } from './private-redis.ts';
import { nudgeName, watchNudges } from './push-watch.ts';
import { openBus } from './redis.ts';
import { TeamRoster } from './roster.ts';
import { presetProblems } from './runner-list.ts';
import { runsFileIn } from './runs-file.ts';
import { Station } from './station.ts';

type Keyed = Environment & { key: string };

interface BotOptions {
  addresses: Address[];
  takeOver: boolean;
  runners?: string[];
  concurrency: number;
  say(text: string): void;
  log: Log;
}

async function takeStation(environment: Environment, log: Log, lifetime: Lifetime): Promise<Station> {
  const station = await Station.take(environment, 'bot', log);
  if (!station) {
    throw new SetupError(
      `A bot is already running with the home ${environment.home}. Stop it, or give this one another TURNBOT_HOME.`,
    );
  }
  lifetime.atEnd(() => station.release());
  return station;
}

async function connectRedis({ vars, home, key }: Keyed, station: Station, log: Log, lifetime: Lifetime): Promise<Bus> {
  let target = vars.REDIS_URL;
  if (target === undefined) {
    const redis = await startPrivateRedis({ dir: join(workDir(home), 'redis'), env: vars, registry: station.registry });
    lifetime.atEnd(() => redis.stop());
    target = redis.socketPath;
  }
  const bus = openBus(target, key, log);
  lifetime.atEnd(() => bus.close());
  return bus;
}

/** Workers and the CLI on this host say when they have pushed. */
function hearPushes(home: string, station: Station, bus: Bus, roster: TeamRoster): () => void {
  bus.listen((message) => {
    if (message.kind === 'pushed') roster.find(message.team)?.reconciler?.check.notice(message.tip);
  });
  const onNudge = (name: string | null): void => {
    const nudged = roster.led().find(({ team }) => nudgeName(team.state.settings.name) === name);
    void nudged?.check.run();
  };
  let watcher = watchNudges(home, onNudge);
  station.onRestored(() => {
    watcher?.close();
    watcher = watchNudges(home, onNudge);
  });
  return () => watcher?.close();
}

/** Wires a bot together. It resolves once some team is led or stood by for, and runs until `lifetime` ends. */
export async function startBot(environment: Keyed, options: BotOptions, lifetime: Lifetime): Promise<void> {
  const { home, root, key } = environment;
  const { say, log, concurrency } = options;
  const leaseMs = leaseMsOf(environment);
  const station = await takeStation(environment, log, lifetime);
  const host = station.runnerHost(options.runners);
  const onInputEnd = (hasHadInput: boolean): void => void endWithInput(hasHadInput, roster, lifetime);
  const connecting = connectRedis(environment, station, log, lifetime);
  const [chats, bus] = await Promise.all([Chats.create(environment, station.dir, log, onInputEnd), connecting]);

  const bot = station.id;
  const clock = new WakingClock();
  const candidate = { bot, host: hostname(), key, leaseMs, clock };
  const onChange = (team?: string): void => {
    for (const led of roster.led()) {
      if (team === undefined || led.id === team) void led.reconcile();
    }
  };
  const parts: BotParts = {
    bus,
    log,
    checks: new Checks(bus, candidate, log),
    dispatcher: new Dispatcher({ bus, bot, clock, log, onChange }),
    connections: chats.connections,
    assetsDir: join(root, 'assets'),
    pokers: pokersOf(environment, station, log),
    runsFile: runsFileIn(home),
    pushAlert: alertPusher(environment, log),
  };

  const onLead = async ({ team, voices }: Reconciler): Promise<void> => {
    await Promise.allSettled(voices.map((voice) => voice.openChannels()));
    const platforms = voices.map(({ chat }) => chat.platform).join(' and ');
    if (!chats.terminal) say(`${team.state.settings.name}: ready on ${platforms}.`);
    else if (roster.hasStarted) chats.terminal.ready();
    const launchedHere = team.state.settings.agents
      .map(({ runner }) => runner)
      .filter((name) => host.runners.has(name));
    for (const problem of await presetProblems(environment, launchedHere)) say(problem);
  };
  const roster: TeamRoster = new TeamRoster(environment, {
    station,
    parts,
    candidate,
    say,
    onLead,
    connect: () => chats.acquire((connection) => new ChatListener(connection, roster, parts)),
    disconnect: () => chats.release(),
    haltRuns: (team) => worker.halt(team),
  });
  const worker: RunWorker = new RunWorker({ bus, bot, host, concurrency, teams: roster, teamsDir: station.teamsDir });
  lifetime.atEnd(() => Promise.all([parts.checks.close(), parts.dispatcher.close(), worker.close()]));
  lifetime.atEnd(() => roster.stop());
  lifetime.atEnd(hearPushes(home, station, bus, roster));

  const beat = await startMonitoring(environment, { roster, parts, leaseMs }, lifetime);
  await roster.start(options.addresses, options.takeOver);
  beat();
}
