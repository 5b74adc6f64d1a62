import * as z from 'zod';
import { findAgent } from '../../src/rules/change.ts';
import { refuseWith } from '../../src/rules/refusal.ts';
import { record } from '../../src/verbs/record.ts';
import { agentArg, defineVerb } from '../../src/verbs/verb.ts';

export const bind = defineVerb({
  name: 'agent bind',
  summary: 'Use an existing channel for an agent',
  callers: ['owner'],
  surfaces: ['chat'],
  args: z.object({
    agent: agentArg.describe('Which agent'),
    channel: z.string().optional().describe('Which channel, if not this one'),
  }),
  positional: ['agent', 'channel'],
  async run(call, { agent: typed, channel: name }) {
    const { state } = call.team;
    const agent = findAgent(state, typed);
    if (typeof agent !== 'string') return agent;
    const channel = await call.services?.findChannel(name);
    if (!channel)
      return refuseWith(
        'I cannot use that channel. Invite me to it first, and make sure that no other agent or team has it.',
      );
    return record(
      call,
      { kind: 'register', channels: [{ ...channel, agent }], launch: [] },
      `That is now the ${agent}'s channel.`,
    );
  },
});
