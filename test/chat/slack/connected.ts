import { expect, onTestFinished } from 'vitest';
import type { Chat, Invocation, Listener, Message, Response } from '../../../src/chat/port.ts';
import { createSlackChat } from '../../../src/chat/slack/chat.ts';
import { note } from '../../../src/views/card.ts';
import { type SlackDriver, startSlack } from '../../support/slack/server.ts';
import { APP_TOKEN, BOT_TOKEN } from '../../support/slack/web-api.ts';

export const VERBS = [{ name: 'assign', description: 'Give an order', options: [], shortcut: 'Assign this' }];

type Options = Partial<Parameters<typeof createSlackChat>[0]>;

interface Connected {
  slack: SlackDriver;
  chat: Chat;
  channel: string;
  listener: Listener;
  heard: Message[];
  invoked: Invocation[];
  states: boolean[];
  problems: string[];
}

/** Every test that uses it also proves that the adapter sent nothing malformed. */
export async function loopback(): Promise<SlackDriver> {
  const slack = await startSlack();
  onTestFinished(async () => {
    await slack.close();
    expect(slack.rejections).toEqual([]);
  });
  return slack;
}

export function accessTo(slack: SlackDriver): { botToken: string; appToken: string; apiUrl?: string } {
  return { botToken: BOT_TOKEN, appToken: APP_TOKEN, apiUrl: slack.env.SLACK_API_URL };
}

export function chatFor(slack: SlackDriver, options: Options = {}): Chat {
  const chat = createSlackChat({ ...accessTo(slack), slash: '/turn', verbs: VERBS, log: () => undefined, ...options });
  onTestFinished(() => chat.close());
  return chat;
}

export async function connected(options: Options & { respond?(call: Invocation): Response } = {}): Promise<Connected> {
  const slack = await loopback();
  const seen: Pick<Connected, 'heard' | 'invoked' | 'states' | 'problems'> = {
    heard: [],
    invoked: [],
    states: [],
    problems: [],
  };
  const chat = chatFor(slack, { log: (problem) => seen.problems.push(problem), ...options });
  const listener: Listener = {
    message: (message) => seen.heard.push(message),
    invoke(invocation) {
      seen.invoked.push(invocation);
      return options.respond?.(invocation) ?? { kind: 'answer', answer: async () => [note('Noted.')] };
    },
    complete: () => [],
    connection: (isUp) => seen.states.push(isUp),
  };
  await chat.connect(listener);
  const channel = await chat.ensureChannel({ team: 'book', topic: 'The team', owners: [slack.owner] });
  return { slack, chat, channel, listener, ...seen };
}
