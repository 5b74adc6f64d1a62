import * as z from 'zod';
import { findOrder } from '../../src/rules/change.ts';
import { reverting } from '../../src/verbs/changes.ts';
import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, orderArg } from '../../src/verbs/verb.ts';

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
        const files = await reverting(call.team, order.steps ?? [], tip);
        return 'why' in files ? files : { action: { kind: 'cancel', order: id, as: 'reverted' }, files };
      },
      `Order ${id} is ended, and its work is taken out.`,
    ),
});
