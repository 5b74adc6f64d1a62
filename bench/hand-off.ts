import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { ChatDriver } from '../test/support/chat-driver.ts';
import { until } from '../test/support/until.ts';
import { CLI, type Clone, type World } from '../test/support/world.ts';
import {
  distantRemote,
  filesOf,
  inChat,
  inWorld,
  LARGE,
  median,
  medianMs,
  now,
  ROUNDS,
  report,
  SMALL,
  stamps,
  WARM_UP,
} from './rig.ts';

const LEGS = WARM_UP + ROUNDS + 1;
const agents = {
  a: { runner: 'quick' },
  b: { runner: 'quick' },
  c: { runner: 'script' },
  d: { runner: 'script' },
  e: {},
  f: {},
};

/** Pull, add, commit, push, and the receiver's pull, on a copy of the remote. */
async function byHand(world: World, env: Record<string, string> = {}) {
  const remote = `${world.dir}/by-hand.git`;
  world.gitIn(world.dir, 'clone', '-q', '--bare', world.remote, remote);
  const clones = [world.clone('a'), world.clone('b')];
  for (const clone of clones)
    clone.git('remote', 'set-url', 'origin', env.TURNBOT_REPO ? `ssh://localhost${remote}` : remote);
  // A fresh checkout is as new as its index, and git would read every file again.
  await sleep(1100);
  const identity = {
    GIT_AUTHOR_NAME: 'a',
    GIT_AUTHOR_EMAIL: 'a@example.com',
    GIT_COMMITTER_NAME: 'a',
    GIT_COMMITTER_EMAIL: 'a@example.com',
  };
  const git = ({ dir }: Clone, ...args: string[]) =>
    execFileSync('git', args, { cwd: dir, stdio: 'ignore', env: { PATH: process.env.PATH, ...identity, ...env } });
  return medianMs((round) => {
    const [sender, receiver] = round % 2 ? clones : clones.toReversed();
    git(sender, 'pull', '--ff-only');
    sender.write({ 'notes.md': `Round ${round}\n`, '.turnbot/TURN': `${receiver.author} ${round}\n` });
    git(sender, 'add', '-A');
    git(sender, 'commit', '-m', 'Hand over');
    git(sender, 'push');
    git(receiver, 'pull', '--ff-only');
  });
}

/** From one agent's `done` to the next one's prompt, over a relay between two agents. */
export async function relayMs(world: World, chat: ChatDriver, pair: string) {
  const [prompts, dones] = [stamps(world, 'prompt').length, stamps(world, 'done').length];
  await chat.command(chat.channel('book') ?? '', `relay ${Array(LEGS / 2).fill(pair)} Write`);
  // Seldom, so that the looking costs the bot nothing.
  while (stamps(world, 'done').length < dones + LEGS || world.turn !== 'none') await sleep(500);
  const called = stamps(world, 'done').slice(dones);
  return median(
    stamps(world, 'prompt')
      .slice(prompts + 1)
      .map((at, leg) => at - called[leg])
      .slice(WARM_UP),
  );
}

/** From the owner's act to the agent's prompt. */
export async function toPromptMs(world: World, act: () => unknown) {
  const times: number[] = [];
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    const before = stamps(world, 'prompt').length;
    const start = now();
    await act();
    times.push((await until(() => stamps(world, 'prompt')[before])) - start);
    await sleep(200);
  }
  return median(times.slice(WARM_UP));
}

