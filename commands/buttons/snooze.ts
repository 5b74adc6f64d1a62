import * as z from 'zod';
import { answer } from '../../src/verbs/record.ts';
import { defineVerb } from '../../src/verbs/verb.ts';

export const snooze = defineVerb({
  name: 'snooze',
  summary: 'Hear nothing more of an alert for eight hours',
  callers: ['owner'],
  surfaces: ['button'],
  args: z.object({ alert: z.string() }),
  positional: ['alert'],
  async run({ services }, { alert }) {
    services?.snooze(alert);
    return answer('I will not remind you of this for eight hours.');
  },
});
