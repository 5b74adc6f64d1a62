import * as z from 'zod';
import { newId } from '../../src/execute.ts';
import { findAgent } from '../../src/rules/change.ts';
import { EXTERNAL, settingsOf } from '../../src/rules/settings.ts';
import { nameIn, record } from '../../src/verbs/record.ts';
import { agentArg, defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

export const replace = defineVerb({
  name: 'agent replace',
  summary: "Give an agent's seat to a fresh conversation",
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    agent: agentArg.describe('Which agent'),
    runner: z.string().trim().toLowerCase().max(40).optional().describe('claude, codex or external'),
  }),
  positional: ['agent', 'runner'],
  run: (call, args) =>
    record(
      call,
      async ({ state }) => {
        const agent = findAgent(state, args.agent);
        if (typeof agent !== 'string') return agent;
        return {
          action: {
            kind: 'replace',
            agent,
            runner: args.runner ?? settingsOf(state.settings, agent).runner,
            seat: newId(),
          },
        };
      },
      ({ state }) => {
        const agent = nameIn(state, args.agent);
        const isEmpty = (args.runner ?? settingsOf(state.settings, agent).runner) === EXTERNAL;
        return isEmpty
          ? `The seat is empty. In the new conversation, run: turnbot join ${agent}`
          : `A fresh conversation takes over as the ${agent}, with its order and mail.`;
      },
    ),
});
