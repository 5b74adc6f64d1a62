import * as z from 'zod';
import { execute, newId } from '../src/execute.ts';
import { agentOf } from '../src/rules/queries.ts';
import { refuseWith } from '../src/rules/refusal.ts';
import { nameIn } from '../src/verbs/record.ts';
import { ordersOf, showTasks } from '../src/verbs/tasks.ts';
import { ANYONE, agentArg, defineVerb } from '../src/verbs/verb.ts';
import { pastText, roleText } from '../src/views/briefing.ts';

export const join = defineVerb({
  name: 'join',
  summary: "Take an agent's seat for this clone, and read its briefing",
  callers: ANYONE,
  surfaces: ['cli'],
  args: z.object({
    agent: agentArg.describe('Whose seat'),
    'take-over': z.boolean().default(false).describe('Replace the conversation that has it'),
    connect: z.enum(['claude', 'codex']).optional().describe('Set this clone up for claude or codex'),
  }),
  positional: ['agent'],
  async run(call, { agent: typed, 'take-over': takeOver, connect }) {
    const { team, desk, by } = call;
    if (!desk?.sit || !desk.whereabouts) return refuseWith('Run this in a clone of your own.');
    await team.refresh();
    const agent = nameIn(team.state, typed);
    const { who, where } = desk.whereabouts;
    // Joining again keeps the seat. A take-over gets a new one, which shuts out an older conversation in this same folder.
    const held = team.state.agents.find(({ name }) => name === agent)?.seat?.id;
    const isSeated = !takeOver && by.kind === 'agent' && held !== undefined && by.seat === held;
    const seat = isSeated ? held : newId();
    const outcome = isSeated
      ? undefined
      : await execute(team, {
          by: { kind: 'newcomer', who: `${who} on ${where}` },
          action: { kind: 'join', agent, seat, who, where, takeOver },
        });
    if (outcome?.kind === 'refused') {
      if (outcome.why === 'seat-taken' && !(by.kind === 'agent' && by.seat && by.name !== agent)) desk.sit({ agent });
      return outcome;
    }
    desk.sit({ agent, id: seat });
    const tasks = await showTasks({ ...call, by: { kind: 'agent', name: agent, seat } }, agent);
    const past = pastText(await ordersOf(team, agentOf(team.state, agent).lastOrders));
    const parts = [roleText(team.state, agent, 'cli'), past, tasks.card.body, await desk.connect?.(connect)];
    return { ...tasks, card: { ...tasks.card, body: parts.filter(Boolean).join('\n\n') } };
  },
});
