import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import * as z from 'zod';
import { type Clone, put, World } from '../../test/support/world.ts';
import { pathOf, TURN_SHARES } from './agents/work.mjs';

export const TEAM = 'book';
export const AGENTS = Object.keys(TURN_SHARES);
export const PEOPLE = ['Bob', 'Carol', 'Dan', 'Erin'];
/** One by name and one by address. The others are not listed. */
const HUMANS = ['Bob', 'Carol@example.com'];

const RUNNERS: Record<string, string> = { typesetter: 'soak-command', laptop: 'external', cloud: 'external' };
const WORK = new URL('agents/work.mjs', import.meta.url).href;
const MISHAPS = new URL('agents/mishaps.mjs', import.meta.url).href;

/** It is slow for an order that cites something, which leaves a colleague the time to rename the source. */
export const GATE = `#!/bin/sh
grep -q "^order $TURNBOT_ORDER cites " work/*.log && sleep 0.5
! grep -Hn ' cites ' work/*.log | while read -r place _ _ source; do
  [ -f "$source" ] || echo "\${place%order} $source does not exist"
done | grep .
`;

function acpAgent(dir: string, seed: number): string {
  return `import { carryOut, handIn } from '${MISHAPS}';
import { extrasOf, orderIn } from '${WORK}';
const agent = process.env.TURNBOT_AGENT;
export default async ({ prompt, cwd, call, say }) => {
  const briefing = !orderIn(prompt) && prompt.includes('You stopped without') ? (await call('inbox')).text : prompt;
  const order = orderIn(briefing);
  if (!order) return say('I have read my mail.');
  const job = { dir: ${JSON.stringify(dir)}, seed: ${seed}, clone: cwd, agent, order, isLaunched: true };
  const { next, mail } = extrasOf(${seed}, agent, order);
  await carryOut(job, briefing);
  if (mail) await call('mail', mail);
  await handIn(job, () => call('done', { summary: 'Wrote line ' + order, next }));
};`;
}

function commandAgent(dir: string, seed: number): string {
  return `import { readFileSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { carryOut } from '${MISHAPS}';
import { extrasOf } from '${WORK}';
const { TURNBOT_AGENT: agent, TURNBOT_ORDER: order } = process.env;
const briefing = readFileSync(0, 'utf8');
if (order) {
  const job = { dir: ${JSON.stringify(dir)}, seed: ${seed}, clone: process.cwd(), agent, order, isLaunched: true };
  const { mail } = extrasOf(${seed}, agent, order);
  await carryOut(job, briefing);
  if (mail) spawnSync('turnbot', ['mail', mail.agent, mail.text]);
}
console.log(order ? 'Wrote line ' + order : 'I have read my mail.');`;
}

/** Four ACP agents, a command agent, and two that are run elsewhere: `laptop` on the CLI and `cloud` on plain git. */
export function foundTeam(dir: string, seed: number): World {
  const commandFile = `${dir}/soak-command.mjs`;
  put(commandFile, commandAgent(dir, seed));
  return new World(dir, {
    agents: Object.fromEntries(
      AGENTS.map((name) => [name, { runner: RUNNERS[name] ?? 'soak-acp', owns: [pathOf(name)] }]),
    ),
    team: {
      coordinator: 'coordinator',
      humans: HUMANS,
      checkEvery: '1s',
      budget: 2,
      stall: { pickUp: '10s', silence: '10s' },
    },
    files: {
      // These lines keep what people write at the top apart from what agents write at the end.
      ...Object.fromEntries(AGENTS.map((name) => [pathOf(name), `\nThe work of ${name}\n\n`])),
      ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`sources/${name}.md`, 'A source.\n'])),
      '.turnbot/gates/sources': GATE,
    },
    acp: { 'soak-acp': acpAgent(dir, seed) },
    config: { unsandboxedGates: true, runners: { 'soak-command': { command: [process.execPath, commandFile] } } },
  });
}

/** A clone that reaches the remote by a route of its own. */
export function cloneFor(world: World, name: string, route: string): Clone {
  const clone = world.clone(name);
  const settings = { 'remote.origin.url': route, 'user.name': name, 'user.email': `${name}@example.com` };
  for (const setting of Object.entries(settings)) clone.git('config', ...setting);
  return clone;
}

/** Unlike the world's own git, it does not hold up the chats, which are served from this process. */
export async function git(cwd: string, ...args: string[]): Promise<string> {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null' };
  return (await promisify(execFile)('git', args, { cwd, env, maxBuffer: 2 ** 30 })).stdout;
}

export function succeeds(cwd: string, ...args: string[]): Promise<boolean> {
  return git(cwd, ...args).then(
    () => true,
    () => false,
  );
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

async function countMailFiles(world: World): Promise<number> {
  const listing = await git(world.remote, 'ls-tree', '-r', '--name-only', 'main', '--', '.turnbot/mail');
  return listing.split('\n').filter(Boolean).length;
}

/** For pacing only. The verdict is the checker's. */
export async function standingOf(world: World): Promise<Standing> {
  const { next, turn, queue, mail } = stateSchema.parse(
    JSON.parse(await git(world.remote, 'show', 'main:.turnbot/state.json')),
  );
  const openOrders = queue.length + (turn ? 1 : 0);
  // The state lists mail whose file an agent has deleted until the bot next writes, which at rest is never.
  const unreadMail = openOrders === 0 && mail.length > 0 ? await countMailFiles(world) : mail.length;
  return { turns: next.order - 1 - openOrders, openOrders, unreadMail };
}
