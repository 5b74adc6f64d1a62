import * as z from 'zod';
import { findOrder } from '../../src/rules/change.ts';
import { openOrder, stepsOf } from '../../src/rules/queries.ts';
import type { Order } from '../../src/rules/state.ts';
import { ownSteps } from '../../src/team/own-steps.ts';
import { reverting } from '../../src/verbs/changes.ts';
import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, orderArg } from '../../src/verbs/verb.ts';

function revertedText(id: number, order: Order | undefined): string {
  const fate = order && stepsOf(order) ? 'its work is taken out' : 'none of its work had landed';
  const author = order?.unnamedWork?.author ?? order?.dispute?.author;
  const left = author ? ` Anything else that was pushed as ${author} names no agent, so it stays.` : '';
  return `Order ${id} is ended, and ${fate}.${left}`;
}

export const revert = defineVerb({
  name: 'order revert',
  summary: 'End an open order and take out the work pushed for it',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ order: orderArg.describe('Which order') }),
  positional: ['order'],
  run: (call, { order: id }) =>
    record(
      call,
      async ({ state, tip }) => {
        const order = findOrder(state, id);
        if ('why' in order) return order;
        const reverted = await reverting(call.team, (await ownSteps(call.team.repo, order)).steps, tip);
        return 'why' in reverted
          ? reverted
          : { action: { kind: 'cancel', order: id, as: 'reverted' }, tree: reverted.tree };
      },
      ({ before }) => revertedText(id, openOrder(before, id)),
    ),
});
