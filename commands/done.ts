import * as z from 'zod';
import { withWork } from '../src/execute.ts';
import { runningOrder } from '../src/rules/hand-in.ts';
import { OWNER } from '../src/rules/names.ts';
import { refuse } from '../src/rules/refusal.ts';
import type { ActionOf } from '../src/rules/request.ts';
import { shortId } from '../src/rules/short-id.ts';
import { misuse } from '../src/verbs/parse.ts';
import { answer, ordersWritten, placeText, record } from '../src/verbs/record.ts';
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
  return record(
    call,
    async (snapshot) => {
      const order = runningOrder(snapshot.state, OWNER, action.order);
      if ('why' in order) return order;
      return { action, findings: await (await withWork(call.team, snapshot, [])).gate(order) };
    },
    ({ events }) =>
      events.some(({ kind }) => kind === 'done')
        ? 'Marked done.'
        : 'The work does not pass the gates, so it went back to its agent.',
  );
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
    if (call.by.kind === 'owner')
      return blocked ? refuse({ why: 'not-allowed', who: 'agents' }) : markDone(call, action);
    if (!call.desk) return refuse({ why: 'not-allowed', who: 'agents' });

    const landed = await call.desk.handIn(blocked ? { kind: 'block', order, reason: summary } : action);
    if (landed.kind === 'refused') return landed;
    const { state, events } = landed;
    const finished = events.find((event) => event.kind === 'done');
    if (!finished) return answer('The order is parked with its work, and the owners are asked to decide. Stop here.');
    const commit = shortId(finished.steps.at(-1)?.to ?? landed.commit);
    const held = ordersWritten(landed)
      .filter(({ isHeld }) => isHeld)
      .map((written) => placeText(state, written));
    const turn = state.turn ? `The ${state.turn.agent} has the turn.` : 'The turn is free.';
    return answer([`Order ${finished.order} is done, as commit ${commit}. ${turn}`, ...held].join('\n'));
  },
});
