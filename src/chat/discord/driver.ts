import { Routes } from 'discord.js';
import * as z from 'zod';
import type { Env } from '../../record/git.ts';
import type { Context, Driver, Guide, Poster } from '../platform.ts';
import type { Person } from '../port.ts';
import { type Credentials, createApi, readAnswer } from './api.ts';
import { createChannels } from './channels.ts';
import { createDiscordChat } from './chat.ts';
import { chooseGuild, type Identity } from './guild.ts';
import { createPosts } from './posts.ts';
import {
  checkDiscordToken,
  diagnoseDiscord,
  discordInviteLink,
  listDiscordGuilds,
  listDiscordPeople,
} from './setup.ts';

type Access = Credentials & { guildId?: string };

function accessOf(vars: Env): Access {
  return { token: vars.DISCORD_TOKEN ?? '', apiUrl: vars.DISCORD_API_URL, guildId: vars.DISCORD_GUILD_ID };
}

/** What a login would tell, without one. */
async function identify(access: Access): Promise<Identity> {
  const api = createApi(access);
  const idAt = async (route: `/${string}`): Promise<string> =>
    readAnswer(z.object({ id: z.string() }), await api.get(route)).id;
  const [applicationId, botId] = await Promise.all([idAt(Routes.oauth2CurrentApplication()), idAt(Routes.user())]);
  const guild = chooseGuild(await listDiscordGuilds(access), access.guildId, applicationId);
  if ('problem' in guild) throw new Error(`${guild.problem} ${guild.fix}`);
  return { applicationId, botId, guildId: guild.id };
}

async function openPoster({ vars, log }: Context): Promise<Poster> {
  const identity = await identify(accessOf(vars));
  const api = createApi(accessOf(vars));
  return { ...createChannels(api, () => identity, log), ...createPosts(api, log) };
}

async function people(vars: Env): Promise<Person[]> {
  const access = accessOf(vars);
  return listDiscordPeople({ ...access, guildId: access.guildId ?? (await identify(access)).guildId });
}

async function askGuild(access: Access, guide: Guide): Promise<string> {
  let guilds = await listDiscordGuilds(access);
  if (guilds.length === 0) {
    guide.say('Invite the bot to your server with this link. It asks for the permissions that it needs, and no more.');
    guide.showLink(await discordInviteLink(access));
  }
  while (guilds.length === 0) {
    await guide.untilDone('The bot is in no server yet. Have you invited it?');
    guilds = await listDiscordGuilds(access);
  }
  const only = guilds.length === 1 ? guilds[0]?.id : undefined;
  const otherwise = `Set DISCORD_GUILD_ID to one of: ${guilds.map(({ id, name }) => `${id} (${name})`).join(', ')}.`;
  const options = guilds.map(({ id, name }) => ({ value: id, label: name }));
  return access.guildId ?? only ?? guide.choose({ message: 'Which server?', otherwise }, options);
}

async function untilWell(access: Access, guide: Guide): Promise<void> {
  for (;;) {
    const failure = (await diagnoseDiscord({ ...access, channels: [] })).find(({ ok }) => !ok);
    if (!failure) return;
    guide.passes(failure);
    await guide.untilDone('Look again?');
  }
}

async function setUp({ vars }: Omit<Context, 'log'>, guide: Guide): Promise<Env> {
  const given = accessOf(vars);
  if (!given.token) {
    guide.say('Create an application here. Under Bot, switch on Message Content Intent and press Reset Token.');
    guide.showLink('https://discord.com/developers/applications');
  }
  const token = await guide.token('DISCORD_TOKEN', 'Bot token', (pasted) =>
    checkDiscordToken({ ...given, token: pasted }),
  );
  const guildId = await askGuild({ ...given, token }, guide);
  await untilWell({ ...given, token, guildId }, guide);
  const saved: Env = { DISCORD_TOKEN: token, DISCORD_GUILD_ID: guildId };
  if (given.apiUrl) saved.DISCORD_API_URL = given.apiUrl;
  return saved;
}

export const driver: Driver = {
  open: ({ vars, verbs, log }, stateDir) => createDiscordChat({ ...accessOf(vars), verbs, log, stateDir }),
  openPoster,
  setUp,
  people,
  idQuestion: 'Your user id (Developer Mode, then Copy User ID on your name)',
  diagnose: (vars, channels) => diagnoseDiscord({ ...accessOf(vars), channels }),
};
