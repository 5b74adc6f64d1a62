import * as z from 'zod';
import { authorToClaim } from '../src/rules/queries.ts';
import { refuse } from '../src/rules/refusal.ts';
import type { ActionOf } from '../src/rules/request.ts';
import { shortId } from '../src/rules/short-id.ts';
import type { Recorded } from '../src/team/build-commit.ts';
import { misuse } from '../src/verbs/parse.ts';
import { ordersWritten, placeText } from '../src/verbs/placing.ts';
import { answer } from '../src/verbs/record.ts';
import { agentArg, type Call, defineVerb, EVERYWHERE, orderArg, type Reply } from '../src/verbs/verb.ts';
import { paragraphs } from '../src/views/markdown.ts';

/** An owner closes the running order on what its agent has pushed. The gates still apply. */
async function closeAsOwner(call: Call, action: ActionOf<'done'>): Promise<Reply> {
  // On a host with the key, an agent that forgot to join must not close its order with nothing landed.
  if (action.order === undefined && call.surface === 'cli') {
    return misuse(
      'You are acting as an owner, who lands no work. Agents: run turnbot join <agent>. Owners: give --order.',
      call.prefix,
    );
  }
  const { markDone } = await import('../src/team/overrule.ts');
  const outcome = await markDone(call.team, { id: call.id, by: call.by }, action);
  if (outcome.kind === 'refused') return outcome;
  const hasFailed = outcome.events.some(({ kind }) => kind === 'reopened');
  const { turn } = outcome.before;
  const author = turn && authorToClaim(turn);
  const claimed = author ? ` What was pushed as ${author} counts as the ${turn.agent}'s.` : '';
  return answer(
    (hasFailed ? 'The work does not pass the gates, so it went back to its agent.' : 'Marked done.') + claimed,
  );
}

function landedText(landed: Recorded): string {
  const { state, events } = landed;
  const finished = events.find((event) => event.kind === 'done');
  if (!finished && state.turn?.awaitsGates) {
    const cause = 'This machine has no sandbox for the gate scripts, so the bot runs them.';
    return `The work on order ${state.turn.id} is pushed, but not done yet. ${cause} If it fails them, you get the order again.`;
  }
  if (!finished) return 'The order is parked with its work, and the owners are asked to decide. Stop here.';
  const commit = shortId(finished.steps.at(-1)?.to ?? landed.commit);
  const turn = state.turn ? `The ${state.turn.agent} has the turn.` : 'The turn is free.';
  const held = ordersWritten(landed).filter(({ isHeld }) => isHeld);
  const remarks = held.map((order) => placeText(state, order));
  if (finished.steps.length === 0) remarks.unshift('It changed no file.');
  return [`Order ${finished.order} is done, as commit ${commit}. ${turn}`, ...remarks].join('\n');
}

function keptRemarks({ events }: Recorded): string[] {
  return events.flatMap((event) => {
    if (event.kind !== 'kept') return [];
    if (event.on === 'branch') return `Your work is kept on the branch ${event.ref}.`;
    return `Your work holds a secret, or the repository does not take it. So it is kept on this machine only, as ${event.ref}.`;
  });
}

export const done = defineVerb({
  name: 'done',
  summary: 'Finish the running order: check the work, land it and pass the turn',
  callers: ['agent', 'owner'],
  surfaces: EVERYWHERE,
  args: z.object({
    summary: z.string().describe('One sentence on what was done'),
    result: z.string().trim().optional().describe("A longer report, kept in the order's file"),
    order: orderArg.optional().describe('The order meant'),
    next: agentArg.optional().describe('Also assign to this agent, with the summary as the text'),
    rework: z.boolean().optional().describe('Send the relay back one leg'),
    blocked: z.boolean().optional().describe('It cannot be done; the summary says why'),
    attach: z.string().optional().describe('A file in the repository to post in the channel'),
  }),
  positional: ['summary'],
  async run(call, { summary, result, order = call.desk?.orderInHand(), next, rework, blocked, attach }) {
    const paths = attach === undefined ? undefined : [attach.replace(/^\.\//, '')];
    // The result takes the summary's place in the order's file, so it opens with the summary.
    const whole = result && summary.trim() ? paragraphs(summary, result) : undefined;
    const action: ActionOf<'done'> = {
      kind: 'done',
      order,
      summary,
      result: whole,
      next,
      isRework: rework,
      attach: paths,
    };
    if (call.by.kind === 'owner' && !blocked) return closeAsOwner(call, action);
    if (call.by.kind === 'owner' || !call.desk) return refuse({ why: 'not-allowed', who: 'agents' });
    const remarks = (await call.desk.remarks?.()) ?? [];
    const landed = await call.desk.handIn(blocked ? { kind: 'block', order, reason: whole ?? summary } : action);
    return landed.kind === 'refused'
      ? landed
      : answer([landedText(landed), ...keptRemarks(landed), ...remarks].join('\n'));
  },
});
