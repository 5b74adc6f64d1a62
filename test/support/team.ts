import { expect, onTestFailed, onTestFinished } from 'vitest';
import type { ChatDriver, SeenPost } from './chat-driver.ts';
import { startDiscord } from './discord/server.ts';
import { scratch } from './scratch.ts';
import { startSlack } from './slack/server.ts';
import { until } from './until.ts';
import { World, type WorldOptions } from './world.ts';

export const PLATFORMS = ['slack', 'discord'] as const;
type Platform = (typeof PLATFORMS)[number];

/** A `command` agent that writes one file for each order. */
export const WRITER = `if (order) write(\`\${agent}/\${order}.md\`, 'Some work.\\n');
console.log(order ? \`Wrote \${order}.md.\` : 'I have read my mail.');`;

/** A world that ends with the test. */
export function makeWorld(options: WorldOptions) {
  const world = new World(scratch(), options);
  onTestFailed(() => console.error(world.complaints));
  onTestFinished(() => world.close());
  return world;
}

export async function makeChat<Name extends Platform>(platform: Name) {
  const chat = platform === 'slack' ? await startSlack() : await startDiscord();
  onTestFinished(async () => {
    await chat.close();
    expect(chat.rejections).toEqual([]);
  });
  return chat as Name extends 'slack'
    ? Awaited<ReturnType<typeof startSlack>>
    : Awaited<ReturnType<typeof startDiscord>>;
}

/** The owner's view of one team. `agent` is left out for the team's own channel. */
export function phone(chat: ChatDriver, team = 'book') {
  const channel = (agent?: string) => {
    const id = chat.channel(team, agent);
    if (!id) throw new Error(`There is no channel for ${agent ?? team}`);
    return id;
  };
  const posts = (agent?: string) => chat.posts(channel(agent));
  const matching = (agent: string | undefined, pattern: RegExp) =>
    posts(agent).filter(({ text }) => pattern.test(text));
  return {
    channel,
    posts,
    matching,
    /** Waits for a post. */
    sees: (agent: string | undefined, pattern: RegExp) =>
      until(() => matching(agent, pattern).at(-1)).catch(() => {
        throw new Error(
          `No post matches ${pattern} among:\n${posts(agent)
            .map(({ text }) => text)
            .join('\n')}`,
        );
      }),
    command: (line: string, agent?: string) => chat.command(channel(agent), line),
    say: (agent: string | undefined, text: string, options?: Parameters<ChatDriver['say']>[2]) =>
      chat.say(channel(agent), text, options),
    press: (agent: string | undefined, post: SeenPost, label: string) => chat.press(channel(agent), post, label),
  };
}

/** A team with its bot running in a loopback chat. */
export async function runningTeam<Name extends Platform = 'slack'>(
  options: WorldOptions & { platform?: Name; env?: Record<string, string> },
) {
  const world = makeWorld(options);
  const chat = await makeChat((options.platform ?? 'slack') as Name);
  const bot = await world.start(chat, options.env);
  return { world, chat, bot, ...phone(chat) };
}
