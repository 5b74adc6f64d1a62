import * as z from 'zod';
import { findAgent } from '../src/rules/change.ts';
import { titleOf } from '../src/rules/limits.ts';
import { OWNER } from '../src/rules/names.ts';
import { mailFor } from '../src/rules/queries.ts';
import { refuse } from '../src/rules/refusal.ts';
import { checkSeat } from '../src/rules/seats.ts';
import { answer } from '../src/verbs/record.ts';
import { showInbox } from '../src/verbs/tasks.ts';
import { agentArg, defineVerb, EVERYWHERE } from '../src/verbs/verb.ts';

export const inbox = defineVerb({
  name: 'inbox',
  summary: 'Read your order and your unread mail',
  callers: ['agent', 'owner'],
  surfaces: EVERYWHERE,
  args: z.object({ agent: agentArg.optional().describe("Owners: look at this agent's mail, leaving it unread") }),
  positional: ['agent'],
  isReadOnly: true,
  async run(call, { agent }) {
    const { by } = call;
    const { state } = call.team;
    const whose = agent === undefined ? undefined : findAgent(state, agent);
    if (typeof whose === 'object') return whose;
    if (by.kind === 'agent') {
      if (whose && whose !== by.name) return refuse({ why: 'not-allowed', who: 'owners' });
      return checkSeat(state, by) ?? showInbox(call, by.name);
    }
    const lines = mailFor(state, whose ?? OWNER).map(
      ({ from, text, isHeld }) => `From ${from}${isHeld ? ' (held)' : ''}: ${titleOf(text)}`,
    );
    if (lines.length > 0) return answer(lines.join('\n'));
    return answer(whose ? `The ${whose} has no unread mail.` : 'No question is waiting for you.');
  },
});
