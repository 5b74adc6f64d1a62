import * as z from 'zod';
import { urlOf } from '../src/record/remote.ts';
import { findAgent } from '../src/rules/change.ts';
import { answer } from '../src/verbs/record.ts';
import { ANYONE, agentArg, defineVerb, FOR_PEOPLE } from '../src/verbs/verb.ts';
import type { Line } from '../src/views/card.ts';
import { zoneOf } from '../src/views/time.ts';

const LINES_SHOWN = 15;

export const log = defineVerb({
  name: 'log',
  summary: 'Show what happened lately',
  callers: ANYONE,
  surfaces: FOR_PEOPLE,
  args: z.object({ agent: agentArg.optional().describe('Only this agent') }),
  positional: ['agent'],
  isReadOnly: true,
  async run({ team }, args) {
    const [{ concerns, logLine }, { webPageOf }] = await Promise.all([
      import('../src/views/log.ts'),
      import('../src/views/links.ts'),
    ]);
    const { state } = team;
    const agent = args.agent === undefined ? undefined : findAgent(state, args.agent);
    if (typeof agent === 'object') return agent;
    const webPage = webPageOf(await urlOf(team.repo));
    const timeZone = zoneOf(state.settings);
    const lines: Line[] = [];
    for await (const event of team.events()) {
      const line = !agent || concerns(event, agent) ? logLine(event, timeZone, webPage) : undefined;
      if (line) lines.unshift(line);
      if (lines.length === LINES_SHOWN) break;
    }
    return answer(lines.length > 0 ? { lines } : 'Nothing has happened yet.');
  },
});
