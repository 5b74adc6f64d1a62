import type { Interactions } from './interactions.ts';
import { checkMessage } from './limits.ts';
import { notifiedBy } from './screen.ts';
import { BOT, type Channel, Refusal, type Stored, TEAM, USERS, type Wire, type Workspace } from './workspace.ts';

export type Args = Record<string, string>;

export interface Method {
  scope?: string;
  run(args: Args): object | undefined;
}

interface Parts {
  workspace: Workspace;
  interactions: Interactions;
  posted(channel: string, message: Stored): void;
  /** Throws unless the app has this scope. */
  need(scope: string): void;
}

function content({ text = '', blocks }: Args): Pick<Wire, 'text' | 'blocks'> {
  return { text, blocks: blocks === undefined ? undefined : JSON.parse(blocks) };
}

function isVisible(channel: Channel): boolean {
  return !channel.isPrivate || channel.members.has(BOT.user);
}

function describe({ id, name, isPrivate, isArchived, members, topic }: Channel): object {
  const is_member = members.has(BOT.user);
  return { id, name, is_private: isPrivate, is_archived: isArchived, is_member, topic: { value: topic } };
}

export function createMethods({ workspace, interactions, posted, need }: Parts): Record<string, Method> {
  function visible(id = '', access?: 'read' | 'history' | 'write'): Channel {
    const channel = workspace.channel(id);
    if (!isVisible(channel)) throw new Refusal('channel_not_found');
    if (access) need(channel.isPrivate ? `groups:${access}` : `channels:${access.replace('write', 'manage')}`);
    return channel;
  }

  function joined(id?: string, access?: 'history' | 'write'): Channel {
    const channel = visible(id, access);
    if (!channel.members.has(BOT.user)) throw new Refusal('not_in_channel');
    if (channel.isArchived && access !== 'history') throw new Refusal('is_archived');
    return channel;
  }

  function page<T>(key: string, items: T[], args: Args, show: (item: T) => unknown): object {
    if (Number(args.limit) > 999) throw new Refusal('invalid_limit', `${args.limit} to a page`);
    const start = Number(args.cursor ?? 0);
    const end = start + Math.min(Number(args.limit ?? 100), workspace.pageSize);
    const has_more = end < items.length;
    const response_metadata = { next_cursor: has_more ? String(end) : '' };
    return { [key]: items.slice(start, end).map(show), has_more, response_metadata };
  }

  function messages(args: Args, belongs: (wire: Wire) => boolean): Wire[] {
    const all = [...joined(args.channel, 'history').messages.values()].map(({ wire }) => wire);
    return all.filter((wire) => belongs(wire) && wire.ts > (args.oldest ?? ''));
  }

  function messagePage(wires: Wire[], args: Args): object {
    const hidden = args.include_all_metadata === 'true' ? {} : { metadata: undefined };
    return page('messages', wires, args, (wire) => ({ ...wire, ...hidden }));
  }

  function postMessage(args: Args): object {
    const channel = joined(args.channel);
    const message = content(args);
    checkMessage(message);
    if (args.username) need('chat:write.customize');
    if (args.icon_emoji && !/^:[\w+-]+:$/.test(args.icon_emoji)) throw new Refusal('invalid_arguments', 'icon_emoji');
    const metadata = args.metadata && JSON.parse(args.metadata);
    if (metadata && !/^[\w-]+$/.test(metadata.event_type)) throw new Refusal('invalid_metadata_format', 'event_type');
    const sender = args.username
      ? { subtype: 'bot_message', bot_id: BOT.bot_id, username: args.username, icons: { emoji: args.icon_emoji } }
      : BOT;
    const post = { notified: notifiedBy(message, args.link_names === 'true'), edits: 0, fileIds: [] };
    const stored = workspace.add(channel, { ...message, ...sender, metadata }, post);
    posted(channel.id, stored);
    return { channel: channel.id, ts: stored.wire.ts };
  }

  function update(args: Args): object {
    const channel = joined(args.channel);
    const stored = workspace.message(channel.id, args.ts ?? '');
    if (!stored.post) throw new Refusal('cant_update_message');
    checkMessage(content(args));
    if (Buffer.byteLength(args.text ?? '') > 4000) throw new Refusal('msg_too_long', 'an edit above 4,000 bytes');
    stored.post.edits += 1;
    workspace.change(channel, stored, { ...content(args), edited: { user: BOT.bot_id, ts: workspace.now() } });
    return { channel: channel.id, ts: args.ts };
  }

  function create({ name = '', is_private }: Args): object {
    need(is_private === 'true' ? 'groups:write' : 'channels:manage');
    if (!/^(?=.*[a-z0-9])[a-z0-9_-]{1,80}$/.test(name)) throw new Refusal('invalid_name', name);
    return { channel: describe(workspace.createChannel(name, is_private === 'true', [BOT.user])) };
  }

  function invite(args: Args): undefined {
    const channel = joined(args.channel, 'write');
    for (const user of args.users?.split(',') ?? []) {
      if (!USERS.some(({ id }) => id === user)) throw new Refusal('user_not_found', user);
      if (channel.members.has(user)) throw new Refusal('already_in_channel');
      channel.members.add(user);
      workspace.add(channel, { subtype: 'channel_join', user, text: `<@${user}> has joined the channel` });
    }
  }

  function join(args: Args): undefined {
    const channel = visible(args.channel);
    if (channel.isArchived) throw new Refusal('is_archived');
    channel.members.add(BOT.user);
  }

  function unarchive(args: Args): undefined {
    const channel = visible(args.channel, 'write');
    if (!channel.isArchived) throw new Refusal('not_archived');
    if (!channel.members.has(BOT.user)) throw new Refusal('not_in_channel');
    channel.isArchived = false;
  }

  function setTopic({ channel, topic = '' }: Args): undefined {
    if (topic.length > 250) throw new Refusal('too_long', 'topic');
    joined(channel, 'write').topic = topic;
  }

  function list(args: Args): object {
    const types = (args.types ?? 'public_channel').split(',');
    for (const type of types) need(type === 'private_channel' ? 'groups:read' : 'channels:read');
    const wanted = (channel: Channel): boolean => types.includes(`${channel.isPrivate ? 'private' : 'public'}_channel`);
    return page('channels', [...workspace.channels.values()].filter(isVisible).filter(wanted), args, describe);
  }

  function history(args: Args): object {
    const isInChannel = (wire: Wire): boolean =>
      (wire.thread_ts ?? wire.ts) === wire.ts || wire.subtype === 'thread_broadcast';
    return messagePage(messages(args, isInChannel).reverse(), args);
  }

  function replies(args: Args): object {
    const thread = messages(args, (wire) => wire.ts === args.ts || wire.thread_ts === args.ts);
    if (thread.length === 0) throw new Refusal('thread_not_found');
    return messagePage(thread, args);
  }

  function pin({ channel, timestamp = '' }: Args): undefined {
    const stored = workspace.message(joined(channel).id, timestamp);
    if (stored.isPinned) throw new Refusal('already_pinned');
    stored.isPinned = true;
  }

  function react({ channel, timestamp = '', name = '' }: Args): undefined {
    const stored = workspace.message(joined(channel).id, timestamp);
    if (!/^[\w+-]+$/.test(name)) throw new Refusal('invalid_name', name);
    if (stored.reactions?.includes(name)) throw new Refusal('already_reacted');
    stored.reactions = [...(stored.reactions ?? []), name];
  }

  function userInfo(args: Args): object {
    const user = USERS.find(({ id }) => id === args.user);
    if (!user) throw new Refusal('user_not_found');
    return { user };
  }

  function startUpload({ filename = '', length }: Args): object {
    if (!Number(length)) throw new Refusal('invalid_arguments', 'an empty file');
    const file_id = workspace.store(filename, new Uint8Array());
    return { file_id, upload_url: `${workspace.origin}/upload/${file_id}` };
  }

  /** Files are a message of their own. Without a comment, a reader takes them for part of the post above. */
  function completeUpload(args: Args): object {
    const channel = joined(args.channel_id);
    const fileIds: string[] = JSON.parse(args.files ?? '[]').map((file: { id: string }) => file.id);
    const files = fileIds.map((id) => workspace.describeFile(id));
    const message = { subtype: 'file_share', user: BOT.user, text: args.initial_comment ?? '', files };
    const above = message.text ? undefined : [...channel.messages.values()].findLast(({ post }) => post)?.post;
    if (above) above.fileIds.push(...fileIds);
    else interactions.shareFiles(channel.id, fileIds);
    workspace.add(channel, message, above ? undefined : { notified: notifiedBy(message), edits: 0, fileIds });
    return { files };
  }

  function postEphemeral(args: Args): undefined {
    interactions.postEphemeral(joined(args.channel).id, args.user ?? '', content(args));
  }

  function openView({ trigger_id = '', view = '{}' }: Args): undefined {
    interactions.openView(trigger_id, JSON.parse(view));
  }

  const identity = { team: 'Loopback', team_id: TEAM, user: 'turnbot', user_id: BOT.user, bot_id: BOT.bot_id };
  return {
    'auth.test': { run: () => identity },
    'apps.connections.open': { run: () => ({ url: `${workspace.origin.replace('http', 'ws')}/socket` }) },
    'chat.postMessage': { scope: 'chat:write', run: postMessage },
    'chat.postEphemeral': { scope: 'chat:write', run: postEphemeral },
    'chat.update': { scope: 'chat:write', run: update },
    'conversations.create': { run: create },
    'conversations.history': { run: history },
    'conversations.info': { run: (args) => ({ channel: describe(visible(args.channel, 'read')) }) },
    'conversations.invite': { run: invite },
    'conversations.join': { scope: 'channels:join', run: join },
    'conversations.list': { run: list },
    'conversations.replies': { run: replies },
    'conversations.setTopic': { run: setTopic },
    'conversations.unarchive': { run: unarchive },
    'files.getUploadURLExternal': { scope: 'files:write', run: startUpload },
    'files.completeUploadExternal': { scope: 'files:write', run: completeUpload },
    'pins.add': { scope: 'pins:write', run: pin },
    'reactions.add': { scope: 'reactions:write', run: react },
    'users.info': { scope: 'users:read', run: userInfo },
    'users.list': { scope: 'users:read', run: (args) => page('members', USERS, args, (user) => user) },
    'views.open': { run: openView },
  };
}
