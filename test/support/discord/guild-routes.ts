import { ApplicationFlags, PermissionFlagsBits } from 'discord.js';
import type { Call, Route } from './http.ts';
import { checkCommands, demand } from './limits.ts';
import {
  ApiError,
  BOT,
  CATEGORY,
  type Channel,
  type Command,
  type Overwrite,
  OWNER,
  THREAD,
  type World,
} from './world.ts';

export function need(world: World, permission: bigint): void {
  if ((world.settings.permissions & permission) !== permission) throw new ApiError(403, 50013, 'Missing Permissions');
}

export function visibleChannel(world: World, id: string): Channel {
  const channel = world.channel(id);
  if (!world.canSee(BOT.id, channel)) throw new ApiError(403, 50001, 'Missing Access');
  return channel;
}

/** The application, the server, its channels and its commands. */
export function guildRoutes(world: World): Route[] {
  const { settings } = world;
  const channels = (): Channel[] => [...world.channels.values()];

  function guild(id: string) {
    const found = settings.guilds.find((guild) => guild.id === id);
    if (!found) throw new ApiError(404, 10004, 'Unknown Guild');
    return found;
  }

  function createChannel({ body }: Call<Channel>): Channel {
    need(world, PermissionFlagsBits.ManageChannels);
    for (const { allow, deny } of body.permission_overwrites ?? []) need(world, BigInt(allow) | BigInt(deny));
    demand(body.name.length > 0 && body.name.length <= 100, 'a name has 1 to 100 characters');
    demand((body.topic ?? '').length <= 1024, 'the topic is over 1024 characters');
    if (body.parent_id) {
      demand(world.channels.get(body.parent_id)?.type === CATEGORY, 'parent_id is no category');
      demand(channels().filter(({ parent_id }) => parent_id === body.parent_id).length < 50, 'the category is full');
    }
    if (channels().filter(({ type }) => type !== THREAD).length >= 500) {
      throw new ApiError(400, 30013, 'Maximum number of guild channels reached (500)');
    }
    return world.addChannel(body);
  }

  function setOverwrite({ ids: [channelId, id], body }: Call<Overwrite>): void {
    const channel = visibleChannel(world, channelId);
    need(world, PermissionFlagsBits.ManageRoles);
    channel.permission_overwrites = [...channel.permission_overwrites.filter((old) => old.id !== id), { ...body, id }];
  }

  function archivedThreads({ ids: [id], query }: Call<never>) {
    const archivedAt = (thread: Channel): string => thread.thread_metadata?.archive_timestamp ?? '';
    const threads = channels()
      .filter((thread) => thread.parent_id === visibleChannel(world, id).id && thread.thread_metadata?.archived)
      .filter((thread) => archivedAt(thread) < (query.get('before') ?? '9'))
      .sort((one, other) => archivedAt(other).localeCompare(archivedAt(one)));
    const limit = Number(query.get('limit') ?? 50);
    return { threads: threads.slice(0, limit), members: [], has_more: threads.length > limit };
  }

  function putCommands({ ids: [, guildId], body }: Call<Command[]>): Command[] {
    guild(guildId);
    checkCommands(body);
    world.commands = body;
    return body.map((command) => ({ ...command, id: world.newId() }));
  }

  return [
    {
      name: 'GET /gateway/bot',
      handle: () => ({
        url: world.origin.replace('http', 'ws'),
        shards: 1,
        session_start_limit: { total: 1000, remaining: 1000, reset_after: 86_400_000, max_concurrency: 1 },
      }),
    },
    {
      name: 'GET /oauth2/applications/@me',
      handle: () => ({
        id: BOT.id,
        owner: OWNER,
        flags: settings.hasContentIntent ? ApplicationFlags.GatewayMessageContentLimited : 0,
      }),
    },
    { name: 'GET /users/@me', handle: () => BOT },
    {
      name: 'GET /users/@me/guilds',
      handle: () => settings.guilds.map((guild) => ({ ...guild, permissions: String(settings.permissions) })),
    },
    { name: 'GET /users/{user_id}', handle: ({ ids: [id] }) => world.user(id) },
    { name: 'GET /guilds/{guild_id}', handle: ({ ids: [id] }) => ({ ...guild(id), owner_id: settings.guildOwner }) },
    {
      name: 'GET /guilds/{guild_id}/members/{user_id}',
      handle: ({ ids: [, id] }) => ({ user: world.user(id), roles: [] }),
    },
    { name: 'GET /guilds/{guild_id}/channels', handle: () => channels().filter(({ type }) => type !== THREAD) },
    { name: 'POST /guilds/{guild_id}/channels', handle: createChannel },
    {
      name: 'GET /guilds/{guild_id}/threads/active',
      handle: () => ({ threads: channels().filter((thread) => thread.thread_metadata?.archived === false) }),
    },
    { name: 'GET /channels/{channel_id}', handle: ({ ids: [id] }) => visibleChannel(world, id) },
    { name: 'PUT /channels/{channel_id}/permissions/{overwrite_id}', handle: setOverwrite, mayFail: () => true },
    { name: 'GET /channels/{channel_id}/threads/archived/public', handle: archivedThreads },
    { name: 'PUT /applications/{application_id}/guilds/{guild_id}/commands', handle: putCommands },
  ];
}
