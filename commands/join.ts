import * as z from 'zod';
import { newId } from '../src/record/new-id.ts';
import { agentOf } from '../src/rules/queries.ts';
import { refuseWith } from '../src/rules/refusal.ts';
import type { Actor } from '../src/rules/request.ts';
import type { State } from '../src/rules/state.ts';
import { execute } from '../src/team/execute.ts';
import { ordersOf } from '../src/team/find-orders.ts';
import { nameIn } from '../src/verbs/record.ts';
import { showTasks } from '../src/verbs/tasks.ts';
import { ANYONE, agentArg, defineVerb } from '../src/verbs/verb.ts';
import { pastText, roleText } from '../src/views/briefing.ts';
import { paragraphs } from '../src/views/markdown.ts';

/** The agent's seat, if it is the caller who has it. */
function seatHeldBy(by: Actor, state: State, agent: string): string | undefined {
  const held = state.agents.find(({ name }) => name === agent)?.seat?.id;
  return by.kind === 'agent' && by.seat === held ? held : undefined;
}

export const join = defineVerb({
  name: 'join',
  summary: "Take an agent's seat for this clone, and read its briefing",
  callers: ANYONE,
  surfaces: ['cli', 'mcp'],
  args: z.object({
    agent: agentArg.describe('Whose seat'),
    'take-over': z.boolean().default(false).describe('Replace the conversation that has it'),
    connect: z.enum(['claude', 'codex']).optional().describe('Set this clone up for claude or codex'),
  }),
  positional: ['agent'],
  async run(call, { agent: typed, 'take-over': takeOver, connect }) {
    const { team, desk, by, surface } = call;
    if (!desk?.sit || !desk.whereabouts) return refuseWith('Run this in a clone of your own.');
    await team.refresh();
    const agent = nameIn(team.state, typed);

    // Joining again keeps the seat. A take-over gets a new one, which shuts out an older conversation in this folder.
    let seat = takeOver ? undefined : seatHeldBy(by, team.state, agent);
    if (seat === undefined) {
      seat = newId();
      const { who, where } = desk.whereabouts;
      const outcome = await execute(team, {
        by: { kind: 'newcomer', who: `${who} on ${where}` },
        action: { kind: 'join', agent, seat, who, where, takeOver },
      });
      if (outcome.kind === 'refused') {
        if (outcome.why === 'seat-taken') desk.sit({ agent });
        return outcome;
      }
    }
    desk.sit({ agent, id: seat });

    const tasks = await showTasks({ ...call, by: { kind: 'agent', name: agent, seat } }, agent);
    const hasTools = surface === 'mcp' || connect !== undefined;
    const role = roleText(team.state, agent, hasTools ? 'connected' : 'cli');
    const past = pastText(await ordersOf(team, agentOf(team.state, agent).lastOrders));
    const setUp = surface === 'mcp' && connect === undefined ? undefined : await desk.connect?.(connect);
    const body = paragraphs(role, past, tasks.card.body, setUp);
    return { ...tasks, card: { ...tasks.card, body } };
  },
});
