import type { App } from '@slack/bolt';
import { type Chat, ChatError, type Listener, type Log, type Reaction, type VerbSpec } from '../port.ts';
import { attempt, chatError, createAssuredClient, createClient, unless } from './api.ts';
import { Channels } from './channels.ts';
import { Connection } from './connection.ts';
import { Files } from './files.ts';
import { readHistory } from './history.ts';
import { listenForInvocations } from './invocations.ts';
import { createPeople, slackUsers } from './people.ts';
import { findPosts, sendPost } from './posts.ts';
import { Reader } from './reader.ts';
import { MAX_CHARS, renderEdit } from './render.ts';
import { tokenAdvice } from './token-advice.ts';

const REACTIONS: Record<Reaction, string> = { recorded: 'inbox_tray', read: 'eyes' };
/** Messages wait in line behind a name's look-up, so it gets little time. */
const NAME_TIMEOUT_MS = 5000;

interface SlackOptions {
  botToken: string;
  appToken: string;
  apiUrl?: string;
  slash: string;
  verbs: VerbSpec[];
  log: Log;
  /** How long the socket may leave pings unanswered before it is reopened. The SDK's default is 5 seconds. */
  pingTimeoutMs?: number;
}

async function withAdvice<T>(token: 'bot' | 'app', call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (cause) {
    const { problem, fix } = tokenAdvice(token, cause);
    throw new ChatError(chatError('connect', cause).fault, `${problem} ${fix}`, { cause });
  }
}

export function createSlackChat(options: SlackOptions): Chat {
  const { botToken, apiUrl, slash, verbs, log } = options;
  const client = createClient(botToken, apiUrl);
  const files = new Files(botToken, apiUrl);
  const people = createPeople(createClient(botToken, apiUrl, NAME_TIMEOUT_MS), log);
  const reader = new Reader({ client, people, files, log });
  const channels = new Channels(client, log);
  const parts = { client, files, people, reader, slash, verbs, log };
  let connection: Connection | undefined;
  let delivered = Promise.resolve();

  function listen(app: App, listener: Listener): void {
    listenForInvocations(app, parts, listener);
    app.event('message', async ({ event }) => {
      // Reading may wait for Slack. The chain keeps a quick message from overtaking a slow one.
      delivered = delivered
        .then(() => reader.event(event))
        .then((message) => message && listener.message(message))
        .catch((error) => log('Could not handle a message from Slack', error));
    });
  }

  async function close(): Promise<void> {
    const closing = connection;
    connection = undefined;
    await closing?.close();
    await delivered;
  }

  return {
    platform: 'slack',
    maxChars: MAX_CHARS,
    async connect(listener) {
      const opening = new Connection({
        ...options,
        listen: (app) => listen(app, listener),
        changed: (isUp) => listener.connection(isUp),
      });
      const closing = close();
      connection = opening;
      const [auth] = await Promise.all([withAdvice('bot', client.auth.test()), closing]);
      reader.botUser = auth.user_id;
      if (connection === opening) await withAdvice('app', opening.open());
    },
    close,
    async ensureChannel(wish) {
      // A command carries only its author's handle, and leaves no time to look up the name that people know.
      const learning = people.learn(slackUsers(wish.owners));
      const [id] = await Promise.all([attempt('set up a channel', channels.ensure(wish)), learning]);
      return id;
    },
    findChannel: (name) => attempt('find a channel', channels.find(name)),
    post(post, assure) {
      const poster = assure ? createAssuredClient(botToken, apiUrl, assure) : client;
      return attempt('post', sendPost({ ...parts, client: poster }, post));
    },
    findPosts: (channel, posts) => attempt('look for a post', findPosts(parts, channel, posts)),
    history: (channel, after) => attempt('read history', readHistory(parts, channel, after)),
    async edit({ channel, id }, card) {
      // Unlike a post, an edit is parsed like typed text unless it says otherwise.
      await attempt('edit a post', client.chat.update({ ...renderEdit(card), channel, ts: id, parse: 'none' }));
    },
    async pin({ channel, id }) {
      await attempt('pin a post', unless(['already_pinned'], client.pins.add({ channel, timestamp: id })));
    },
    async react({ channel, id }, reaction) {
      const call = client.reactions.add({ channel, timestamp: id, name: REACTIONS[reaction] });
      await attempt('add a reaction', unless(['already_reacted'], call));
    },
  };
}
