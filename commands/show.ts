import * as z from 'zod';
import { ANYONE, defineVerb, FOR_PEOPLE } from '../src/verbs/verb.ts';

export const show = defineVerb({
  name: 'show',
  summary: 'Show an order with what it changed, or a file or folder',
  callers: ANYONE,
  surfaces: FOR_PEOPLE,
  args: z.object({ what: z.string().trim().describe('An order number or a path') }),
  positional: ['what'],
  isReadOnly: true,
  async run({ team }, { what }) {
    const { showOrder, showPath } = await import('../src/verbs/show.ts');
    const order = /^(?:order\s*|#)?(\d+)$/i.exec(what)?.[1];
    return order === undefined ? showPath(team, what) : showOrder(team, Number(order));
  },
});
