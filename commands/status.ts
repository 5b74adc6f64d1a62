import * as z from 'zod';
import { answer } from '../src/verbs/record.ts';
import { ANYONE, defineVerb, EVERYWHERE } from '../src/verbs/verb.ts';
import { statusCard, statusJson } from '../src/views/status.ts';
import { span } from '../src/views/time.ts';

export const status = defineVerb({
  name: 'status',
  summary: 'Show who has the turn, the queue and each agent',
  callers: ANYONE,
  surfaces: EVERYWHERE,
  args: z.object({ json: z.boolean().optional().describe('As JSON') }),
  isReadOnly: true,
  async run({ team: { state } }, { json }) {
    const now = Date.now();
    if (json) return answer(JSON.stringify(statusJson(state, now)));
    return answer(statusCard(state, now, (time) => `for ${span(now - time)}`));
  },
});
