import { userInfo } from 'node:os';
import PQueue from 'p-queue';
import type { Listener } from '../chat/port.ts';
import type { TerminalChat } from '../chat/terminal/chat.ts';
import type { Connection } from '../reconcile/connection.ts';
import { verbSpecs } from '../reconcile/verb-specs.ts';
import type { Log } from '../runners/host.ts';
import { type Environment, listOf, SetupError } from './environment.ts';

export function slashOf({ vars }: Environment): string {
  return `/${(vars.TURNBOT_SLASH ?? 'turn').replace(/^\//, '')}`;
}

function userName({ vars }: Environment): string {
  return vars.USER ?? userInfo().username;
}

function checkTokens({ vars }: Environment): void {
  if (Boolean(vars.SLACK_BOT_TOKEN) !== Boolean(vars.SLACK_APP_TOKEN)) {
    const [given, missing] = vars.SLACK_BOT_TOKEN ? ['BOT', 'APP'] : ['APP', 'BOT'];
    throw new SetupError(
      `SLACK_${missing}_TOKEN is missing. Slack needs it beside SLACK_${given}_TOKEN; \`turnbot setup\` helps you get both.`,
    );
  }
  if ((vars.SLACK_BOT_TOKEN || vars.DISCORD_TOKEN) && listOf(vars.TURNBOT_OWNERS).length === 0) {
    throw new SetupError(
      'TURNBOT_OWNERS is empty, so nobody could steer the team. Set it to your chat user id, or run `turnbot setup`.',
    );
  }
}

/** The chats that the host has tokens for, or else the terminal. They are connected only while some team is led. */
export class Chats {
  readonly connections: Connection[];
  readonly terminal: TerminalChat | undefined;
  #users = 0;
  #settled: Promise<unknown> = Promise.resolve();
  #isConnected = false;

  private constructor(connections: Connection[], terminal?: TerminalChat) {
    this.connections = connections;
    this.terminal = terminal;
  }

  /** Each SDK is loaded only if it is used. */
  static async create(
    environment: Environment,
    stateDir: string,
    log: Log,
    onInputEnd: (hasHadInput: boolean) => void,
  ): Promise<Chats> {
    checkTokens(environment);
    const { SLACK_BOT_TOKEN: botToken, SLACK_APP_TOKEN: appToken, DISCORD_TOKEN: token, ...vars } = environment.vars;
    const shared = { verbs: verbSpecs(), log };
    const connectionOf = (chat: Connection['chat'], owners = listOf(vars.TURNBOT_OWNERS)): Connection => ({
      chat,
      owners,
      isUp: false,
      isShared: false,
      background: new PQueue({ concurrency: 3 }),
    });
    const connections: Connection[] = [];
    if (botToken && appToken) {
      const { createSlackChat } = await import('../chat/slack/chat.ts');
      const slash = slashOf(environment);
      const chat = createSlackChat({ ...shared, botToken, appToken, slash, apiUrl: vars.SLACK_API_URL });
      connections.push(connectionOf(chat));
    }
    if (token) {
      const { createDiscordChat } = await import('../chat/discord/chat.ts');
      const { DISCORD_GUILD_ID: guildId, DISCORD_API_URL: apiUrl } = vars;
      connections.push(connectionOf(createDiscordChat({ ...shared, token, stateDir, guildId, apiUrl })));
    }
    if (connections.length > 0) return new Chats(connections);

    const { createTerminalChat } = await import('../chat/terminal/chat.ts');
    const user = { id: 'terminal', name: userName(environment) };
    const terminal = createTerminalChat({ input: process.stdin, output: process.stdout, user, onEnd: onInputEnd });
    return new Chats([connectionOf(terminal, [user.id])], terminal);
  }

  /** Each call must be matched by `release`, also if it rejects. */
  acquire(listenerOf: (connection: Connection) => Listener): Promise<void> {
    this.#users += 1;
    return this.#inTurn(async () => {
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
    return this.#inTurn(async () => {
      if (this.#users === 0 && this.#isConnected) await this.#close();
    });
  }

  async #close(): Promise<void> {
    this.#isConnected = false;
    for (const connection of this.connections) connection.isUp = false;
    await Promise.allSettled(this.connections.map(({ chat }) => chat.close()));
  }

  #inTurn(task: () => Promise<void>): Promise<void> {
    const result = this.#settled.then(task);
    this.#settled = Promise.allSettled([result]);
    return result;
  }
}
