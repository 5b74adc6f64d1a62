import * as z from 'zod';
import { withValues } from '../src/record/edit-yaml.ts';
import { TEAM_FILE } from '../src/record/layout.ts';
import type { SettingsFiles } from '../src/record/settings.ts';
import { teamSchema } from '../src/record/settings-schema.ts';
import { textAt } from '../src/record/trees.ts';
import { exactName } from '../src/rules/names.ts';
import { editSettings, settingOf } from '../src/verbs/edit-settings.ts';
import { answer } from '../src/verbs/record.ts';
import { settingsList } from '../src/verbs/settings-list.ts';
import { type Call, defineVerb, FOR_PEOPLE } from '../src/verbs/verb.ts';
import { type Card, code, type Line } from '../src/views/card.ts';

/** A phone may give a key a capital or a colon. */
function keyOf(typed: string): string {
  const known = [...Object.keys(teamSchema.shape), 'pickUp'];
  const words = typed.replace(/:$/, '').split('.');
  return words.map((word) => exactName(known, word) ?? word).join('.');
}

/** Those under `key`, or all of them if it names none. */
async function settingsCard({ team, prefix, isCurrent }: Call, key: string): Promise<Card> {
  if (!isCurrent) await team.refresh();
  const { repo, snapshot, state } = team;
  const all = [...settingsList((await textAt(repo.objects, snapshot.settingsAt, TEAM_FILE)) ?? '', state.settings)];
  const named = all.filter(([name]) => name === key || name.startsWith(`${key}.`));
  const lines = (named.length > 0 ? named : all).map(([name, value]): Line => [code(name), ` ${value}`]);
  return { lines: [...lines, [], ['To change one: ', code(`${prefix} config stall.silence 45m`)]] };
}

function changedText({ team, prefix }: Call, key: string, typed: string | undefined): string {
  const said = typed === undefined ? `${key} is back at its default.` : `${key} is now ${typed}.`;
  const hasOneOff = key === 'timeZone' && team.state.schedules.some(({ when }) => when.kind === 'once');
  return hasOneOff ? `${said} A schedule that runs once keeps its moment. See: ${prefix} schedule list` : said;
}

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
  async run(call, { key: typed = '', value }) {
    const key = keyOf(typed);
    if (key === '' || value === undefined) return answer(await settingsCard(call, key));
    const setting = settingOf(key, value);
    if ('why' in setting) return setting;
    const edit = (files: SettingsFiles): undefined => {
      files.set(TEAM_FILE, withValues(files.get(TEAM_FILE) ?? '', { [setting.key]: setting.value }));
    };
    return editSettings(call, edit, changedText(call, setting.key, setting.value === undefined ? undefined : value));
  },
});
