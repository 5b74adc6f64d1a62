import * as z from 'zod';
import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, orderArg } from '../../src/verbs/verb.ts';

export const skip = defineVerb({
  name: 'order skip',
  summary: 'Drop an order, so that the rest of its relay goes on',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ order: orderArg.describe('Which order') }),
  positional: ['order'],
  run: (call, { order }) => record(call, { kind: 'cancel', order, as: 'skipped' }, `Order ${order} is skipped.`),
});
