import * as z from 'zod';
import { agentOf, runnerOf, turnOf } from '../../src/rules/queries.ts';
import type { Recorded } from '../../src/team/build-commit.ts';
import { nameIn, record } from '../../src/verbs/record.ts';
import { agentArg, defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

function stoppedText({ before, state }: Recorded, agent: string): string {
  const parked =
    turnOf(before, agent) ?? state.queue.find((order) => order.agent === agent && order.trouble === 'halted');
  const next = turnOf(state, agent);
  return [
    runnerOf(agentOf(state, agent))
      ? `The ${agent} is stopped.`
      : `The ${agent} runs elsewhere, so I cannot end its conversation.`,
    parked && `Order ${parked.id} is parked with its work, until you let it go on or cancel it.`,
    next && `Its order ${next.id} begins now.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export const stop = defineVerb({
  name: 'agent stop',
  summary: 'End whatever an agent is doing. Its order is parked with its work',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ agent: agentArg.describe('Which agent') }),
  positional: ['agent'],
  run: (call, { agent }) =>
    record(call, { kind: 'stop', agent }, (recorded) => stoppedText(recorded, nameIn(recorded.state, agent))),
});
