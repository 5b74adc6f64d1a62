import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { channelName } from '../../../src/chat/slack/channel-name.ts';
import type { ChatDriver, SeenPost } from '../chat-driver.ts';
import { Interactions } from './interactions.ts';
import { see, typed } from './screen.ts';
import { Sockets } from './sockets.ts';
import { APP_TOKEN, BOT_TOKEN, type Failure, WebApi } from './web-api.ts';
import { BOT, OWNER, STRANGER, TEAM, type Wire, Workspace } from './workspace.ts';

const REACTIONS: Record<string, string> = { inbox_tray: 'recorded', eyes: 'read' };

export interface SlackDriver extends ChatDriver {
  /** Fails the next posts. A lost response stores the post; the other two do not. */
  failNext(kind: Failure, count?: number): void;
  dropSockets(): void;
  /** The sockets that are open now stay open, but carry nothing more. */
  deafenSockets(): void;
  connections(): number;
  /** How many commands, presses and forms the app has yet to acknowledge. */
  unacknowledged(): number;
  redeliver(messageId: string): void;
  sayAsBot(channel: string, text: string): string;
  deleteChannel(id: string): void;
  renameChannel(id: string, name: string): void;
  /** A public channel that the bot is not in, unless it is asked to be private. */
  createChannel(name: string, options?: { isPrivate?: boolean }): string;
  /** The calls that were refused as malformed. */
  rejections: WebApi['rejections'];
  onPost(listener: (channel: string, post: SeenPost) => void): void;

  /** A public channel loses the bot as a member. */
  archiveChannel(id: string): void;
  /** No page of any listing holds more than this. */
  shortenPages(size: number): void;
  broadcast(channel: string, thread: string, text: string): string;
  forward(channel: string, original: { channel: string; id: string }, comment?: string): string;
  /** An owner's message with these fields as Slack sends them, unescaped. */
  sayRaw(channel: string, fields: Partial<Wire>): string;
  /** Fails the next calls of any method, as `failNext` does or with one of Slack's error codes. */
  failCall(method: string, failure: string, count?: number): void;
  /** Slack asks for a new socket every few hours. */
  refreshSockets(): void;
  /** Every private answer in the channel, not only the first of each command. */
  answers(channel: string): SeenPost[];
  /** How often each method was called. */
  calls: Map<string, number>;
  /** What the app was granted. Delete one to withhold it. */
  scopes: Set<string>;
  workspace: Workspace;
}

