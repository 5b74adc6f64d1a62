import { type Environment, listOf } from '../../host/environment.ts';
import type { State } from '../../rules/state.ts';
import { USER_IDS } from '../chat-step.ts';
import { failed, passed, type Verdict, warned } from './verdict.ts';

function channelsOn(platform: string, states: State[]): string[] {
  return states.flatMap(({ channels }) => channels.filter((one) => one.platform === platform).map(({ id }) => id));
}

/** `isKnown` tells whether an id is that of someone in this chat. */
function checkOwners({ vars }: Environment, states: State[], title: string, isKnown: (id: string) => boolean): Verdict {
  const check = `${title} owners`;
  const hosts = listOf(vars.TURNBOT_OWNERS);
  const ownerless = states.find(({ settings: { owners } }) => owners.length > 0 && !owners.some(isKnown));
  if (ownerless)
    return failed(
      check,
      `${ownerless.settings.name} names no owner who is in ${title}.`,
      'Correct `owners` in its team.yaml.',
    );
  if (hosts.some(isKnown)) return passed(check, hosts.filter(isKnown).join(', '));
  if (hosts.length > 0 && states.length > 0 && states.every(({ settings }) => settings.owners.length > 0))
    return passed(check, 'each team names its own');
  return failed(check, `TURNBOT_OWNERS names nobody in ${title}.`, `turnbot setup --chat ${title.toLowerCase()}`);
}

async function checkSlack(environment: Environment, states: State[]): Promise<Verdict[]> {
  const { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken, SLACK_API_URL: apiUrl } = environment.vars;
  if (!botToken && !appToken) return [];
  if (!botToken || !appToken)
    return [
      failed('Slack', `${botToken ? 'SLACK_APP_TOKEN' : 'SLACK_BOT_TOKEN'} is missing.`, 'turnbot setup --chat slack'),
    ];
  const slack = await import('../../chat/slack/setup.ts');
  const verdicts = await slack.diagnoseSlack({ botToken, appToken, apiUrl, channels: channelsOn('slack', states) });
  if (!verdicts.every(({ ok }) => ok)) return verdicts;
  const people = new Set((await slack.listSlackPeople({ botToken, apiUrl })).map(({ id }) => id));
  return [...verdicts, checkOwners(environment, states, 'Slack', (id) => people.has(id))];
}

async function checkDiscord(environment: Environment, states: State[]): Promise<Verdict[]> {
  const { DISCORD_TOKEN: token, DISCORD_GUILD_ID: guildId, DISCORD_API_URL: apiUrl } = environment.vars;
  if (!token) return [];
  const { diagnoseDiscord } = await import('../../chat/discord/setup.ts');
  const verdicts = await diagnoseDiscord({ token, guildId, apiUrl, channels: channelsOn('discord', states) });
  return [...verdicts, checkOwners(environment, states, 'Discord', (id) => USER_IDS.discord.test(id))];
}

export async function checkChats(environment: Environment, states: State[]): Promise<Verdict[]> {
  const verdicts = (await Promise.all([checkSlack(environment, states), checkDiscord(environment, states)])).flat();
  if (verdicts.length > 0) return verdicts;
  return [warned('Chat', 'Only the terminal is connected, so no alert reaches your phone.', 'turnbot setup')];
}
