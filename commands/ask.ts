import * as z from 'zod';
import { record } from '../src/verbs/record.ts';
import { defineVerb } from '../src/verbs/verb.ts';

export const ask = defineVerb({
  name: 'ask',
  summary: 'Put a question to the owners. Their answer comes as mail',
  callers: ['agent'],
  surfaces: ['cli', 'mcp'],
  args: z.object({
    question: z.string().describe('It must make sense alone, on a phone'),
    choices: z
      .union([z.array(z.string()), z.string()])
      .default([])
      .describe('Answers to offer as buttons: a list, or a|b|c'),
  }),
  positional: ['question'],
  run(call, { question, choices }) {
    const listed = typeof choices === 'string' ? choices.split('|') : choices;
    const said = 'The owners have your question. Go on with what you can, or stop: their answer wakes you.';
    return record(call, { kind: 'ask', text: question, choices: listed }, said);
  },
});
