import * as z from 'zod';
import { readSettings } from '../../src/record/settings.ts';
import { refuse, refuseWith } from '../../src/rules/refusal.ts';
import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

export const approve = defineVerb({
  name: 'team approve',
  summary: 'Put settings that someone pushed into force',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ commit: z.string().optional().describe('Only if this is the change that waits') }),
  positional: ['commit'],
  run(call, { commit }) {
    // What the owner saw is what is approved, even if more is pushed while this is on its way.
    const seen = commit ?? call.team.state.proposal?.commit;
    return record(
      call,
      async ({ state: { proposal }, tip, isForeign }) => {
        if (isForeign) return { action: { kind: 'adopt' } };
        if (!proposal) return refuseWith('No change to the settings is waiting.');
        if (seen !== undefined && !proposal.commit.startsWith(seen)) return refuse({ why: 'outdated' });
        return { action: { kind: 'configure', settings: await readSettings(call.team.repo.objects, tip) } };
      },
      'Approved.',
    );
  },
});
