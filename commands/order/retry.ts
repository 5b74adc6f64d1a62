import * as z from 'zod';
import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, orderArg } from '../../src/verbs/verb.ts';

export const retry = defineVerb({
  name: 'order retry',
  summary: 'Start a failed or stuck order again, with its work so far',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ order: orderArg.describe('Which order') }),
  positional: ['order'],
  run: (call, { order }) => record(call, { kind: 'retry', order }, `Order ${order} is tried again.`),
});
