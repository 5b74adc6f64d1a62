import * as z from 'zod';
import { type Refusal, refuseWith } from '../../src/rules/refusal.ts';
import type { Leg } from '../../src/rules/state.ts';
import { checkCommas, legsOf, roundsArg, taskText } from '../../src/verbs/legs.ts';
import { parse } from '../../src/verbs/parse.ts';
import { record } from '../../src/verbs/record.ts';
import { type Call, defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';
import { wordsOfLine } from '../../src/verbs/words.ts';
import { note } from '../../src/views/card.ts';
import { moment, zoneOf } from '../../src/views/time.ts';

const task = z.object({
  agent: z.string().optional(),
  agents: z.string().optional(),
  text: z.string().default(''),
  rounds: roundsArg,
});

const RUNS_SHOWN = 3;

interface Wish {
  time: string;
  legs: Leg[];
  rounds: number;
}

/** The time is whatever stands before the command. */
function readWish(call: Call, line: string): Wish | Refusal {
  const { prefix, verbs } = call;
  const example = `For example: ${prefix} schedule 23:00 assign critic Read chapter 3. To see them: ${prefix} schedule list`;
  const [, time, command] = /^(.+?)\s+((?:assign|relay|digest)\b.*)$/is.exec(line) ?? [];
  if (!time || !command) return refuseWith(`Say when, then assign, relay or digest. ${example}`);
  const parsed = parse(wordsOfLine(command), { verbs, prefix });
  if (parsed.kind === 'refused') return parsed;
  const given = task.safeParse(parsed.given);
  if (!given.success) return refuseWith('--rounds takes a number from 0 to 10.');

  const { agent, agents = agent ?? '', text, rounds } = given.data;
  const { name } = parsed.verb;
  const legs = legsOf(agents, text);
  if (legs.length === 0 && name !== 'digest') return refuseWith(`Say which agent, and what it should do. ${example}`);
  return (name === 'relay' ? checkCommas(call, legs) : undefined) ?? { time, legs, rounds };
}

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
    const wish = readWish(call, `${args.when} ${args.what}`);
    if ('why' in wish) return wish;
    const { nextRuns } = await import('../../src/rules/cron.ts');
    const { parseWhen } = await import('../../src/views/when/parse.ts');
    const timeZone = zoneOf(call.team.state.settings);
    const when = parseWhen(wish.time, timeZone, Date.now());
    if (when.kind === 'unclear') return refuseWith(when.reason);
    const runs = nextRuns(when, timeZone, Date.now(), RUNS_SHOWN);
    const [dueAt] = runs;
    if (dueAt === undefined) return refuseWith('That time has passed already.');

    const schedule = { when, dueAt, timeZone, legs: wish.legs, rounds: wish.rounds };
    return record(call, { kind: 'schedule', schedule }, ({ before, state }) => {
      const heading = `Schedule ${before.next.schedule} runs ${runs.length > 1 ? 'next' : 'once'} (${timeZone}):`;
      const what = taskText(state.schedules.at(-1)?.legs ?? []);
      return note(heading, ...runs.map((at) => moment(at, timeZone)), `What it runs: ${what}`);
    });
  },
});
