import * as z from 'zod';
import { parseDuration } from '../src/record/duration.ts';
import { answer } from '../src/verbs/record.ts';
import { ANYONE, defineVerb, FOR_PEOPLE } from '../src/verbs/verb.ts';

export const digest = defineVerb({
  name: 'digest',
  summary: 'Sum up what was done and what waits for you, with a timeline',
  callers: ANYONE,
  surfaces: FOR_PEOPLE,
  args: z.object({
    period: z
      .string()
      .refine(parseDuration, 'give a time such as 12h')
      .default('24h')
      .describe('How far back, such as 12h'),
  }),
  positional: ['period'],
  isReadOnly: true,
  async run({ team, assetsDir }, { period }) {
    const { composeDigest } = await import('../src/verbs/digest.ts');
    return answer(await composeDigest(team, assetsDir, Date.now(), parseDuration(period)));
  },
});
