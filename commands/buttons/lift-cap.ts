import * as z from 'zod';
import { record } from '../../src/verbs/record.ts';
import { agentArg, defineVerb } from '../../src/verbs/verb.ts';
import { zoneOf } from '../../src/views/time.ts';

export const liftCap = defineVerb({
  name: 'lift-cap',
  summary: 'Allow as much again as a daily cap, for today',
  callers: ['owner'],
  surfaces: ['button'],
  args: z.object({ whose: agentArg.optional() }),
  positional: ['whose'],
  async run(call, { whose: agent }) {
    const { nextMidnight } = await import('../../src/rules/midnight.ts');
    const dayEndsAt = nextMidnight(Date.now(), zoneOf(call.team.state.settings));
    const said = `The ${agent ?? 'team'} goes on, and may use as much again today.`;
    return record(call, { kind: 'lift-cap', agent, dayEndsAt }, said);
  },
});
