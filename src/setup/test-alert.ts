import * as z from 'zod';
import type { Chat } from '../chat/port.ts';
import { newId } from '../execute.ts';
import { slashOf } from '../host/chats.ts';
import { type Environment, listOf, SetupError } from '../host/environment.ts';
import type { State } from '../rules/state.ts';
import type { Log } from '../runners/host.ts';
import { note } from '../views/card.ts';
import { USER_IDS } from './chat-step.ts';

/** It opens no socket, because a second connection would take events away from a running bot. */
type Poster = Pick<Chat, 'ensureChannel' | 'post'>;

const TOPIC = 'The whole team. Write here to reach the coordinator.';
const ALERT = note(
  'This is a test alert. A real one looks the same, and comes when the team needs you.',
  'If your phone stayed silent, allow notifications for mentions in this channel.',
);

async function slackPoster(environment: Environment, log: Log): Promise<Poster | undefined> {
  const { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken = '', SLACK_API_URL: apiUrl } = environment.vars;
  if (!botToken) return undefined;
  const { createSlackChat } = await import('../chat/slack/chat.ts');
  return createSlackChat({ botToken, appToken, apiUrl, slash: slashOf(environment), verbs: [], log });
}

async function discordPoster({ vars }: Environment, log: Log): Promise<Poster | undefined> {
  if (!vars.DISCORD_TOKEN) return undefined;
  const credentials = { token: vars.DISCORD_TOKEN, apiUrl: vars.DISCORD_API_URL };
  const { createApi, readAnswer } = await import('../chat/discord/api.ts');
  const { createChannels } = await import('../chat/discord/channels.ts');
  const { chooseGuild } = await import('../chat/discord/guild.ts');
  const { createPosts } = await import('../chat/discord/posts.ts');
  const { listDiscordGuilds } = await import('../chat/discord/setup.ts');
  const api = createApi(credentials);
  const idAt = async (route: `/${string}`): Promise<string> =>
    readAnswer(z.object({ id: z.string() }), await api.get(route)).id;
  const [applicationId, botId] = await Promise.all([idAt('/oauth2/applications/@me'), idAt('/users/@me')]);
  const guild = chooseGuild(await listDiscordGuilds(credentials), vars.DISCORD_GUILD_ID, applicationId);
  if ('problem' in guild) throw new SetupError(`${guild.problem} ${guild.fix}`);
  const identity = { applicationId, botId, guildId: guild.id };
  return { ...createChannels(api, () => identity, log), ...createPosts(api, log) };
}

/** Mentions the owners in the team's channel, which it makes if need be. Resolves with the chats that it reached. */
export async function sendTestAlert(
  environment: Environment,
  { settings, channels }: State,
  log: Log,
): Promise<string[]> {
  const owners = settings.owners.length > 0 ? settings.owners : listOf(environment.vars.TURNBOT_OWNERS);
  const reached: string[] = [];
  for (const [platform, title, open] of [
    ['slack', 'Slack', slackPoster],
    ['discord', 'Discord', discordPoster],
  ] as const) {
    const poster = await open(environment, log);
    if (!poster) continue;
    if (!owners.some((id) => USER_IDS[platform].test(id))) {
      const fix =
        settings.owners.length > 0 ? 'Add one to `owners` in team.yaml.' : `Run: turnbot setup --chat ${platform}`;
      throw new SetupError(`${settings.name} has no owner in ${title}, so there is nobody to alert. ${fix}`);
    }
    const known = channels.find((channel) => channel.platform === platform && channel.agent === undefined)?.id;
    const channel = await poster.ensureChannel({ team: settings.name, known, topic: TOPIC, owners });
    await poster.post({ channel, key: `test-alert-${newId()}`, card: ALERT, mentions: owners });
    reached.push(title);
  }
  return reached;
}
