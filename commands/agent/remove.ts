import * as z from 'zod';
import { findAgent } from '../../src/rules/change.ts';
import { refuseWith } from '../../src/rules/refusal.ts';
import { agentPath, editSettings } from '../../src/verbs/edit-settings.ts';
import { nameIn } from '../../src/verbs/record.ts';
import { agentArg, defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

export const remove = defineVerb({
  name: 'agent remove',
  summary: 'Take an agent off the team. Its work and its channel stay',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ agent: agentArg.describe('Which agent') }),
  positional: ['agent'],
  run: (call, { agent: typed }) =>
    editSettings(
      call,
      (files, state) => {
        const agent = findAgent(state, typed);
        if (typeof agent !== 'string') return agent;
        if (agent === state.settings.coordinator) {
          return refuseWith(`The ${agent} coordinates the team. First: ${call.prefix} config coordinator <agent>`);
        }
        files.delete(agentPath(files, agent));
        return undefined;
      },
      `The ${nameIn(call.team.state, typed)} has left the team. I no longer listen in its channel, which you may archive.`,
    ),
});
