import * as z from 'zod';
import { agentNames } from '../src/rules/queries.ts';
import type { State } from '../src/rules/state.ts';
import { nameIn, record } from '../src/verbs/record.ts';
import { agentArg, defineVerb, FOR_PEOPLE } from '../src/verbs/verb.ts';

function heldIn({ queue, mail }: State): number {
  return [...queue, ...mail].filter(({ isHeld }) => isHeld).length;
}

export const wake = defineVerb({
  name: 'wake',
  summary: 'Refill the budget of one agent or all, and let what is held go on',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ agent: agentArg.optional().describe('One agent, or all') }),
  positional: ['agent'],
  run(call, { agent: typed }) {
    const { state } = call.team;
    const agent = typed?.toLowerCase() === 'all' && !agentNames(state).includes('all') ? undefined : typed;
    const whose = agent ? `The ${nameIn(state, agent)}'s budget is` : 'All budgets are';
    return record(call, { kind: 'wake', agent }, ({ before, state: after }) => {
      const held = heldIn(after) < heldIn(before) ? ', and what was held goes on' : '';
      const runners = after.signedOut.map(({ runner }) => runner).join(' and ');
      const retry = runners && `I try ${runners} again. The alert stays until that has worked. `;
      return `${retry}${whose} full again${held}.`;
    });
  },
});
