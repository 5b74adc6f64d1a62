import { startBot } from '../host/bot.ts';
import { listOf, withKey } from '../host/environment.ts';
import { exampleTeam } from '../host/example.ts';
import { Lifetime } from '../host/lifetime.ts';
import { createLog } from '../host/log.ts';
import { configuredTeams } from '../host/team-list.ts';
import { requireGit } from '../setup/doctor/host.ts';
import { type Command, readCount, readOptions } from './command.ts';

const EXAMPLE_NOTE = `No repository is set, so this is the example book team. Its agents are small scripts, not models.
Try: /turn assign critic Read chapters 1-3      For a team of your own: turnbot setup`;

export const run: Command = async (given, argv) => {
  const { values } = readOptions('start', argv, {
    'take-over': { type: 'boolean', default: false },
    runners: { type: 'string' },
    concurrency: { type: 'string', default: '32' },
  });
  const concurrency = readCount('concurrency', values.concurrency);
  await requireGit(given);
  const environment = withKey(given);
  const say = (text: string): void => void process.stderr.write(`${environment.redact(text)}\n`);
  const addresses = await configuredTeams(environment);
  if (addresses.length === 0) {
    addresses.push(await exampleTeam(environment));
    say(EXAMPLE_NOTE);
  }
  const runners = values.runners === undefined ? undefined : listOf(values.runners.toLowerCase());
  const log = createLog(environment);
  const lifetime = new Lifetime(log);
  const options = { addresses, takeOver: values['take-over'], runners, concurrency, say, log };
  await lifetime.run(() => startBot(environment, options, lifetime));
  return 0;
};
