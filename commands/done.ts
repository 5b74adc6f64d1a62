import * as z from 'zod';
import { runningOrder } from '../src/rules/hand-in.ts';
import { OWNER } from '../src/rules/names.ts';
import { refuse } from '../src/rules/refusal.ts';
import type { ActionOf } from '../src/rules/request.ts';
import { shortId } from '../src/rules/short-id.ts';
import { Replay } from '../src/team/absorb/replay.ts';
import type { Snapshot } from '../src/team/absorb/snapshot.ts';
import type { Recorded } from '../src/team/build-commit.ts';
import { misuse } from '../src/verbs/parse.ts';
import { ordersWritten, placeText } from '../src/verbs/placing.ts';
import { answer, type Preparing, record } from '../src/verbs/record.ts';
import { agentArg, type Call, defineVerb, EVERYWHERE, orderArg, type Reply } from '../src/verbs/verb.ts';

/** An owner closes the running order on what its agent has pushed. The gates still apply. */
async function markDone(call: Call, action: ActionOf<'done'>): Promise<Reply> {
  // On a host with the key, an agent that forgot to join must not close its order with nothing landed.
  if (action.order === undefined && call.surface === 'cli') {
    return misuse(
      'You are acting as an owner, who lands no work. Agents: run turnbot join <agent>. Owners: give --order.',
      call.prefix,
    );
  }
  const prepare = async (snapshot: Snapshot): Preparing => {
    const order = runningOrder(snapshot.state, OWNER, action.order);
    if ('why' in order) return order;
    return { action, findings: await new Replay(call.team, snapshot).gate(order) };
  };
  return record(call, prepare, ({ events }) => {
    const hasPassed = events.some(({ kind }) => kind === 'done');
    return hasPassed ? 'Marked done.' : 'The work does not pass the gates, so it went back to its agent.';
  });
}

function landedText(landed: Recorded): string {
  const { state, events } = landed;
  const finished = events.find((event) => event.kind === 'done');
  if (!finished) return 'The order is parked with its work, and the owners are asked to decide. Stop here.';
  const commit = shortId(finished.steps.at(-1)?.to ?? landed.commit);
  const turn = state.turn ? `The ${state.turn.agent} has the turn.` : 'The turn is free.';
  const held = ordersWritten(landed).filter(({ isHeld }) => isHeld);
  const remarks = held.map((order) => placeText(state, order));
  return [`Order ${finished.order} is done, as commit ${commit}. ${turn}`, ...remarks].join('\n');
}

export const done = defineVerb({
  name: 'done',
  summary: 'Finish the running order: check the work, land it and pass the turn',
  callers: ['agent', 'owner'],
  surfaces: EVERYWHERE,
  args: z.object({
    summary: z.string().describe('One sentence on what was done'),
    order: orderArg.optional().describe('The order meant'),
    next: agentArg.optional().describe('Also assign to this agent, with the summary as the text'),
    rework: z.boolean().optional().describe('Send the relay back one leg'),
    blocked: z.boolean().optional().describe('It cannot be done; the summary says why'),
    attach: z.string().optional().describe('A file in the repository to post in the channel'),
  }),
  positional: ['summary'],
  async run(call, { summary, order = call.desk?.orderInHand(), next, rework, blocked, attach }) {
    const paths = attach === undefined ? undefined : [attach.replace(/^\.\//, '')];
    const action: ActionOf<'done'> = { kind: 'done', order, summary, next, isRework: rework, attach: paths };
    if (call.by.kind === 'owner' && !blocked) return markDone(call, action);
    if (call.by.kind === 'owner' || !call.desk) return refuse({ why: 'not-allowed', who: 'agents' });
    const landed = await call.desk.handIn(blocked ? { kind: 'block', order, reason: summary } : action);
    return landed.kind === 'refused' ? landed : answer(landedText(landed));
  },
});
