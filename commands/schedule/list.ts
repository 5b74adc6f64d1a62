import { titleOf } from '../../src/rules/limits.ts';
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
      const what =
        legs.length === 0 ? 'digest' : `${legs.map(({ agent }) => agent).join(', ')}: ${titleOf(legs[0]?.text ?? '')}`;
      return `Schedule ${id} · ${describeWhen(when, timeZone)} · next ${moment(dueAt, timeZone)} · ${what}`;
    });
    return answer(lines.join('\n') || 'There are no schedules.');
  },
});
