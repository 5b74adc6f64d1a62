import * as z from 'zod';
import { addNote } from '../src/verbs/notes.ts';
import { defineVerb, FOR_PEOPLE } from '../src/verbs/verb.ts';

export const fact = defineVerb({
  name: 'fact',
  summary: 'Record a fact for all the agents',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({ text: z.string().describe('The fact') }),
  positional: ['text'],
  shortcut: 'Save as fact',
  run: (call, { text }) => addNote(call, 'fact', text),
});
