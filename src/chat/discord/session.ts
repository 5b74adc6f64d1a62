import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  DiscordjsErrorCodes,
  Events,
  GatewayCloseCodes,
  GatewayIntentBits,
  Options,
  SimpleShardingStrategy,
} from 'discord.js';
import { ChatError } from '../port.ts';
import { type Credentials, restOptions } from './api.ts';
import { BAD_TOKEN, NO_INTENT, type Problem } from './guild.ts';
import type { Logins } from './logins.ts';

const READY_TIMEOUT_MS = 60_000;
const CLOSE_TIMEOUT_MS = 2000;
const CLOSE_PROBLEMS = new Map<number, Problem>([
  [GatewayCloseCodes.AuthenticationFailed, BAD_TOKEN],
  [GatewayCloseCodes.DisallowedIntents, NO_INTENT],
]);

/** One discord.js client, which cannot log in again once it is destroyed. */
export interface Session {
  client: Client;
  logIn(): Promise<void>;
  end(): Promise<void>;
}

export function refuse({ problem, fix }: Problem): ChatError {
  return new ChatError({ kind: 'refused' }, `${problem} ${fix}`);
}

export function createSession(credentials: Credentials, logins: Logins): Session {
  const ended = new AbortController();
  const client = new Client({
    intents: [GatewayIntentBits.Guilds, GatewayIntentBits.GuildMessages, GatewayIntentBits.MessageContent],
    rest: restOptions(credentials),
    // Only servers, channels and roles are kept: the SDK cannot work without them.
    makeCache: Options.cacheWithLimits({
      MessageManager: 0,
      GuildMessageManager: 0,
      ReactionManager: 0,
      UserManager: 0,
      GuildMemberManager: 0,
      ThreadMemberManager: 0,
      PresenceManager: 0,
      GuildEmojiManager: 0,
      GuildStickerManager: 0,
    }),
    ws: {
      // The SDK also logs in by itself, after an invalid session. Every login passes through here.
      buildIdentifyThrottler: () => ({
        async waitForIdentify(_shard, closed) {
          await logins.wait(AbortSignal.any([closed, ended.signal]));
          logins.record();
        },
      }),
      // A client destroyed between two sockets still opens the second. It asks for its session first, and waits for ever.
      buildStrategy(manager) {
        const retrieve = manager.options.retrieveSessionInfo;
        manager.options.retrieveSessionInfo = (shard) =>
          ended.signal.aborted ? new Promise(() => {}) : retrieve(shard);
        return new SimpleShardingStrategy(manager);
      },
    },
  });

  async function logIn(): Promise<void> {
    await logins.wait(ended.signal);
    let closeCode = 0;
    client.once(Events.ShardDisconnect, ({ code }) => {
      closeCode = code;
    });
    const deadline = setTimeout(() => ended.abort(), READY_TIMEOUT_MS);
    try {
      await Promise.all([once(client, Events.ClientReady, { signal: ended.signal }), client.login(credentials.token)]);
    } catch (error) {
      const isBadToken = error instanceof Error && 'code' in error && error.code === DiscordjsErrorCodes.TokenInvalid;
      const problem = isBadToken ? BAD_TOKEN : CLOSE_PROBLEMS.get(closeCode);
      if (problem) throw refuse(problem);
      throw new ChatError({ kind: 'uncertain' }, 'Could not connect to Discord. Check the network.', { cause: error });
    } finally {
      clearTimeout(deadline);
    }
  }

  async function end(): Promise<void> {
    ended.abort();
    client.removeAllListeners();
    client.ws.removeAllListeners();
    // The other end of a dead socket never confirms the close.
    await Promise.race([client.destroy(), sleep(CLOSE_TIMEOUT_MS, undefined, { ref: false })]);
  }

  return { client, logIn, end };
}
