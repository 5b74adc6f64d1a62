import * as z from 'zod';
import { record } from '../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, orderArg } from '../src/verbs/verb.ts';

export const cancel = defineVerb({
  name: 'cancel',
  summary: 'End the running order, or the one named. Unfinished work is kept',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    order: orderArg.optional().describe('Which order'),
    relay: z.boolean().optional().describe('The rest of its relay too'),
  }),
  positional: ['order'],
  run: (call, { order, relay }) =>
    record(call, { kind: 'cancel', order, as: 'cancelled', wholeRelay: relay }, ({ events }) => {
      const ids = events.flatMap((event) => (event.kind === 'stopped' ? event.order : []));
      return ids.length > 1 ? `Orders ${ids.join(', ')} are cancelled.` : `Order ${ids[0]} is cancelled.`;
    }),
});
