import * as z from 'zod';
import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

export const remove = defineVerb({
  name: 'schedule remove',
  summary: 'Remove a schedule',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ schedule: z.coerce.number('give its number').int().describe('Its number') }),
  positional: ['schedule'],
  run: (call, { schedule }) => record(call, { kind: 'unschedule', schedule }, `Schedule ${schedule} is removed.`),
});
