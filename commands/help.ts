import * as z from 'zod';
import { helpCard } from '../src/verbs/help.ts';
import { roleOf, verbsOn } from '../src/verbs/invoke.ts';
import { answer } from '../src/verbs/record.ts';
import { ANYONE, defineVerb, FOR_PEOPLE } from '../src/verbs/verb.ts';

export const help = defineVerb({
  name: 'help',
  summary: 'List the commands, or explain one',
  callers: ANYONE,
  surfaces: FOR_PEOPLE,
  args: z.object({ command: z.string().optional().describe('Which command') }),
  positional: ['command'],
  isReadOnly: true,
  async run({ verbs, surface, prefix, by }, { command }) {
    const offered = verbsOn(verbs, surface).filter(({ callers }) => callers.includes(roleOf(by)));
    return answer(helpCard(offered, prefix, command));
  },
});
