import { basename, resolve } from 'node:path';
import { SetupError, withKey } from '../host/environment.ts';
import { foundTeam } from '../host/found-team.ts';
import { recordFrom } from '../host/templates.ts';
import { findPlace } from '../record/own-clone.ts';
import { agentNameOf } from '../record/settings.ts';
import { withAgentValues } from '../verbs/edit-settings.ts';
import { type Command, print, readOptions } from './command.ts';

export const run: Command = async (environment, argv) => {
  const options = {
    template: { type: 'string', default: 'blank' },
    name: { type: 'string' },
    runner: { type: 'string' },
  } as const;
  const { values, positionals } = readOptions('init', argv, options, true);
  const place = await findPlace(resolve(environment.cwd, positionals[0] ?? '.'), environment.vars);
  if (!place) throw new SetupError('This folder is not a git repository. First: git init');

  const name = values.name ?? basename(place.root).slice(0, 40);
  const timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const files = recordFrom(environment.root, values.template, { name, timeZone });
  const agents = [...files].filter(([path]) => agentNameOf(path));
  for (const [path, text] of values.runner ? agents : [])
    files.set(path, withAgentValues(path, text, { runner: values.runner }));
  const { address, madeRemote } = await foundTeam(environment, place, files);
  withKey(environment);

  const said = [
    `The team ${name} is founded, with ${agents.map(([path]) => agentNameOf(path)).join(', ')}.`,
    madeRemote ? `It had no remote, so I made one: ${address}` : `Its repository is ${address}`,
    'Next: `turnbot setup` connects Slack or Discord, and `turnbot start` in this folder runs it.',
  ];
  await print(process.stdout, environment.redact(said.join('\n')));
  return 0;
};
