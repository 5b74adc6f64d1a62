import * as z from 'zod';
import { refuse } from '../../src/rules/refusal.ts';
import { reverting } from '../../src/verbs/changes.ts';
import { record } from '../../src/verbs/record.ts';
import { agentArg, defineVerb } from '../../src/verbs/verb.ts';

export const stray = defineVerb({
  name: 'stray',
  summary: 'Keep or undo what an agent changed out of turn',
  callers: ['owner'],
  surfaces: ['button'],
  args: z.object({ agent: agentArg, verdict: z.enum(['accept', 'revert']) }),
  positional: ['agent', 'verdict'],
  run: (call, { agent, verdict }) =>
    record(
      call,
      async ({ state, tip }) => {
        const strays = state.agents.find(({ name }) => name === agent)?.strays;
        if (!strays) return refuse({ why: 'outdated' });
        if (verdict === 'accept') return { action: { kind: 'clear-strays', agent } };
        const reverted = await reverting(call.team, strays, tip);
        return 'why' in reverted
          ? reverted
          : { action: { kind: 'clear-strays', agent, isReverted: true }, tree: reverted.tree };
      },
      verdict === 'accept' ? 'The change stays.' : 'The change is undone.',
    ),
});
