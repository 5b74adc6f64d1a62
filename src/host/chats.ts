import { userInfo } from 'node:os';
import PQueue from 'p-queue';
import type { Platform } from '../chat/platform.ts';
import { missingToken, platformsIn } from '../chat/platforms.ts';
import type { Listener, Log } from '../chat/port.ts';
import type { TerminalChat } from '../chat/terminal/chat.ts';
import type { Connection } from '../reconcile/connection.ts';
import { verbSpecs } from '../reconcile/verb-specs.ts';
import type { Env } from '../record/git.ts';
import { type Environment, listOf, SetupError } from './environment.ts';

function checkTokens(wanted: Platform[], vars: Env): void {
  for (const platform of wanted) {
    const missing = missingToken(platform, vars);
    if (!missing) continue;
    const needs = `${platform.title} needs ${platform.tokens.join(' and ')}`;
    throw new SetupError(`${missing} is missing. ${needs}; \`turnbot setup\` helps you get them.`);
  }
  if (wanted.length > 0 && listOf(vars.TURNBOT_OWNERS).length === 0) {
    throw new SetupError(
      'TURNBOT_OWNERS is empty, so nobody could steer the team. Set it to your chat user id, or run `turnbot setup`.',
    );
  }
}

function connectionOf(given: Pick<Connection, 'chat' | 'owners' | 'prefix' | 'splitsEvents'>): Connection {
  return { ...given, isUp: false, isShared: false, background: new PQueue({ concurrency: 3 }) };
}

/** The chats that the host has tokens for, or else the terminal. They are connected only while some team is led. */
export class Chats {
  readonly connections: Connection[];
  readonly terminal: TerminalChat | undefined;
  readonly #changes = new PQueue({ concurrency: 1 });
  #users = 0;
  #isConnected = false;

  private constructor(connections: Connection[], terminal?: TerminalChat) {
    this.connections = connections;
    this.terminal = terminal;
  }

  /** Each SDK is loaded only if it is used. */
  static async create(
    { vars }: Environment,
    stateDir: string,
    log: Log,
    onInputEnd: (hasHadInput: boolean) => void,
  ): Promise<Chats> {
    const wanted = platformsIn(vars);
    checkTokens(wanted, vars);
    const owners = listOf(vars.TURNBOT_OWNERS);
    const opening = wanted.map(async ({ load, prefixOf, splitsEvents }) => {
      const chat = (await load()).driver.open({ vars, verbs: verbSpecs(), log }, stateDir);
      return connectionOf({ chat, owners, prefix: prefixOf(vars), splitsEvents });
    });
    if (wanted.length > 0) return new Chats(await Promise.all(opening));

    const { createTerminalChat } = await import('../chat/terminal/chat.ts');
    const user = { id: 'terminal', name: vars.USER ?? userInfo().username };
    const chat = createTerminalChat({ input: process.stdin, output: process.stdout, user, onEnd: onInputEnd });
    return new Chats([connectionOf({ chat, owners: [user.id], prefix: '/turn', splitsEvents: false })], chat);
  }

  /** Each call must be matched by `release`, also if it rejects. */
  acquire(listenerOf: (connection: Connection) => Listener): Promise<void> {
    this.#users += 1;
    return this.#changes.add(async () => {
      if (this.#isConnected) return;
      try {
        for (const connection of this.connections) await connection.chat.connect(listenerOf(connection));
        this.#isConnected = true;
      } catch (error) {
        await this.#close();
        throw error;
      }
    });
  }

  release(): Promise<void> {
    this.#users -= 1;
    return this.#changes.add(async () => {
      if (this.#users === 0 && this.#isConnected) await this.#close();
    });
  }

  async #close(): Promise<void> {
    this.#isConnected = false;
    for (const connection of this.connections) connection.isUp = false;
    await Promise.allSettled(this.connections.map(({ chat }) => chat.close()));
  }
}
