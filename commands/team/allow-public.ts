import { record } from '../../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, noArgs } from '../../src/verbs/verb.ts';

export const allowPublic = defineVerb({
  name: 'team allow-public',
  summary: 'Record your replies although anyone can read the repository',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: noArgs,
  run: (call) =>
    record(call, { kind: 'allow-public' }, 'Your replies are recorded from now on, and anyone can read them.'),
});
