import * as z from 'zod';
import { coverOf } from '../../src/rules/permission-scope.ts';
import type { State } from '../../src/rules/state.ts';
import { record } from '../../src/verbs/record.ts';
import { defineVerb } from '../../src/verbs/verb.ts';

const SAID = { once: 'Allowed, this once.', deny: 'Denied.' };

function saidOfAlways(before: State, id: number): string {
  const question = before.mail.find((open) => open.id === id);
  return question ? `Always allowed for the ${question.from}: ${coverOf(question.text)}.` : 'Always allowed.';
}

export const permit = defineVerb({
  name: 'permit',
  summary: 'Allow or deny what an agent asked to do',
  callers: ['owner'],
  surfaces: ['button'],
  args: z.object({ question: z.coerce.number(), verdict: z.enum(['once', 'always', 'deny']) }),
  positional: ['question', 'verdict'],
  run: (call, { question, verdict }) =>
    record(call, { kind: 'permit', question, verdict }, ({ before }) =>
      verdict === 'always' ? saidOfAlways(before, question) : SAID[verdict],
    ),
});
