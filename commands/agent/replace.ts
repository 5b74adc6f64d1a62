import * as z from 'zod';
import { newId } from '../../src/record/new-id.ts';
import { findAgent } from '../../src/rules/change.ts';
import { agentOf, runnerOf } from '../../src/rules/queries.ts';
import { EXTERNAL, settingsOf } from '../../src/rules/settings.ts';
import { runnerRemark } from '../../src/verbs/agent-form.ts';
import { editAgent } from '../../src/verbs/edit-settings.ts';
import { record } from '../../src/verbs/record.ts';
import { agentArg, defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

/** Only the bot's host knows whether the runner in an agent's file launches a conversation or just wakes one. */
function outcomeText(agent: string, runner: string, named: string): string {
  if (runner !== EXTERNAL) return `A fresh conversation takes over as the ${agent}, with its order and mail.`;
  const where = named === EXTERNAL ? 'In the new conversation' : `Unless the bot launches ${named} for it`;
  return `The seat is empty. ${where}, run this in a clone of the repository: turnbot join ${agent}`;
}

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
  async run(call, args) {
    const { team } = call;
    if (!call.isCurrent) await team.refresh();
    const agent = findAgent(team.state, args.agent);
    if (typeof agent !== 'string') return agent;
    // The bot takes every empty seat whose agent's file names a runner.
    if (args.runner === EXTERNAL && settingsOf(team.state.settings, agent).runner !== EXTERNAL) {
      const edited = await editAgent({ ...call, id: undefined }, agent, { runner: EXTERNAL });
      if (edited.kind === 'refused') return edited;
    }
    const runner = args.runner ?? runnerOf(agentOf(team.state, agent)) ?? EXTERNAL;
    const named = settingsOf(team.state.settings, agent).runner;
    const said = outcomeText(agent, runner, named) + runnerRemark(call, runner);
    return record(call, { kind: 'replace', agent, runner, seat: newId() }, said);
  },
});
