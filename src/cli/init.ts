import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { configPath, readConfig } from '../host/config.ts';
import { type Environment, SetupError, withKey } from '../host/environment.ts';
import { foundTeam, placeAt } from '../host/found-team.ts';
import { showAddress } from '../record/address.ts';
import { parseSettings } from '../record/settings.ts';
import { foldCase } from '../rules/names.ts';
import { EXTERNAL } from '../rules/settings.ts';
import { newRecord, teamNameFrom } from '../setup/new-team.ts';
import { type Command, print, readOptions, UsageError } from './command.ts';

const OPTIONS = {
  template: { type: 'string', default: 'blank' },
  name: { type: 'string' },
  runner: { type: 'string' },
  from: { type: 'string' },
} as const;

/** No refusal, since the bot may run on another host. */
function runnerRemark({ home }: Environment, runner: string | undefined): string[] {
  const known = ['claude', 'codex', EXTERNAL, 'example-script', ...Object.keys(readConfig(home).runners)];
  if (runner === undefined || known.includes(foldCase(runner))) return [];
  return [`This host has no runner "${runner}". Add it to ${configPath(home)} before you start the bot.`];
}

export const run: Command = async (environment, argv) => {
  const { cwd, root, vars } = environment;
  const { values, positionals } = readOptions('init', argv, OPTIONS, true);
  const { template, runner, from } = values;
  const [folder, extra] = positionals;
  if (extra !== undefined) {
    throw new UsageError('Name one repository folder. If its name has spaces, put it in quotes.');
  }
  if (from !== undefined && runner !== undefined) {
    throw new UsageError('The agents of --from are conversations that you run yourself. Leave out --runner.');
  }
  const place = await placeAt(environment, resolve(cwd, folder ?? '.'));
  if (folder !== undefined && realpathSync(resolve(cwd, folder)) !== place.root) {
    throw new SetupError(`${folder} is inside the repository ${place.root}. Name that, or first: git init ${folder}`);
  }

  const record = newRecord(root, { template, runner, name: values.name ?? teamNameFrom(place.root) });
  const mover = from === undefined ? undefined : await import('../setup/move-in.ts');
  const moved = await mover?.moveIn(record, resolve(cwd, from ?? ''), place.git, environment.scanner);
  const files = moved?.files ?? record;
  const { name, agents } = parseSettings(files);
  const unknownRunner = runnerRemark(environment, runner);
  const { address, remarks } = await foundTeam(environment, place, files);
  withKey(environment);

  const invitations = agents.flatMap((agent) =>
    mover ? ['', `Paste into the conversation of ${agent.name}:`, mover.invitation(agent.name, address)] : [],
  );
  const said = [
    `The team ${name} is founded, with ${agents.map((agent) => agent.name).join(', ')}.`,
    `It lives at ${showAddress(address)}`,
    ...remarks,
    ...unknownRunner,
    ...(moved ? ['', ...moved.report, ...invitations, ''] : []),
    vars.TURNBOT_REPO
      ? 'Next, in its folder: `turnbot setup` adds it to the teams that this host serves.'
      : 'Next, in its folder: `turnbot setup` connects Slack or Discord, and `turnbot start` runs it.',
  ];
  await print(process.stdout, environment.redact(said.join('\n')));
  return 0;
};
