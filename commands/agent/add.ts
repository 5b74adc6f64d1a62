import * as z from 'zod';
import { withAgentValues } from '../../src/record/edit-yaml.ts';
import type { SettingsFiles } from '../../src/record/settings.ts';
import { foldCase } from '../../src/rules/names.ts';
import { type Refusal, refuseWith } from '../../src/rules/refusal.ts';
import { EXTERNAL } from '../../src/rules/settings.ts';
import { agentFields, agentFormFields, frontMatterOf, runnerRemark } from '../../src/verbs/agent-form.ts';
import { agentPath, editSettings } from '../../src/verbs/edit-settings.ts';
import { defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

export const add = defineVerb({
  name: 'agent add',
  summary: 'Add an agent, with a channel of its own',
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    name: z
      .string()
      .trim()
      .regex(/^[\p{L}\p{N}][^/]*$/u, 'begin with a letter, and use no slash')
      .describe('Its name'),
    ...agentFields,
    instruction: z.string().describe('Its instruction'),
  }),
  positional: ['name', 'instruction'],
  form({ name, instruction }) {
    if (instruction !== undefined) return undefined;
    return {
      title: 'Add an agent',
      fields: [{ name: 'name', label: 'Name', kind: 'line', value: name?.toString() }, ...agentFormFields({})],
    };
  },
  run(call, { name: typed, instruction, ...fields }) {
    const name = foldCase(typed).replace(/\s+/g, '-');
    const values = { runner: EXTERNAL, ...frontMatterOf(fields) };
    const edit = (files: SettingsFiles): Refusal | undefined => {
      const path = agentPath(files, name);
      if (files.has(path))
        return refuseWith(`There is a ${name} already. To change it: ${call.prefix} agent edit ${name}`);
      files.set(path, withAgentValues(path, '', values, instruction));
      return undefined;
    };
    return editSettings(call, edit, `The ${name} is on the team.${runnerRemark(call, values.runner)}`);
  },
});
