import * as z from 'zod';
import type { Oid } from '../src/record/objects.ts';
import { type Refusal, refuse, refuseWith } from '../src/rules/refusal.ts';
import type { ActionOf } from '../src/rules/request.ts';
import { ownSteps } from '../src/team/own-steps.ts';
import { type Reverted, reverting } from '../src/verbs/changes.ts';
import { answer, record } from '../src/verbs/record.ts';
import { type Call, defineVerb, FOR_PEOPLE, orderArg } from '../src/verbs/verb.ts';
import { type Card, note } from '../src/views/card.ts';
import { plural } from '../src/views/numbers.ts';

const FILES_SHOWN = 5;

interface Undoing extends Reverted {
  action: ActionOf<'undo'>;
  others: string[];
}

async function undoing({ team, prefix }: Call, id: number, tip: Oid): Promise<Undoing | Refusal> {
  const order = await team.order(id);
  if (!order) return refuse({ why: 'not-open', order: id, exists: false });
  if (order.status === 'open') {
    return refuseWith(`Order ${id} is not finished. To end it and take its work out: ${prefix} order revert ${id}`);
  }
  if (order.status === 'reverted') return refuseWith(`Order ${id} is undone already.`);
  if (!order.steps) return refuseWith(`Order ${id} changed no files.`);
  const { steps, others } = await ownSteps(team.repo, order);
  const reverted = await reverting(team, steps, tip);
  if ('why' in reverted) return reverted;
  if (reverted.paths.length === 0)
    return refuseWith(`The changes of order ${id} are gone already, so there is nothing to undo.`);
  return { action: { kind: 'undo', order }, others, ...reverted };
}

function confirmation({ action: { order }, paths, others }: Undoing): Card {
  const left = others.length > 0 ? ` What was pushed as ${others.join(', ')} stays.` : '';
  const question = `Undo order ${order.id} of the ${order.agent} ("${order.summary}")?`;
  return {
    ...note(`${question} That changes ${plural(paths.length, 'file')}.${left}`, ...paths.slice(0, FILES_SHOWN)),
    buttons: [{ label: 'Undo', action: `undo ${order.id} --yes`, style: 'danger' }],
  };
}

export const undo = defineVerb({
  name: 'undo',
  summary: "Take back a finished order's changes, after asking you",
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ order: orderArg.describe('Which order'), yes: z.boolean().optional().describe('Do not ask') }),
  positional: ['order'],
  isReadOnly: true,
  async run(call, { order, yes }) {
    const said = `Order ${order} is undone. Its work stays in the history.`;
    if (yes) return record(call, ({ tip }) => undoing(call, order, tip), said);
    const planned = await undoing(call, order, call.team.snapshot.tip);
    return 'why' in planned ? planned : answer(confirmation(planned));
  },
});
