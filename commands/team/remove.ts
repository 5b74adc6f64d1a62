import { answer } from '../../src/verbs/record.ts';
import { defineVerb, noArgs } from '../../src/verbs/verb.ts';

export const remove = defineVerb({
  name: 'team remove',
  summary: 'Stop serving this team. Its repository and channels stay',
  callers: ['owner'],
  surfaces: ['chat'],
  args: noArgs,
  run: async ({ services, team }) =>
    (await services?.removeTeam()) ?? answer(`I no longer serve the team ${team.state.settings.name}.`),
});
