import { join } from 'node:path';
import { type Environment, SetupError } from '../host/environment.ts';
import { pushUnsigned } from '../host/found-team.ts';
import { withValues } from '../record/edit-yaml.ts';
import { TEAM_FILE } from '../record/layout.ts';
import { readSettingsFiles, type SettingsFiles } from '../record/settings.ts';
import type { Team } from '../team/team.ts';
import { editSettings } from '../verbs/edit-settings.ts';
import { cardOf } from '../verbs/invoke.ts';
import type { Call } from '../verbs/verb.ts';
import { plainText } from '../views/card.ts';

/** A record that was never signed stays so, and can still be edited by hand. */
export async function changeSettings(
  { root, vars }: Environment,
  team: Team,
  values: Record<string, unknown>,
): Promise<void> {
  const edit = (files: SettingsFiles): undefined => {
    files.set(TEAM_FILE, withValues(files.get(TEAM_FILE) ?? '', values));
  };
  const { tip, state, isForeign } = team.snapshot;
  if (!state.isSigned && !isForeign) {
    const files = await readSettingsFiles(team.repo.objects, tip);
    edit(files);
    const changed = new Map([...files].filter(([path]) => path === TEAM_FILE));
    await pushUnsigned(team.repo, { tip }, changed, `Set ${Object.keys(values).join(' and ')}`);
    return;
  }
  const by = { kind: 'owner', name: vars.USER ?? 'owner' } as const;
  const call: Call = { team, by, surface: 'cli', prefix: 'turnbot', verbs: [], assetsDir: join(root, 'assets') };
  const reply = await editSettings(call, edit, 'It is set.');
  if (reply.kind === 'refused') {
    throw new SetupError(`The settings were not changed. ${plainText(cardOf(reply, 'turnbot'))}`);
  }
}
