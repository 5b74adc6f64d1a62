import { ChannelType, OverwriteType, PermissionFlagsBits, Routes } from 'discord.js';
import PQueue from 'p-queue';
import { z } from 'zod';
import type { ChannelWish, Chat, Log } from '../port.ts';
import { clip } from '../split.ts';
import { type Api, Refusal, readAnswer, unlessRefused } from './api.ts';
import type { Identity } from './guild.ts';
import { channelSchema, discordIds, type RawChannel, withId } from './payloads.ts';
import { MEMBER_PERMISSIONS } from './permissions.ts';

const CATEGORY_CAPACITY = 50;
const MEMBER_OVERWRITE = { type: OverwriteType.Member, allow: String(MEMBER_PERMISSIONS), deny: '0' };
const TEXT_TYPES = [ChannelType.GuildText, ChannelType.GuildAnnouncement];

export function createChannels(
  api: Api,
  identity: () => Identity,
  log: Log,
): Pick<Chat, 'ensureChannel' | 'findChannel'> {
  // One at a time, or two agents of a new team would each create its category.
  const queue = new PQueue({ concurrency: 1 });
  // By team. It lets a new agent's channel join a category that was renamed.
  const homes = new Map<string, string>();

  async function list(): Promise<RawChannel[]> {
    return readAnswer(z.array(channelSchema), await api.get(Routes.guildChannels(identity().guildId)));
  }

  /** The server's list may also hold channels that the bot cannot see. */
  async function canUse(id: string): Promise<boolean> {
    return (await unlessRefused(api.get(Routes.channel(id)))) !== undefined;
  }

  /** A channel that merely has the right name may be public, so the bot's own overwrite must be on it. */
  function isOwn(channel: RawChannel): boolean {
    return channel.permission_overwrites?.some((overwrite) => overwrite.id === identity().botId) ?? true;
  }

  async function ensure(wish: ChannelWish): Promise<string> {
    const channels = await list();
    const known = channels.find((channel) => channel.id === wish.known);
    if (known && (await canUse(known.id))) {
      if (!wish.agent && known.parent_id) homes.set(wish.team, known.parent_id);
      return admitOwners(known, wish.owners);
    }

    const name = channelName(wish.agent ?? 'team');
    const categories = channels.filter(
      (channel) => isCategoryOf(channel, wish.team) || channel.id === homes.get(wish.team),
    );
    const childrenOf = (category: RawChannel): RawChannel[] =>
      channels.filter((channel) => channel.parent_id === category.id);
    const named = categories.flatMap(childrenOf).find((channel) => channel.name === name && isOwn(channel));
    if (named && (await canUse(named.id))) return admitOwners(named, wish.owners);

    const roomy = categories.find((category) => isOwn(category) && childrenOf(category).length < CATEGORY_CAPACITY);
    const categoryName = categories.some(isOwn) ? `${wish.team} (${categories.length + 1})` : wish.team;
    const parent = roomy?.id ?? (await create({ type: ChannelType.GuildCategory, name: categoryName }, wish.owners));
    return create({ type: ChannelType.GuildText, name, parent_id: parent, topic: clip(wish.topic, 1024) }, wish.owners);
  }

  async function create(channel: Record<string, unknown>, owners: string[]): Promise<string> {
    const { guildId, botId } = identity();
    const permission_overwrites = [
      // The role that everyone has carries the server's id.
      { id: guildId, type: OverwriteType.Role, allow: '0', deny: String(PermissionFlagsBits.ViewChannel) },
      ...discordIds([botId, ...owners]).map((id) => ({ id, ...MEMBER_OVERWRITE })),
    ];
    const answer = await api.post(Routes.guildChannels(guildId), { body: { ...channel, permission_overwrites } });
    return readAnswer(withId, answer).id;
  }

  /** An owner cannot see a private channel without this, so a passing failure makes the caller try again. */
  async function admitOwners(channel: RawChannel, owners: string[]): Promise<string> {
    const overwrites = channel.permission_overwrites ?? [];
    const isPrivate = overwrites.some(
      ({ id, deny }) => id === identity().guildId && (deny & PermissionFlagsBits.ViewChannel) !== 0n,
    );
    if (!isPrivate) return channel.id;
    for (const owner of discordIds(owners)) {
      if (overwrites.some(({ id }) => id === owner)) continue;
      try {
        await api.put(Routes.channelPermission(channel.id, owner), { body: MEMBER_OVERWRITE });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        const fix = 'They must be in the server, and the bot needs Manage Roles.';
        log(`Could not let owner ${owner} into #${channel.name}. ${fix}`, error);
      }
    }
    return channel.id;
  }

  async function findChannel(typed: string): Promise<string | undefined> {
    const id = /^(?:<#|https:\/\/\S+\/channels\/\d+\/)?(\d+)/.exec(typed.trim())?.[1];
    const name = channelName(typed);
    const usable = [];
    for (const channel of await list()) {
      const isMatch = channel.id === id || channelName(channel.name ?? '') === name;
      if (isMatch && TEXT_TYPES.includes(channel.type) && (await canUse(channel.id))) usable.push(channel.id);
    }
    // Discord lets channels share a name, and guessing could show one team's work to another.
    return usable.length === 1 ? usable[0] : undefined;
  }

  return { ensureChannel: (wish) => queue.add(() => ensure(wish)), findChannel };
}

/** `book`, or `book (2)` once that is full. */
function isCategoryOf(channel: RawChannel, team: string): boolean {
  const name = channel.name?.replace(/ \(\d+\)$/, '');
  return channel.type === ChannelType.GuildCategory && name?.toLowerCase() === team.toLowerCase();
}

/** A name that Discord stores unchanged, so that it can be found again. */
function channelName(name: string): string {
  const words = name
    .normalize('NFC')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}_]+/gu);
  return (words?.join('-') ?? name).slice(0, 100);
}
