import { readdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startModelServer } from '../support/model/server.mjs';
import { makeChat, makeWorld, phone } from '../support/team.ts';
import type { WorldOptions } from '../support/world.ts';

const { TURNBOT_TEST_ADAPTERS, TURNBOT_AGENT_NODE, AWS_EC2_METADATA_DISABLED, METADATA_SERVER_DETECTION } = process.env;
if (!TURNBOT_TEST_ADAPTERS) throw new Error('Start these tests with: npm run test:agents');

export const done = (summary: string) => ({ call: 'done', args: { summary } });

/** A bot whose agents are the real programs, on a scripted model. */
export async function realTeam(agents: WorldOptions['agents'], more: Partial<WorldOptions> = {}) {
  const model = await startModelServer();
  onTestFinished(() => model.close());
  const world = makeWorld({ agents, ...more });
  // As by default, the bot's home lies in a hidden folder of its user's.
  const home = world.newHome('user/.local/share/turnbot');
  symlinkSync(TURNBOT_TEST_ADAPTERS, join(home, 'adapters'));
  const chat = await makeChat('slack');
  const env = { TURNBOT_AGENT_NODE, AWS_EC2_METADATA_DISABLED, METADATA_SERVER_DETECTION, ...model.env };
  const start = () => world.start(chat, env);
  world.env.TURNBOT_HOME = home;
  const bot = await start();

  const markerOf = (agent: string) => `You are ${agent}, one of a team`;
  const requestsOf = (agent: string) => model.requests.filter(({ text }) => text.includes(markerOf(agent)));
  const script = (agent: string, ...steps: unknown[]) => model.script(markerOf(agent), steps);
  const only = (folder: string) => join(folder, readdirSync(folder)[0]);
  const cloneOf = (agent: string) => realpathSync(join(only(join(home, 'work/bot/teams')), 'agents', agent, 'clone'));
  /** The clone is there by the time the model is asked. */
  const write = (agent: string, path: string, text: string) => () => ({
    write: { path: join(cloneOf(agent), path), text },
  });
  return { world, home, chat, bot, start, script, requestsOf, write, ...phone(chat) };
}
