import * as z from 'zod';
import { addNote } from '../src/verbs/notes.ts';
import { defineVerb, FOR_PEOPLE } from '../src/verbs/verb.ts';

export const decide = defineVerb({
  name: 'decide',
  summary: 'Record a decision for all the agents',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ text: z.string().describe('The decision') }),
  positional: ['text'],
  run: (call, { text }) => addNote(call, 'decision', text),
});
