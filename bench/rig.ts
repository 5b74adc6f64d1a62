import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { startDiscord } from '../test/support/discord/server.ts';
import { startSlack } from '../test/support/slack/server.ts';
import { put, World, type WorldOptions } from '../test/support/world.ts';

export const ROUNDS = 31;
/** The first rounds pay for clones and for warming up, and are left out. */
export const WARM_UP = 10;

export const now = () => performance.timeOrigin + performance.now();

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function medianMs(task: (round: number) => unknown, rounds = ROUNDS, warmUp = WARM_UP) {
  const times: number[] = [];
  for (let round = 0; round < warmUp + rounds; round++) {
    const start = now();
    await task(round);
    times.push(now() - start);
    // A task that blocks must not starve the loopback chat of its pings.
    await setImmediate();
  }
  return median(times.slice(warmUp));
}

export function report(measure: string, value: number, unit: string, target?: { of?: number; atMost: number }) {
  const compared = value / (target?.of ?? 1);
  const ratio = target?.of ? `${compared.toFixed(2)}x of ${target.of.toFixed(1)}, ` : '';
  const verdict = target ? `${ratio}target ${target.atMost}: ${compared <= target.atMost ? 'met' : 'MISSED'}` : '';
  console.log(`${measure.padEnd(64)} ${value.toFixed(value < 2 ? 2 : 1).padStart(8)} ${unit.padEnd(4)} ${verdict}`);
}

/** Chapters in folders of 100, and closed orders as the record shards them. */
export function filesOf({ files, orders }: { files: number; orders: number }) {
  const made: Record<string, string> = {};
  for (let n = 0; n < files; n++) made[`chapters/${Math.floor(n / 100)}/${n}.md`] = `Chapter ${n}.\n`.repeat(40);
  for (let n = 1; n <= orders; n++) made[`.turnbot/orders/${Math.floor(n / 100)}/${n}.md`] = `Order ${n}, long done.\n`;
  return made;
}

export const SMALL = { files: 50, orders: 100 };
export const LARGE = { files: 20_000, orders: 10_000 };

/** Agents that answer at once, and write down when each prompt came and when they called `done`. */
const STAMP = `import { appendFileSync as stampTo } from 'node:fs';
const stamp = (what) => stampTo(process.env.WORLD_DIR + '/stamps', what + ' ' + (performance.timeOrigin + performance.now()) + '\\n');`;
const RUNNERS = {
  acp: {
    quick: `${STAMP}
      import { writeFileSync } from 'node:fs';
      export default async ({ prompt, cwd, call }) => {
        stamp('prompt');
        const order = /## Order (\\d+)/.exec(prompt)?.[1];
        if (!order) return;
        writeFileSync(cwd + '/notes-' + process.env.TURNBOT_AGENT + '.md', 'Order ' + order + '\\n');
        stamp('done');
        await call('done', { summary: 'Written.' });
      };`,
  },
  scripts: { script: `${STAMP} stamp('prompt'); write('notes-' + agent + '.md', 'Order ' + order); stamp('done');` },
};

export function stamps(world: World, what: 'prompt' | 'done') {
  const file = join(world.dir, 'stamps');
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  return lines.filter((line) => line.startsWith(what)).map((line) => Number(line.split(' ')[1]));
}

/** A remote behind a stand-in for ssh, which logs each trip, waits, and hangs while the file `hang` exists. */
export async function distantRemote(world: World, delayMs: number) {
  // The bot cannot tell who can read such a remote, and would hold the orders.
  await world.owner('team', 'allow-public');
  const ssh = join(world.dir, 'ssh');
  const log = join(world.dir, 'trips');
  const delay = delayMs > 0 ? `sleep ${delayMs / 1000}` : ':';
  put(
    ssh,
    `#!/bin/sh\necho "$2" >> ${log}\nwhile [ -e ${world.dir}/hang ]; do sleep 0.1; done\n${delay}\nexec sh -c "$2"\n`,
  );
  put(log, '');
  const trips = (service = '') =>
    readFileSync(log, 'utf8')
      .split('\n')
      .filter((line) => line.startsWith(`git-${service}`)).length;
  return {
    trips,
    env: { GIT_SSH_COMMAND: ssh, GIT_SSH_VARIANT: 'simple', TURNBOT_REPO: `ssh://localhost${world.remote}` },
  };
}

/** With the product's default `checkEvery`, and a remote that is packed as a real one is. */
export async function inWorld<T>(options: WorldOptions, use: (world: World) => Promise<T>) {
  const world = new World(realpathSync(mkdtempSync(join(tmpdir(), 'tb-'))), {
    ...RUNNERS,
    ...options,
    team: { checkEvery: '15s', ...options.team },
  });
  world.git('gc', '-q');
  // The tests' network guard would add its own start-up to every process.
  Object.assign(world.env, { NODE_OPTIONS: undefined });
  try {
    return await use(world);
  } finally {
    await world.close();
    rmSync(world.dir, { recursive: true, force: true, maxRetries: 10 });
  }
}

export async function inChat<T>(
  platform: 'slack' | 'discord',
  use: (chat: Awaited<ReturnType<typeof startSlack | typeof startDiscord>>) => Promise<T>,
) {
  const chat = platform === 'slack' ? await startSlack() : await startDiscord();
  try {
    return await use(chat);
  } finally {
    await chat.close();
  }
}

export function usageOf(pid: number | undefined) {
  const [rss, time] = execFileSync('ps', ['-o', 'rss=,time=', '-p', String(pid)], { encoding: 'utf8' })
    .trim()
    .split(/\s+/);
  const stat = existsSync(`/proc/${pid}/stat`) && readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ');
  // Linux's ps counts whole seconds. Its /proc has ticks of 10 ms, also for the processes that this one has waited for.
  const msAt = (field: number) => (stat ? 10 * (Number(stat[field]) + Number(stat[field + 1])) : undefined);
  const seconds = time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
  return { rssMiB: Number(rss) / 1024, cpuMs: msAt(13) ?? seconds * 1000, gitMs: msAt(15) ?? Number.NaN };
}
