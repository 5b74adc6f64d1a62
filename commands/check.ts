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
    const { findings, hasSkippedScripts } = await preview(team, by.name, await desk.contents());
    if (findings.length > 0) return refuse({ why: 'gates', findings });
    const said = hasSkippedScripts
      ? 'The work passes the built-in gates. The gate scripts were not run, since this machine has no sandbox.'
      : 'The work passes the gates.';
    return answer([said, ...((await desk.remarks?.()) ?? [])].join('\n'));
  },
});
