import { CATEGORY, OTHER_BOT, OWNER, type Stored, storedName, THREAD, type Upload, type World } from './world.ts';

interface SayOptions {
  user?: string;
  /** The message whose thread this goes in. */
  thread?: string;
  /** The message that this is a reply to. */
  replyTo?: string;
  files?: Upload[];
}

const REPLY = 19;

/** What people do in the server. A message in a thread goes by the id that the chat port gives it. */
export function createPeople(world: World) {
  function find(messageId: string): Stored {
    const stored = world.messages.get(messageId.split('-').at(-1) ?? '');
    if (!stored) throw new Error(`No message ${messageId}`);
    return stored;
  }

  function openThread(channel: string, from: string): string {
    const [id = from] = from.split('-');
    const thread_metadata = { archived: false, archive_timestamp: world.now() };
    const thread = world.channels.get(id);
    if (thread) {
      thread.thread_metadata = thread_metadata;
      return id;
    }
    const starter = world.message(channel, id);
    world.addChannel({ id, type: THREAD, name: 'Thread', parent_id: channel, thread_metadata });
    world.announce('MESSAGE_UPDATE', starter);
    return id;
  }

  function say(channel: string, text: string, { user = OWNER.id, thread, replyTo, files }: SayOptions = {}): string {
    const place = thread ? openThread(channel, thread) : channel;
    const stored = world.draft(place, world.user(user), { content: text }, files);
    if (replyTo) {
      const { wire } = find(replyTo);
      const message_reference = { type: 0, channel_id: place, message_id: wire.id };
      Object.assign(stored.wire, { type: REPLY, message_reference, referenced_message: wire });
    }
    world.publish(stored);
    return thread ? `${place}-${stored.wire.id}` : stored.wire.id;
  }

  function forward(channel: string, messageId: string): string {
    const { id, channel_id, content, attachments, embeds, mentions } = find(messageId).wire;
    const stored = world.draft(channel, OWNER, {});
    stored.wire.message_reference = { type: 1, channel_id, message_id: id };
    stored.wire.message_snapshots = [{ message: { type: 0, content, attachments, embeds, mentions } }];
    world.publish(stored);
    return stored.wire.id;
  }

  function sayAsBot(channel: string, text: string): string {
    const stored = world.draft(channel, OTHER_BOT, { content: text });
    world.publish(stored);
    return stored.wire.id;
  }

  function editMessage(_channel: string, messageId: string, text: string): void {
    const stored = find(messageId);
    world.fill(stored, { content: text }, []);
    world.markEdited(stored);
  }

  /** A category's channels outlive it; a channel's threads and webhooks do not. */
  function deleteChannel(id: string): void {
    const channel = world.channel(id);
    world.channels.delete(id);
    for (const child of world.channels.values()) {
      if (child.parent_id !== id) continue;
      if (channel.type === CATEGORY) child.parent_id = null;
      else world.channels.delete(child.id);
    }
    deleteWebhooks(id);
    world.dispatch('CHANNEL_DELETE', channel);
  }

  function deleteWebhooks(channel: string): void {
    for (const webhook of world.webhooks.values())
      if (webhook.channel_id === channel) world.webhooks.delete(webhook.id);
  }

  function renameChannel(id: string, name: string): void {
    const channel = world.channel(id);
    channel.name = channel.type === CATEGORY ? name : storedName(name);
    world.dispatch('CHANNEL_UPDATE', channel);
  }

  function archiveThread(id: string): void {
    world.channel(id).thread_metadata = { archived: true, archive_timestamp: world.now() };
  }

  const createChannel = (name: string): string => world.addChannel({ name }).id;
  const redeliver = (messageId: string): void => world.announce('MESSAGE_CREATE', find(messageId));

  return {
    ...{ find, say, forward, sayAsBot, editMessage, redeliver },
    ...{ createChannel, renameChannel, deleteChannel, deleteWebhooks, archiveThread },
  };
}
