import * as z from 'zod';
import { record } from '../../src/verbs/record.ts';
import { defineVerb } from '../../src/verbs/verb.ts';

const SAID = {
  once: 'Allowed, this once.',
  always: 'Allowed, and this agent will not ask for that again.',
  deny: 'Denied.',
};

export const permit = defineVerb({
  name: 'permit',
  summary: 'Allow or deny what an agent asked to do',
  callers: ['owner'],
  surfaces: ['button'],
  args: z.object({ question: z.coerce.number(), verdict: z.enum(['once', 'always', 'deny']) }),
  positional: ['question', 'verdict'],
  run: (call, { question, verdict }) => record(call, { kind: 'permit', question, verdict }, SAID[verdict]),
});
