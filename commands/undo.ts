import * as z from 'zod';
import type { Edits } from '../src/record/trees.ts';
import { type Refusal, refuse, refuseWith } from '../src/rules/refusal.ts';
import type { Order } from '../src/rules/state.ts';
import { answer, record, reverting } from '../src/verbs/record.ts';
import { type Call, defineVerb, FOR_PEOPLE, orderArg } from '../src/verbs/verb.ts';
import { plural } from '../src/views/numbers.ts';

async function undoable({ team, prefix }: Call, id: number): Promise<Order | Refusal> {
  const order = await team.order(id);
  if (!order) return refuse({ why: 'not-open', order: id, exists: false });
  if (order.status === 'open')
    return refuseWith(`Order ${id} is not finished. To end it and take its work out: ${prefix} order revert ${id}`);
  if (order.status === 'reverted') return refuseWith(`Order ${id} is undone already.`);
  return order.steps ? order : refuseWith(`Order ${id} changed no files.`);
}

export const undo = defineVerb({
  name: 'undo',
  summary: "Take back a finished order's changes, after asking you",
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ order: orderArg.describe('Which order'), yes: z.boolean().optional().describe('Do not ask') }),
  positional: ['order'],
  isReadOnly: true,
  async run(call, { order: id, yes }) {
    const { team } = call;
    const prepare = async ({
      tip,
    }: {
      tip: string;
    }): Promise<{ action: { kind: 'undo'; order: Order }; files: Edits } | Refusal> => {
      const order = await undoable(call, id);
      if ('why' in order) return order;
      const files = await reverting(team, order.steps ?? [], tip);
      return 'why' in files ? files : { action: { kind: 'undo', order }, files };
    };
    if (yes) return record(call, prepare, `Order ${id} is undone. Its work stays in the history.`);

    const plan = await prepare(team.snapshot);
    if ('why' in plan) return plan;
    const question = `Undo order ${id} of the ${plan.action.order.agent} ("${plan.action.order.summary}")? That changes ${plural(plan.files.size, 'file')}.`;
    return answer({
      lines: [[question], ...[...plan.files.keys()].slice(0, 5).map((path) => [path])],
      buttons: [{ label: 'Undo', action: `undo ${id} --yes`, style: 'danger' }],
    });
  },
});
