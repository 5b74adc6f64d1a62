import * as z from 'zod';
import { findAgent } from '../../src/rules/change.ts';
import { settingsOf } from '../../src/rules/settings.ts';
import { agentFields, agentFormFields, frontMatterOf } from '../../src/verbs/agent-form.ts';
import { editAgent, settingOf } from '../../src/verbs/edit-settings.ts';
import { agentArg, defineVerb, FOR_PEOPLE } from '../../src/verbs/verb.ts';

export const edit = defineVerb({
  name: 'agent edit',
  summary: "Change an agent's instruction or settings",
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    agent: agentArg.describe('Which agent'),
    ...agentFields,
    set: z
      .string()
      .regex(/^[\w.]+=./, 'write it as key=value')
      .optional()
      .describe('Any other setting, such as web=true'),
  }),
  positional: ['agent'],
  form({ agent: typed, ...changes }, state, channelAgent) {
    const agent = findAgent(state, String(typed ?? channelAgent));
    if (typeof agent !== 'string' || Object.keys(changes).length > 0) return undefined;
    const fields = agentFormFields(settingsOf(state.settings, agent));
    return {
      title: 'Edit an agent',
      fields: [{ name: 'agent', label: 'Agent', kind: 'choice', choices: [agent], value: agent }, ...fields],
    };
  },
  async run(call, { agent, instruction, set, ...values }) {
    const [, key, value = ''] = /^(.*?)=(.*)$/s.exec(set ?? '') ?? [];
    const setting = key === undefined ? undefined : settingOf(key, value);
    if (setting && 'why' in setting) return setting;
    const other = setting && { [setting.key]: setting.value };
    return editAgent(call, agent, { ...frontMatterOf(values), ...other }, instruction);
  },
});
