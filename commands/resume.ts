import { record } from '../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE, noArgs } from '../src/verbs/verb.ts';

export const resume = defineVerb({
  name: 'resume',
  summary: 'Go on after a pause',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: noArgs,
  run: (call) =>
    record(call, { kind: 'pause', isPaused: false }, ({ state: { turn } }) =>
      turn ? `Resumed. The ${turn.agent} has the turn.` : 'Resumed. The turn is free.',
    ),
});
