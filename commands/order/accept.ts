import * as z from 'zod';
import { findOrder } from '../../src/rules/change.ts';
import { titleOf } from '../../src/rules/limits.ts';
import { refuseWith } from '../../src/rules/refusal.ts';
import type { Snapshot } from '../../src/team/absorb/snapshot.ts';
import { type Preparing, record } from '../../src/verbs/record.ts';
import { type Call, defineVerb, FOR_PEOPLE, orderArg } from '../../src/verbs/verb.ts';

async function accepting({ team, prefix }: Call, id: number, snapshot: Snapshot): Preparing {
  const order = findOrder(snapshot.state, id);
  if ('why' in order) return order;
  if (!order.handIn) return refuseWith(`Order ${id} has not failed the gates, so there is nothing to accept.`);
  const { judge, keptLook } = await import('../../src/team/judge.ts');
  const look = (await keptLook(team, order)) ?? { head: snapshot.tip, uncommitted: [] };
  const subject = titleOf(order.handIn.summary);
  const { links, findings, conflicts } = await judge(team, snapshot, { order, look, subject });
  if (conflicts.length === 0) return { action: { kind: 'accept', order: id }, work: links, findings };
  const cause = `Later work changed the same lines of ${conflicts[0]}.`;
  return refuseWith(`${cause} To have it redone: ${prefix} order retry ${id}`);
}

export const accept = defineVerb({
  name: 'order accept',
  summary: 'Take work that failed the gates as it is',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ order: orderArg.describe('Which order') }),
  positional: ['order'],
  run: (call, { order }) =>
    record(call, (snapshot) => accepting(call, order, snapshot), `Order ${order} is accepted as it is.`),
});
