import { ApplicationFlags, PermissionFlagsBits, PermissionsBitField, Routes } from 'discord.js';
import { z } from 'zod';
import { ChatError, type Diagnosis, type Person } from '../port.ts';
import { type Api, type Credentials, createApi, Refusal, readAnswer, unlessRefused } from './api.ts';
import { BAD_TOKEN, chooseGuild, type Guild, NO_INTENT } from './guild.ts';
import { channelSchema, type RawChannel, toPerson, userSchema } from './payloads.ts';
import { inviteLink, missingPermissions } from './permissions.ts';

const CONTENT_FLAGS = ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;

const applicationSchema = z.object({
  id: z.string(),
  flags: z.number().default(0),
  owner: userSchema.optional(),
  team: z.object({ owner_user_id: z.string() }).nullish(),
});
const guildsSchema = z.array(
  z.object({ id: z.string(), name: z.string(), permissions: z.coerce.bigint().default(0n) }),
);

/** What decides the bot's permissions in a channel. */
interface Standing {
  guildId: string;
  botId: string;
  roles: string[];
  granted: bigint;
}

export async function checkDiscordToken(credentials: Credentials): Promise<Diagnosis> {
  const check = 'Discord token';
  try {
    const bot = readAnswer(userSchema, await createApi(credentials).get(Routes.user()));
    return { check, ok: true, detail: `belongs to ${toPerson(bot).name}` };
  } catch (error) {
    return failure(check, error);
  }
}

export async function discordInviteLink(credentials: Credentials): Promise<string> {
  return inviteLink((await fetchApplication(createApi(credentials))).id);
}

export async function listDiscordGuilds(credentials: Credentials): Promise<Guild[]> {
  return (await fetchGuilds(createApi(credentials))).map(({ id, name }) => ({ id, name }));
}

/** The application's owner, then the server's. Listing every member would take a second privileged intent. */
export async function listDiscordPeople(options: Credentials & { guildId: string }): Promise<Person[]> {
  const api = createApi(options);
  const application = await fetchApplication(api);
  const guild = readAnswer(z.object({ owner_id: z.string() }), await api.get(Routes.guild(options.guildId)));
  // The `owner` of a team's application is a stand-in for the team, not a person.
  const ids = new Set([application.team?.owner_user_id ?? application.owner?.id ?? guild.owner_id, guild.owner_id]);
  const people: Person[] = [];
  for (const id of ids) {
    const user = id === application.owner?.id ? application.owner : await unlessRefused(api.get(Routes.user(id)));
    people.push(toPerson(readAnswer(userSchema, user ?? { id })));
  }
  return people;
}

export async function diagnoseDiscord(
  options: Credentials & { guildId?: string; channels: string[] },
): Promise<Diagnosis[]> {
  const token = await checkDiscordToken(options);
  const diagnoses = [token];
  if (!token.ok) return diagnoses;
  try {
    for await (const diagnosis of examine(createApi(options), options.guildId, options.channels)) {
      diagnoses.push(diagnosis);
    }
  } catch (error) {
    diagnoses.push(failure('Discord', error));
  }
  return diagnoses;
}

async function* examine(api: Api, guildId: string | undefined, channels: string[]): AsyncGenerator<Diagnosis> {
  const application = await fetchApplication(api);
  const intent = 'Discord Message Content intent';
  if (application.flags & CONTENT_FLAGS) yield { check: intent, ok: true, detail: 'on' };
  else yield { check: intent, ok: false, ...NO_INTENT };

  const guilds = await fetchGuilds(api);
  const guild = chooseGuild(guilds, guildId, application.id);
  if ('problem' in guild) {
    yield { check: 'Discord server', ok: false, ...guild };
    return;
  }
  yield { check: 'Discord server', ok: true, detail: guild.name };

  const granted = guilds.find(({ id }) => id === guild.id)?.permissions ?? 0n;
  const invite = `Invite it again: ${inviteLink(application.id)}`;
  yield judge('Discord permissions', isAdministrator(granted) ? PermissionsBitField.All : granted, invite);

  const botId = readAnswer(userSchema, await api.get(Routes.user())).id;
  const member = await unlessRefused(api.get(Routes.guildMember(guild.id, botId)));
  const { roles } = readAnswer(z.object({ roles: z.array(z.string()).default([]) }), member ?? {});
  for (const id of channels) yield await examineChannel(api, id, { guildId: guild.id, botId, roles, granted });
}

async function examineChannel(api: Api, id: string, standing: Standing): Promise<Diagnosis> {
  const channel = readAnswer(channelSchema.optional(), await unlessRefused(api.get(Routes.channel(id))));
  if (!channel) {
    return {
      check: `Discord channel ${id}`,
      ok: false,
      problem: 'It was deleted, or the bot cannot see it.',
      fix: 'Let the bot in under Edit Channel > Permissions, or start it and it makes a new channel.',
    };
  }
  const fix = 'Allow the bot that under Edit Channel > Permissions.';
  return judge(`Discord channel #${channel.name ?? id}`, permissionsIn(channel, standing), fix);
}

/** Discord applies overwrites in three steps: everyone's, then all roles' together, then the member's. */
function permissionsIn(channel: RawChannel, { guildId, botId, roles, granted }: Standing): bigint {
  if (isAdministrator(granted)) return PermissionsBitField.All;
  let permissions = granted;
  for (const ids of [[guildId], roles, [botId]]) {
    const overwrites = channel.permission_overwrites?.filter(({ id }) => ids.includes(id)) ?? [];
    for (const { deny } of overwrites) permissions &= ~deny;
    for (const { allow } of overwrites) permissions |= allow;
  }
  return permissions;
}

function isAdministrator(granted: bigint): boolean {
  return (granted & PermissionFlagsBits.Administrator) !== 0n;
}

function judge(check: string, granted: bigint, fix: string): Diagnosis {
  const missing = missingPermissions(granted);
  if (missing.length === 0) return { check, ok: true, detail: 'the bot has every permission that it needs' };
  return { check, ok: false, problem: `The bot lacks ${missing.join(', ')}.`, fix };
}

function failure(check: string, error: unknown): Diagnosis {
  if (!(error instanceof ChatError)) throw error;
  if (error instanceof Refusal && error.status === 401) return { check, ok: false, ...BAD_TOKEN };
  return {
    check,
    ok: false,
    problem: `${error.message}.`,
    fix: 'Check the network and DISCORD_API_URL, then try again.',
  };
}

async function fetchApplication(api: Api): Promise<z.infer<typeof applicationSchema>> {
  return readAnswer(applicationSchema, await api.get(Routes.oauth2CurrentApplication()));
}

async function fetchGuilds(api: Api): Promise<z.infer<typeof guildsSchema>> {
  return readAnswer(guildsSchema, await api.get(Routes.userGuilds()));
}
