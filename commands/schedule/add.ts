import * as z from 'zod';
import { refuseWith } from '../../src/rules/refusal.ts';
import { legsOf } from '../../src/verbs/legs.ts';
import { parse } from '../../src/verbs/parse.ts';
import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';
import { wordsOfLine } from '../../src/verbs/words.ts';
import { moment, zoneOf } from '../../src/views/time.ts';

const task = z.object({
  agent: z.string().optional(),
  agents: z.string().optional(),
  text: z.string().default(''),
  rounds: z.coerce.number().int().min(0).max(10).default(2),
});

export const add = defineVerb({
  name: 'schedule add',
  summary: 'Run an assignment, a relay or the digest at a time, or repeatedly',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    when: z.string().default('').describe('Such as 23:00, weekdays 7am, or cron'),
    what: z.string().default('').describe('assign …, relay … or digest'),
  }),
  positional: ['when', 'what'],
  isGroupDefault: true,
  async run(call, args) {
    const { prefix, verbs, team } = call;
    const example = `For example: ${prefix} schedule 23:00 assign critic Read chapter 3. To see them: ${prefix} schedule list`;
    const [, typedTime, command] = /^(.+?)\s+((?:assign|relay|digest)\b.*)$/is.exec(`${args.when} ${args.what}`) ?? [];
    if (!typedTime || !command) return refuseWith(`Say when, then assign, relay or digest. ${example}`);
    const parsed = parse(wordsOfLine(command), { verbs, prefix });
    if (parsed.kind === 'refused') return parsed;
    const given = task.safeParse(parsed.given);
    if (!given.success) return refuseWith('--rounds takes a number from 0 to 10.');
    const { agent, agents = agent ?? '', text, rounds } = given.data;
    const { legs } = legsOf(agents, text);
    if (legs.length === 0 && parsed.verb.name !== 'digest')
      return refuseWith(`Say which agent, and what it should do. ${example}`);

    const [{ nextRun }, { parseWhen }] = await Promise.all([
      import('../../src/rules/cron.ts'),
      import('../../src/views/when/parse.ts'),
    ]);
    const timeZone = zoneOf(team.state.settings);
    const when = parseWhen(typedTime, timeZone, Date.now());
    if (when.kind === 'unclear') return refuseWith(when.reason);
    const runs: number[] = [];
    for (
      let at = nextRun(when, timeZone, Date.now());
      at !== undefined && runs.length < 3;
      at = nextRun(when, timeZone, at)
    )
      runs.push(at);
    const [dueAt] = runs;
    if (dueAt === undefined) return refuseWith('That time has passed already.');
    return record(call, { kind: 'schedule', schedule: { when, dueAt, legs, rounds } }, ({ before }) =>
      [
        `Schedule ${before.next.schedule} runs ${runs.length > 1 ? 'next' : 'once'} (${timeZone}):`,
        ...runs.map((at) => moment(at, timeZone)),
      ].join('\n'),
    );
  },
});