/** A Slack on loopback, which speaks the Web API and Socket Mode to the real SDK. */
export async function startSlack(): Promise<SlackDriver> {
  const http = createServer((request, response) => api.handle(request, response).catch(() => response.destroy()));
  const sockets = new Sockets(http);
  let retryAttempt = 0;
  const workspace: Workspace = new Workspace((event) => {
    const payload = { type: 'event_callback', team_id: TEAM, event_id: workspace.id('Ev'), event };
    sockets.send({ type: 'events_api', payload, retry_attempt: retryAttempt });
  });
  const interactions = new Interactions(workspace, sockets);
  const postListeners: Parameters<SlackDriver['onPost']>[0][] = [];
  const api: WebApi = new WebApi(workspace, interactions, (channel, message) => {
    for (const listener of postListeners) listener(channel, see(workspace, message));
  });

  // A client that reuses a connection just as the server lets it go would see a failure that no test asked for.
  http.keepAliveTimeout = 0;
  await once(http.listen(0, '127.0.0.1'), 'listening');
  workspace.origin = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;

  function sayRaw(channel: string, fields: Partial<Wire>): string {
    return workspace.add(workspace.channel(channel), { user: OWNER, ...fields }).wire.ts;
  }

  return {
    platform: 'slack',
    env: {
      SLACK_BOT_TOKEN: BOT_TOKEN,
      SLACK_APP_TOKEN: APP_TOKEN,
      SLACK_API_URL: `${workspace.origin}/api/`,
      TURNBOT_OWNERS: OWNER,
    },
    owner: OWNER,
    stranger: STRANGER,
    workspace,
    rejections: api.rejections,
    calls: api.calls,
    scopes: api.scopes,
    command: interactions.command,
    press: interactions.press,
    submit: interactions.submit,
    shortcut: interactions.shortcut,
    sayRaw,

    channel(team, agent) {
      const channel = workspace.names.get(channelName(team, agent));
      return channel?.members.has(BOT.user) ? channel.id : undefined;
    },
    posts(channel) {
      const messages = [...(workspace.channels.get(channel)?.messages.values() ?? [])];
      return messages.filter(({ post }) => post).map((message) => see(workspace, message));
    },
    answers(channel) {
      const shown = [...interactions.shown.values()].filter((message) => message.channel === channel);
      return shown.map((message) => see(workspace, message));
    },
    reactions: (channel, id) => (workspace.message(channel, id).reactions ?? []).map((name) => REACTIONS[name] ?? name),
    onPost: (listener) => void postListeners.push(listener),

    say(channel, text, { user = OWNER, thread, files = [] } = {}) {
      const shared = files.map(({ name, bytes }) => workspace.describeFile(workspace.store(name, bytes)));
      const attached = shared.length > 0 && { subtype: 'file_share', files: shared };
      const thread_ts = thread && (workspace.message(channel, thread).wire.thread_ts ?? thread);
      return sayRaw(channel, { user, text: typed(text), thread_ts, ...attached });
    },
    sayAsBot: (channel, text) => sayRaw(channel, { text: typed(text), user: 'UOTHERBOT', bot_id: 'BOTHERBOT' }),
    broadcast: (channel, thread_ts, text) =>
      sayRaw(channel, { text: typed(text), subtype: 'thread_broadcast', thread_ts }),
    forward(channel, original, comment = '') {
      const { text, files, username = 'Owner' } = workspace.message(original.channel, original.id).wire;
      const attachments = [{ is_share: true, is_msg_unfurl: true, author_name: username, text, files }];
      return sayRaw(channel, { text: typed(comment), attachments });
    },
    editMessage(channel, id, text) {
      const stored = workspace.message(channel, id);
      const edited = { user: stored.wire.user, ts: workspace.now() };
      workspace.change(workspace.channel(channel), stored, { text: typed(text), edited });
    },
    redeliver(id) {
      const channel = [...workspace.channels.values()].find(({ messages }) => messages.has(id));
      if (!channel) throw new Error(`There is no message ${id}`);
      retryAttempt = 1;
      workspace.announce(channel, workspace.message(channel.id, id).wire);
      retryAttempt = 0;
    },

    createChannel: (name, { isPrivate = false } = {}) => workspace.createChannel(name, isPrivate, [OWNER]).id,
    renameChannel(id, name) {
      const channel = workspace.channel(id);
      workspace.names.delete(channel.name);
      workspace.names.set(name, Object.assign(channel, { name }));
      sayRaw(id, { subtype: 'channel_name', text: `has renamed the channel to "${name}"` });
    },
    archiveChannel(id) {
      const channel = workspace.channel(id);
      channel.isArchived = true;
      if (!channel.isPrivate) channel.members.delete(BOT.user);
    },
    deleteChannel(id) {
      workspace.names.delete(workspace.channel(id).name);
      workspace.channels.delete(id);
    },

    failNext: (kind, count = 1) => api.fail('chat.postMessage', kind, count),
    failCall: (method, failure, count = 1) => api.fail(method, failure, count),
    shortenPages(size) {
      workspace.pageSize = size;
    },
    dropSockets: () => sockets.drop(),
    deafenSockets: () => sockets.deafen(),
    refreshSockets: () => sockets.refresh(),
    connections: () => sockets.count(),
    unacknowledged: () => sockets.unacknowledged(),
    async close() {
      sockets.close();
      const closed = new Promise((resolve) => http.close(resolve));
      http.closeAllConnections();
      await closed;
    },
  };
}
