import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { VerbSpec } from '../../../src/chat/port.ts';
import type { Answer, ChatDriver, SeenPost } from '../chat-driver.ts';
import { startGateway } from './gateway.ts';
import { guildRoutes } from './guild-routes.ts';
import { createHandler, type Failure } from './http.ts';
import { createInteractions } from './interactions.ts';
import { messageRoutes } from './message-routes.ts';
import { createPeople } from './people.ts';
import { toSeen } from './seen.ts';
import { commandData, parseLine, type Values } from './slash.ts';
import { BOT, CATEGORY, OWNER, STRANGER, type Stored, storedName, TOKEN, World } from './world.ts';

interface Options {
  /** Gives `command` the order of each verb's options, which registration does not always keep. */
  verbs?: VerbSpec[];
  /** Discord's own is 41 seconds. A shorter one lets a deaf socket be noticed within a test. */
  heartbeatMs?: number;
}

type As = { user?: string };
type PostListener = (post: SeenPost, channel: string) => void;
export type Discord = Awaited<ReturnType<typeof startDiscord>>;

const REACTIONS: Record<string, string> = { '✅': 'recorded', '👀': 'read' };

/** A Discord on loopback: one server, with the bot, an owner and a stranger in it. */
export async function startDiscord({ verbs = [], heartbeatMs = 41_250 }: Options = {}) {
  const world = new World();
  const failures: Failure[] = [];
  const rejections: string[] = [];
  const postListeners: PostListener[] = [];
  const interactions = createInteractions(world);
  const { find, ...people } = createPeople(world);

  function announcePost(stored: Stored): void {
    for (const listener of postListeners) listener(toSeen(stored, world), stored.wire.channel_id);
  }

  const routes = [
    ...guildRoutes(world),
    ...messageRoutes(world, announcePost, interactions.followUp),
    ...interactions.routes,
  ];
  const server = createServer({ keepAliveTimeout: 0 }, createHandler(world, routes, failures, rejections));
  const gateway = startGateway(server, world, heartbeatMs);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  world.origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const apiUrl = `${world.origin}/api`;

  async function commandWith(channel: string, verb: string, values: Values, { user }: As = {}): Promise<Answer> {
    return interactions.send(2, channel, { data: commandData(world.commands, verb, values) }, user);
  }

  const driver: ChatDriver = {
    platform: 'discord',
    env: { DISCORD_TOKEN: TOKEN, DISCORD_API_URL: apiUrl, TURNBOT_OWNERS: OWNER.id },
    owner: OWNER.id,
    stranger: STRANGER.id,
    channel(team, agent = 'team') {
      const isTeams = (id: string | null): boolean => {
        const category = world.channels.get(id ?? '');
        return category?.type === CATEGORY && category.name.replace(/ \(\d+\)$/, '') === team;
      };
      return [...world.channels.values()].find(
        ({ name, parent_id }) => name === storedName(agent) && isTeams(parent_id),
      )?.id;
    },
    posts: (channel) =>
      (world.timelines.get(channel) ?? []).filter(({ isPost }) => isPost).map((post) => toSeen(post, world)),
    async command(channel, line, options) {
      const { verb, values } = parseLine(world.commands, line, verbs);
      return commandWith(channel, verb, values, options);
    },
    press: interactions.press,
    submit: interactions.submit,
    async shortcut(_channel, messageId, label, { user } = {}) {
      if (!world.commands.some(({ type, name }) => type === 3 && name === label)) {
        throw new Error(`Discord offers no message command "${label}"`);
      }
      const { wire } = find(messageId);
      const data = { id: '2', type: 3, name: label, target_id: wire.id, resolved: { messages: { [wire.id]: wire } } };
      return interactions.send(2, wire.channel_id, { data }, user);
    },
    say: people.say,
    editMessage: people.editMessage,
    reactions: (_channel, messageId) => find(messageId).reactions.map((emoji) => REACTIONS[emoji] ?? emoji),
    async close() {
      gateway.dropSockets();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };

  return {
    ...driver,
    ...people,
    ...gateway,
    token: TOKEN,
    apiUrl,
    bot: BOT.id,
    /** Calls that were refused as invalid. */
    rejections,
    /** The messages of private answers after the first. */
    followUps: interactions.followUps,
    unacknowledged: interactions.unacknowledged,
    settings: world.settings,
    /** Discord's own view, for what the driver does not show. */
    world,
    commandWith,
    async autocomplete(
      channel: string,
      verb: string,
      option: string,
      typed: string,
      { user }: As = {},
    ): Promise<string[]> {
      const data = commandData(world.commands, verb, { [option]: typed }, option);
      return (await interactions.send(4, channel, { data }, user)).choices ?? [];
    },
    failNext(kind: Failure, count = 1): void {
      failures.push(...Array.from({ length: count }, () => kind));
    },
    onPost(listener: PostListener): void {
      postListeners.push(listener);
    },
  };
}
