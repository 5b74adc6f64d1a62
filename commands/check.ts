import { refuse } from '../src/rules/refusal.ts';
import { answer } from '../src/verbs/record.ts';
import { defineVerb, noArgs } from '../src/verbs/verb.ts';

export const check = defineVerb({
  name: 'check',
  summary: 'Run the gates on your work without finishing',
  callers: ['agent'],
  surfaces: ['cli', 'mcp'],
  args: noArgs,
  isReadOnly: true,
  async run({ team, by, desk }) {
    if (by.kind !== 'agent' || !desk) return refuse({ why: 'not-allowed', who: 'agents' });
    const { preview } = await import('../src/team/judge.ts');
    const findings = await preview(team, by.name, await desk.look());
    return findings.length > 0 ? refuse({ why: 'gates', findings }) : answer('The work passes the gates.');
  },
});
