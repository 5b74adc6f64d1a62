import type { Platform } from '../chat/platform.ts';
import { platformsIn } from '../chat/platforms.ts';
import type { Log } from '../chat/port.ts';
import { type Environment, listOf, SetupError } from '../host/environment.ts';
import { topicOf } from '../reconcile/channels.ts';
import type { Env } from '../record/git.ts';
import { newId } from '../record/new-id.ts';
import { reasonOf } from '../rules/reason.ts';
import type { State } from '../rules/state.ts';
import { note } from '../views/card.ts';
import type { Dialogue } from './dialogue.ts';

const ALERT = note(
  'This is a test alert. A real one looks the same, and comes when the team needs you.',
  'If your phone stayed silent, allow notifications for mentions in this channel.',
);

/** Mentions the owners in the team's channel, which it makes if need be. */
async function sendTestAlert(platform: Platform, vars: Env, { settings, channels }: State, log: Log): Promise<void> {
  const { name, title, userId } = platform;
  const hasOwn = settings.owners.length > 0;
  const owners = hasOwn ? settings.owners : listOf(vars.TURNBOT_OWNERS);
  if (!owners.some((id) => userId.test(id))) {
    const fix = hasOwn ? 'Add one to `owners` in team.yaml.' : `Run: turnbot setup --chat ${name}`;
    throw new SetupError(`${settings.name} has no owner in ${title}, so there is nobody to alert. ${fix}`);
  }
  const { driver } = await platform.load();
  const poster = await driver.openPoster({ vars, verbs: [], log });
  const known = channels.find((channel) => channel.platform === name && channel.agent === undefined)?.id;
  const channel = await poster.ensureChannel({ team: settings.name, known, topic: topicOf(undefined), owners });
  await poster.post({ channel, key: `test-alert-${newId()}`, card: ALERT, mentions: owners });
}

/** False if no chat is connected. */
export async function alertOwners({ vars }: Environment, dialogue: Dialogue, state: State): Promise<boolean> {
  const connected = platformsIn(vars);
  if (connected.length === 0) return false;
  try {
    for (const platform of connected) {
      await sendTestAlert(platform, vars, state, (problem) => dialogue.say(problem, 'warn'));
    }
  } catch (cause) {
    const next = cause instanceof SetupError ? '' : '\nSee turnbot doctor, then: turnbot setup --test-alert';
    throw new SetupError(`The test alert was not sent. ${reasonOf(cause)}${next}`, { cause });
  }
  const where = `the channel of ${state.settings.name} in ${connected.map(({ title }) => title).join(' and ')}`;
  dialogue.say(`A test alert mentions you in ${where}. Look at your phone.`, 'success');
  return true;
}
