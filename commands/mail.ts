import * as z from 'zod';
import { foldCase, OWNER } from '../src/rules/names.ts';
import { refuseWith } from '../src/rules/refusal.ts';
import { HELD } from '../src/verbs/placing.ts';
import { nameIn, record } from '../src/verbs/record.ts';
import { ANYONE, agentArg, defineVerb, EVERYWHERE } from '../src/verbs/verb.ts';

export const mail = defineVerb({
  name: 'mail',
  summary: "Write to an agent. An owner's mail also refills its budget",
  callers: ANYONE,
  surfaces: EVERYWHERE,
  args: z.object({ agent: agentArg.describe('Who gets it'), text: z.string().describe('What to say') }),
  positional: ['agent', 'text'],
  async run(call, { agent, text }) {
    const { by, team, desk } = call;
    const to = nameIn(team.state, agent);
    if (by.kind === 'owner') {
      return record(call, { kind: 'entry', agent, text }, `Sent to the ${to}, whose budget is full again.`);
    }
    if (by.kind === 'newcomer' && desk?.seatWanted !== to) {
      return refuseWith(
        'This clone has not joined the team, so it can only read. To act as an agent: turnbot join <agent>',
      );
    }
    if (foldCase(agent) === OWNER) {
      return record(call, { kind: 'ask', text, choices: [] }, 'The owners have your question.');
    }
    return record(call, { kind: 'mail', agent, text }, ({ state }) =>
      state.mail.at(-1)?.isHeld ? `The mail is ${HELD}` : `Sent to the ${to}.`,
    );
  },
});
