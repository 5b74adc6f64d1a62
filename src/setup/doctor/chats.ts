import type { Platform } from '../../chat/platform.ts';
import { missingToken, platformsIn } from '../../chat/platforms.ts';
import { type Environment, listOf } from '../../host/environment.ts';
import type { Env } from '../../record/git.ts';
import type { State } from '../../rules/state.ts';
import { candidatesOn } from '../chat-step.ts';
import { failed, passed, type Verdict, warned } from './verdict.ts';

function channelsOn(platform: string, states: State[]): string[] {
  return states.flatMap(({ channels }) => channels.filter((one) => one.platform === platform).map(({ id }) => id));
}

/** `isKnown` tells whether an id is that of someone in this chat. */
function checkOwners({ name, title }: Platform, vars: Env, states: State[], isKnown: (id: string) => boolean): Verdict {
  const check = `${title} owners`;
  const hosts = listOf(vars.TURNBOT_OWNERS);
  const ownerless = states.find(({ settings: { owners } }) => owners.length > 0 && !owners.some(isKnown));
  if (ownerless) {
    const problem = `${ownerless.settings.name} names no owner who is in ${title}.`;
    return failed(check, problem, 'Correct `owners` in its team.yaml.');
  }
  if (hosts.some(isKnown)) return passed(check, hosts.filter(isKnown).join(', '));
  const allNameTheirOwn = states.length > 0 && states.every(({ settings }) => settings.owners.length > 0);
  if (hosts.length > 0 && allNameTheirOwn) return passed(check, 'each team names its own');
  return failed(check, `TURNBOT_OWNERS names nobody in ${title}.`, `turnbot setup --chat ${name}`);
}

async function checkPlatform(platform: Platform, vars: Env, states: State[]): Promise<Verdict[]> {
  const missing = missingToken(platform, vars);
  if (missing) return [failed(platform.title, `${missing} is missing.`, `turnbot setup --chat ${platform.name}`)];
  const { driver } = await platform.load();
  const verdicts = await driver.diagnose(vars, channelsOn(platform.name, states));
  if (!verdicts.every(({ ok }) => ok)) return verdicts;
  return [...verdicts, checkOwners(platform, vars, states, (await candidatesOn(platform, vars)).has)];
}

export async function checkChats({ vars }: Environment, states: State[]): Promise<Verdict[]> {
  const verdicts = await Promise.all(platformsIn(vars).map((platform) => checkPlatform(platform, vars, states)));
  if (verdicts.length > 0) return verdicts.flat();
  return [warned('Chat', 'Only the terminal is connected, so no alert reaches your phone.', 'turnbot setup')];
}