/** From `done` in one clone until `wait` has answered in the other. */
async function joinedMs(world: World, via: 'mcp' | 'cli') {
  const ends = await Promise.all(
    ['e', 'f'].map(async (agent) => {
      const clone = world.clone(agent, { TURNBOT_AGENT: agent, NODE_OPTIONS: undefined });
      const client = new Client({ name: 'bench', version: '1' });
      const env = { PATH: process.env.PATH ?? '', TURNBOT_AGENT: agent, TURNBOT_HOME: `${clone.dir}-home` };
      if (via === 'mcp')
        await client.connect(
          new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], cwd: clone.dir, env }),
        );
      const call = (name: string, summary?: string) =>
        via === 'mcp'
          ? client.callTool({ name, arguments: { summary } })
          : clone.turnbot(name, ...(summary ? [summary] : []));
      return { clone, client, call };
    }),
  );
  await world.owner(
    'relay',
    Array(LEGS / 2)
      .fill('e,f')
      .join(),
    'Write',
  );
  await ends[0].call('inbox');
  const times: number[] = [];
  for (let leg = 0; leg < LEGS - 1; leg++) {
    const [sender, receiver] = leg % 2 ? ends.toReversed() : ends;
    const waiting = receiver.call('wait').then(now);
    sender.clone.write({ 'notes.md': `${via} ${leg}\n` });
    await sleep(via === 'cli' ? 400 : 100);
    const start = now();
    await sender.call('done', 'Written.');
    times.push((await waiting) - start);
  }
  await ends[1].call('done', 'Written.');
  await Promise.all(ends.map(({ client }) => client.close()));
  return median(times.slice(WARM_UP));
}

async function local(size: typeof SMALL, name: string, atMost: number) {
  return inWorld({ agents, files: filesOf(size) }, async (world) => {
    const baseline = await byHand(world);
    report(`${name}: by hand with git`, baseline, 'ms');
    for (const platform of ['slack', 'discord'] as const) {
      await inChat(platform, async (chat) => {
        const bot = await world.start(chat);
        report(`${name}: hand-off, ACP, ${platform}`, await relayMs(world, chat, 'a,b'), 'ms', {
          of: baseline,
          atMost,
        });
        const reply = await toPromptMs(world, () => chat.say(chat.channel('book', 'a') ?? '', 'Thank you'));
        report(
          `${name}: reply to prompt, ${platform}`,
          reply,
          'ms',
          size === SMALL ? { of: baseline, atMost: 1 } : undefined,
        );
        if (platform === 'slack') {
          report(`${name}: hand-off, command runner`, await relayMs(world, chat, 'c,d'), 'ms');
          report(`${name}: hand-off, joined over MCP`, await joinedMs(world, 'mcp'), 'ms', { of: baseline, atMost });
          report(`${name}: hand-off, joined over the CLI`, await joinedMs(world, 'cli'), 'ms');
        }
        await bot.stop();
      });
    }
  });
}

export const small = () => local(SMALL, 'small', 1.5);
export const large = () => local(LARGE, 'large', 1);

export function distant() {
  return inWorld({ agents, files: filesOf(SMALL) }, (world) =>
    inChat('slack', async (chat) => {
      const { env, trips } = await distantRemote(world, 100);
      const baseline = await byHand(world, env);
      report('100 ms a trip: by hand with git', baseline, 'ms');
      await world.start(chat, env);
      await sleep(2000);
      const before = trips();
      report('100 ms a trip: hand-off, ACP', await relayMs(world, chat, 'a,b'), 'ms', { of: baseline, atMost: 0.5 });
      report('100 ms a trip: all trips in that relay, per hand-off', (trips() - before) / LEGS, '');
      report('100 ms a trip: hand-off, command runner', await relayMs(world, chat, 'c,d'), 'ms');
      const idle = async () => sleep(1200);
      const team = chat.channel('book') ?? '';
      const afterIdle = async (act: () => unknown) => {
        const times: number[] = [];
        for (let round = 0; round < 7; round++) {
          await idle();
          const [seen, start] = [stamps(world, 'prompt').length, now()];
          await act();
          times.push((await until(() => stamps(world, 'prompt')[seen])) - start);
        }
        return median(times);
      };
      report(
        '100 ms a trip: assign to prompt (under 200 is one trip)',
        await afterIdle(() => chat.command(team, 'assign a Write')),
        'ms',
        { atMost: 200 },
      );
      report(
        '100 ms a trip: reply to prompt (under 200 is one trip)',
        await afterIdle(() => chat.say(chat.channel('book', 'a') ?? '', 'Thanks')),
        'ms',
        { atMost: 200 },
      );
    }),
  );
}
