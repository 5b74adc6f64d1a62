import { taskText } from '../../src/verbs/legs.ts';
import { answer } from '../../src/verbs/record.ts';
import { ANYONE, defineVerb, FOR_PEOPLE, noArgs } from '../../src/verbs/verb.ts';
import { moment, zoneOf } from '../../src/views/time.ts';

export const list = defineVerb({
  name: 'schedule list',
  summary: 'Show the schedules',
  callers: ANYONE,
  surfaces: FOR_PEOPLE,
  args: noArgs,
  isReadOnly: true,
  async run({ team: { state } }) {
    const { describeWhen } = await import('../../src/views/when/describe.ts');
    const timeZone = zoneOf(state.settings);
    const lines = state.schedules.map(({ id, when, dueAt, legs }) => {
      return `Schedule ${id} · ${describeWhen(when, timeZone)} · next ${moment(dueAt, timeZone)} · ${taskText(legs)}`;
    });
    return answer(lines.join('\n') || 'There are no schedules.');
  },
});
