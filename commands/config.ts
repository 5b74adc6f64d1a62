import * as z from 'zod';
import { TEAM_FILE } from '../src/record/layout.ts';
import { readSettingsFiles } from '../src/record/settings.ts';
import { teamSchema } from '../src/record/settings-schema.ts';
import { editSettings, settingValue, withValues } from '../src/verbs/edit-settings.ts';
import { answer } from '../src/verbs/record.ts';
import { defineVerb, FOR_PEOPLE } from '../src/verbs/verb.ts';
import { fenced } from '../src/views/markdown.ts';

export const config = defineVerb({
  name: 'config',
  summary: "Show the team's settings, or change one",
  callers: ['owner'],
  surfaces: FOR_PEOPLE,
  args: z.object({
    key: z.string().optional().describe('Such as budget or stall.silence'),
    value: z.string().optional().describe('Its new value, or default'),
  }),
  positional: ['key', 'value'],
  async run(call, { key: typed, value }) {
    const { repo, snapshot } = call.team;
    const keys = Object.keys(teamSchema.shape);
    if (typed === undefined || value === undefined) {
      const text = (await readSettingsFiles(repo.objects, snapshot.settingsAt)).get(TEAM_FILE) ?? '';
      const hint = `To change one: ${call.prefix} config <key> <value>. The keys: ${keys.slice(1).join(', ')}.`;
      return answer({ lines: [[hint]], body: fenced(text.trim(), 'yaml') });
    }
    const spelt = (word: string): string =>
      [...keys, 'pickUp'].find((known) => known.toLowerCase() === word.toLowerCase()) ?? word;
    const key = typed.replace(/:$/, '').split('.').map(spelt).join('.');
    const edit = (files: Map<string, string>): undefined => {
      files.set(TEAM_FILE, withValues(files.get(TEAM_FILE) ?? '', { [key]: settingValue(value) }));
    };
    return editSettings(call, edit, `${key} is now ${value}.`);
  },
});
