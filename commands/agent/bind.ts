import * as z from 'zod';
import { findAgent } from '../../src/rules/change.ts';
import { refuseWith } from '../../src/rules/refusal.ts';
import type { Action } from '../../src/rules/request.ts';
import { record } from '../../src/verbs/record.ts';
import { agentArg, defineVerb } from '../../src/verbs/verb.ts';
import { note } from '../../src/views/card.ts';

const UNUSABLE = 'I cannot use that channel. Invite me to it first, and make sure that no other agent or team has it.';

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
    const { services, team } = call;
    const agent = findAgent(team.state, typed);
    if (typeof agent !== 'string') return agent;
    const channel = await services?.findChannel(name);
    if (!services || !channel) return refuseWith(UNUSABLE);
    const old = team.state.channels.find((one) => one.platform === channel.platform && one.agent === agent);
    const action: Action = { kind: 'register', channels: [{ ...channel, agent }], launch: [] };
    const reply = await record(call, action, `That is now the ${agent}'s channel.`);
    if (reply.kind === 'answer' && old) {
      services.tell(old.id, note(`The ${agent} has moved to another channel. I no longer listen here.`));
    }
    return reply;
  },
});
