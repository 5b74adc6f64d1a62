import { expect, onTestFinished } from 'vitest';
import { createDiscordChat } from '../../../src/chat/discord/chat.ts';
import type { Invocation, Listener, Message, OptionSpec, Response, VerbSpec } from '../../../src/chat/port.ts';
import { note } from '../../../src/views/card.ts';
import { type Discord, startDiscord } from '../../support/discord/server.ts';
import { scratch } from '../../support/scratch.ts';

function option(name: string, kind: OptionSpec['kind'], required: boolean): OptionSpec {
  return { name, description: `The ${name}`, kind, required };
}

const verbs: VerbSpec[] = [
  {
    name: 'assign',
    description: 'Give an agent an order. '.repeat(10),
    options: [option('first', 'flag', false), option('agent', 'agent', false), option('text', 'text', true)],
    shortcut: 'Assign this',
  },
  {
    name: 'relay',
    description: 'Pass work along',
    options: [option('agents', 'text', true), option('maxRounds', 'integer', false), option('text', 'text', true)],
  },
  {
    name: 'agent budget',
    description: 'Set a budget',
    options: [option('agent', 'agent', true), option('signals', 'integer', true)],
  },
  { name: 'agent list', description: 'List the agents', options: [] },
];

export async function loopback(heartbeatMs?: number): Promise<Discord> {
  const discord = await startDiscord({ heartbeatMs });
  onTestFinished(async () => {
    await discord.close();
    expect(discord.rejections).toEqual([]);
  });
  return discord;
}

export function bot(discord: Discord, options: { guildId?: string; token?: string; stateDir?: string } = {}) {
  const heard = {
    messages: [] as Message[],
    invocations: [] as Invocation[],
    connection: [] as boolean[],
    problems: [] as string[],
    response: { kind: 'answer', answer: async () => [note('Recorded')] } as Response,
  };
  const listener: Listener = {
    message: (message) => heard.messages.push(message),
    invoke(invocation) {
      heard.invocations.push(invocation);
      return heard.response;
    },
    complete: (_user, _channel, typed) => Array.from({ length: 30 }, (_, index) => `${typed}${index}`),
    connection: (isUp) => heard.connection.push(isUp),
  };
  const { token, apiUrl } = discord;
  const log = (problem: string): void => void heard.problems.push(problem);
  const chat = createDiscordChat({ token, apiUrl, verbs, stateDir: scratch(), log, ...options });
  onTestFinished(() => chat.close());
  const ensure = (agent?: string, known?: string, owners = [discord.owner, 'U0SLACK']): Promise<string> =>
    chat.ensureChannel({ team: 'book', agent, known, topic: 'A topic', owners });
  return { chat, heard, listener, ensure, connect: () => chat.connect(listener) };
}

/** A connected bot, and the critic's channel. */
export async function connected(heartbeatMs?: number) {
  const discord = await loopback(heartbeatMs);
  const started = bot(discord);
  await started.connect();
  return { discord, ...started, channel: await started.ensure('critic') };
}
