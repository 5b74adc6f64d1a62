import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import * as z from 'zod';
import { put, World } from '../../test/support/world.ts';
import { TURN_SHARES } from './agents/work.mjs';

export const TEAM = 'book';
export const AGENTS = Object.keys(TURN_SHARES);

const RUNNERS: Record<string, string> = { typesetter: 'soak-command', laptop: 'external', cloud: 'external' };
const WORK = new URL('agents/work.mjs', import.meta.url).href;

function acpAgent(seed: number): string {
  return `import { extrasOf, orderIn, work } from '${WORK}';
const agent = process.env.TURNBOT_AGENT;
export default async ({ prompt, cwd, call, say }) => {
  const order = orderIn(prompt) ?? (prompt.includes('You stopped without') ? orderIn((await call('inbox')).text) : undefined);
  if (!order) return say('I have read my mail.');
  const { next, mail } = extrasOf(${seed}, agent, order);
  work(cwd, agent, order);
  if (mail) await call('mail', mail);
  await call('done', { summary: 'Wrote line ' + order, next });
};`;
}

function commandAgent(seed: number): string {
  return `import { readFileSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { extrasOf, work } from '${WORK}';
const { TURNBOT_AGENT: agent, TURNBOT_ORDER: order } = process.env;
readFileSync(0);
if (order) {
  const { mail } = extrasOf(${seed}, agent, order);
  work(process.cwd(), agent, order);
  if (mail) spawnSync('turnbot', ['mail', mail.agent, mail.text]);
}
console.log(order ? 'Wrote line ' + order : 'I have read my mail.');`;
}

/** Four ACP agents, a command agent, and two that are run elsewhere: `laptop` on the CLI and `cloud` on plain git. */
export function foundTeam(dir: string, seed: number): World {
  const commandFile = `${dir}/soak-command.mjs`;
  put(commandFile, commandAgent(seed));
  return new World(dir, {
    agents: Object.fromEntries(
      AGENTS.map((name) => [name, { runner: RUNNERS[name] ?? 'soak-acp', owns: [`work/${name}.log`] }]),
    ),
    team: { coordinator: 'coordinator', checkEvery: '1s', budget: 2, stall: { pickUp: '10s', silence: '10s' } },
    files: Object.fromEntries(AGENTS.map((name) => [`work/${name}.log`, `The work of ${name}\n`])),
    acp: { 'soak-acp': acpAgent(seed) },
    config: { runners: { 'soak-command': { command: [process.execPath, commandFile] } } },
  });
}

/** Unlike the world's own git, it does not hold up the chats, which are served from this process. */
export async function git(cwd: string, ...args: string[]): Promise<string> {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null' };
  return (await promisify(execFile)('git', args, { cwd, env, maxBuffer: 2 ** 30 })).stdout;
}

export interface Standing {
  turns: number;
  openOrders: number;
  unreadMail: number;
}

const stateSchema = z.object({
  next: z.object({ order: z.number() }),
  turn: z.unknown(),
  queue: z.array(z.unknown()),
  mail: z.array(z.unknown()),
});

/** For pacing only. The verdict is the checker's. */
export async function standingOf(world: World): Promise<Standing> {
  const { next, turn, queue, mail } = stateSchema.parse(
    JSON.parse(await git(world.remote, 'show', 'main:.turnbot/state.json')),
  );
  const openOrders = queue.length + (turn ? 1 : 0);
  return { turns: next.order - 1 - openOrders, openOrders, unreadMail: mail.length };
}
