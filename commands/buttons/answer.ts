import * as z from 'zod';
import { refuse } from '../../src/rules/refusal.ts';
import { record } from '../../src/verbs/record.ts';
import { defineVerb } from '../../src/verbs/verb.ts';

export const answer = defineVerb({
  name: 'answer',
  summary: 'Answer a question with one of its choices',
  callers: ['owner'],
  surfaces: ['button'],
  args: z.object({ question: z.coerce.number(), choice: z.coerce.number() }),
  positional: ['question', 'choice'],
  run: (call, { question, choice }) =>
    record(
      call,
      async ({ state }) => {
        const asked = state.mail.find(({ id }) => id === question);
        const text = asked?.choices?.[choice - 1];
        return asked && text
          ? { action: { kind: 'entry', agent: asked.from, text, question } }
          : refuse({ why: 'outdated' });
      },
      'Your answer is recorded.',
    ),
});
