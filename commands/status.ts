import * as z from 'zod';
import { withLiveUsage } from '../src/rules/usage.ts';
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
  async run({ team, runs }, { json }) {
    const now = Date.now();
    const { running = [], lost = [] } = runs?.() ?? {};
    const state = withLiveUsage(team.state, [...running, ...lost], now);
    if (json) return answer(JSON.stringify(statusJson(state, running, now)));
    return answer(statusCard(state, running, now, (time) => `for ${span(now - time)}`));
  },
});
