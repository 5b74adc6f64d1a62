import * as z from 'zod';
import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

export const notSecret = defineVerb({
  name: 'team not-secret',
  summary: 'Say that what I took for a secret in your text is none',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    id: z
      .string()
      .regex(/^[\da-f]{12}(,[\da-f]{12})*$/, 'give the id that came with my refusal, and not the text')
      .describe('The id that came with my refusal'),
  }),
  positional: ['id'],
  run: (call, { id }) =>
    record(call, { kind: 'not-secret', digests: id.split(',') }, 'I will let it through from now on. Send it again.'),
});
