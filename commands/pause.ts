import { record } from '../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, noArgs } from '../src/verbs/verb.ts';

export const pause = defineVerb({
  name: 'pause',
  summary: 'Let the current run finish, and start nothing new',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: noArgs,
  run: (call) => record(call, { kind: 'pause', isPaused: true }, `Paused. To go on: ${call.prefix} resume`),
});
