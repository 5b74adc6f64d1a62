import * as z from 'zod';
import { findOrder } from '../../src/rules/change.ts';
import { refuseWith } from '../../src/rules/refusal.ts';
import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, orderArg } from '../../src/verbs/verb.ts';

export const accept = defineVerb({
  name: 'order accept',
  summary: 'Take work that failed the gates as it is',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ order: orderArg.describe('Which order') }),
  positional: ['order'],
  run: (call, { order: id }) =>
    record(
      call,
      async (snapshot) => {
        const { team } = call;
        const order = findOrder(snapshot.state, id);
        if ('why' in order) return order;
        if (!order.handIn) return refuseWith(`Order ${id} has not failed the gates, so there is nothing to accept.`);
        const { judge, keptLook } = await import('../../src/land.ts');
        const look = (await keptLook(team, order)) ?? { head: snapshot.tip, uncommitted: [] };
        const { links, findings, conflicts } = await judge(
          team,
          snapshot,
          order,
          look,
          order.handIn.summary.split('\n', 1).join(''),
        );
        if (conflicts.length > 0)
          return refuseWith(
            `Later work changed the same lines of ${conflicts[0]}. To have it redone: ${call.prefix} order retry ${id}`,
          );
        return { action: { kind: 'accept', order: id }, work: links, findings };
      },
      `Order ${id} is accepted as it is.`,
    ),
});
