import { leaseMsOf, listOf, SetupError } from '../host/environment.ts';
import { Lifetime } from '../host/lifetime.ts';
import { createLog } from '../host/log.ts';
import { openBus } from '../host/redis.ts';
import { presetProblems } from '../host/runner-list.ts';
import { Station } from '../host/station.ts';
import { WorkerTeams } from '../host/worker-teams.ts';
import { PRESUMED_DEAD_MS } from '../reconcile/bus.ts';
import { RunWorker } from '../reconcile/run-worker.ts';
import { parseAddress } from '../record/address.ts';
import { requireGit } from '../setup/doctor/host.ts';
import { type Command, print, readCount, readOptions } from './command.ts';

export const run: Command = async (environment, argv) => {
  const { values } = readOptions('worker', argv, {
    runners: { type: 'string' },
    concurrency: { type: 'string', default: '4' },
  });
  const concurrency = readCount('concurrency', values.concurrency);
  await requireGit(environment);
  const { vars, key, cwd } = environment;
  if (!vars.REDIS_URL) throw new SetupError('A worker needs REDIS_URL, the same that the bot has.');
  if (!key) {
    throw new SetupError(
      'A worker needs TURNBOT_KEY, the same that the bot has. The bot keeps it in its home, in secrets/key.',
    );
  }
  const patienceMs = Math.min(PRESUMED_DEAD_MS, leaseMsOf(environment));
  const log = createLog(environment);

  // Several workers may share a home. A restarted one finds a free folder, and the conversations in it.
  let free: Station | undefined;
  for (let number = 1; !free; number++) free = await Station.take(environment, `worker-${number}`, log);
  const station = free;
  const host = station.runnerHost(values.runners === undefined ? undefined : listOf(values.runners.toLowerCase()));
  const bus = openBus(vars.REDIS_URL, key, log);
  const known = listOf(vars.TURNBOT_REPO).map((written) => parseAddress(written, cwd));

  const lifetime = new Lifetime(log);
  await lifetime.run(async () => {
    const teams = new WorkerTeams({ station, bus, known, haltRuns: (team) => worker.halt(team) });
    const worker: RunWorker = new RunWorker({ bus, host, concurrency, patienceMs, teams, teamsDir: station.teamsDir });
    lifetime.atEnd(() => station.release());
    lifetime.atEnd(() => bus.close());
    lifetime.atEnd(() => worker.close());
    await print(process.stderr, `This worker runs ${[...host.runners.keys()].join(', ')}, ${concurrency} at a time.`);
    const asked = values.runners === undefined ? [] : [...host.runners.keys()];
    for (const problem of await presetProblems(environment, asked)) await print(process.stderr, problem);
  });
  return 0;
};
