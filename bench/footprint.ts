import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../test/support/until.ts';
import { distantRemote, inChat, inWorld, median, medianMs, now, report, stamps, usageOf } from './rig.ts';

const eight = Object.fromEntries([...'abcdefgh'].map((name) => [name, { runner: 'quick' }]));
const CHECK_MS = 15_000;

export async function idle() {
  const IDLE_MS = 4 * CHECK_MS;
  for (const platform of ['slack', 'discord'] as const) {
    await inWorld({ agents: eight }, (world) =>
      inChat(platform, async (chat) => {
        const { env, trips } = await distantRemote(world, 0);
        const starts: number[] = [];
        for (let round = 0; round < 5; round++) {
          const start = now();
          const bot = await world.start(chat, env);
          starts.push(now() - start);
          await bot.stop();
        }
        report(`start to connected, ${platform}`, median(starts), 'ms', { atMost: 1500 });

        const { child } = await world.start(chat, env);
        await sleep(20_000);
        const before = { ...usageOf(child.pid), tip: world.tip, queries: trips('upload') };
        await sleep(IDLE_MS);
        const { rssMiB, cpuMs, gitMs } = usageOf(child.pid);
        report(`idle memory, ${platform}`, rssMiB, 'MiB', { atMost: 130 });
        const [own, git] = [cpuMs - before.cpuMs, gitMs - before.gitMs].map((ms) => (100 * ms) / IDLE_MS);
        report(`idle processor, the bot's process, ${platform}`, own, '%', { atMost: 0.5 });
        report(`idle processor, with git at both ends, ${platform}`, own + git, '%', { atMost: 0.5 });
        report(`idle queries per check, ${platform}`, (trips('upload') - before.queries) / (IDLE_MS / CHECK_MS), '', {
          atMost: 1,
        });
        report(
          `idle commits and prompts, ${platform}`,
          Number(world.tip !== before.tip) + stamps(world, 'prompt').length,
          '',
          { atMost: 0 },
        );
      }),
    );
  }
}

/** Each busy team's agents take `turnMs` over a turn, which is far less than models do. */
export function manyTeams(turnMs: number) {
  const [TEAMS, BUSY] = [200, 20];
  const acp = {
    steady: `export default async ({ call }) => { await new Promise((go) => setTimeout(go, ${turnMs})); await call('done', { summary: 'Done.' }); };`,
  };
  const agents = Object.fromEntries(Object.keys(eight).map((name) => [name, { runner: 'steady' }]));
  return inWorld({ agents, acp }, (world) =>
    inChat('slack', async (chat) => {
      const remotes = Array.from({ length: TEAMS }, (_none, team) => join(world.dir, `team-${team}.git`));
      for (const [team, remote] of remotes.entries())
        world.found(remote, { agents, team: { name: `team${team}`, checkEvery: '15s' } });
      const start = now();
      const bot = world.launch(chat, { TURNBOT_REPO: remotes.join() });
      await until(() => bot.stderr.split(': ready on').length > TEAMS, 300_000);
      report(`${TEAMS} teams: first start, with 1,800 new channels`, now() - start, 'ms');
      for (let team = 0; team < BUSY; team++)
        await chat.command(chat.channel(`team${team}`) ?? '', `relay ${Array(100).fill('a,b')} Write`);

      let [peakMiB, oldestS] = [0, 0];
      for (let sample = 0; sample < 30; sample++) {
        await sleep(2000);
        const { teams } = JSON.parse((await world.owner('health')).stdout);
        oldestS = Math.max(
          oldestS,
          ...teams.map(({ lastCheckSeconds }) => lastCheckSeconds ?? Number.POSITIVE_INFINITY),
        );
        peakMiB = Math.max(peakMiB, usageOf(bot.child.pid).rssMiB);
      }
      const quiet = chat.channel(`team${TEAMS - 1}`) ?? '';
      const wakeMs = await medianMs(() => chat.command(quiet, 'wake'), 7, 1);
      report(`${TEAMS} teams, ${BUSY} busy: a write in a quiet team`, wakeMs, 'ms');
      const dones = remotes
        .slice(0, BUSY)
        .flatMap((_remote, team) => chat.posts(chat.channel(`team${team}`) ?? ''))
        .filter(({ text }) => text.startsWith('Done'));
      report(`${TEAMS} teams, ${BUSY} busy: hand-offs in that time`, dones.length, '');
      report(`${TEAMS} teams, ${BUSY} busy: peak memory`, peakMiB, 'MiB', { atMost: 400 });
      report(`${TEAMS} teams, ${BUSY} busy: oldest check (they are due every 15 s)`, oldestS, 's', { atMost: 17 });
    }),
  );
}

export function longRun() {
  return inWorld({ agents: eight }, (world) =>
    inChat('slack', async (chat) => {
      const { child } = await world.start(chat);
      const sizes: number[] = [];
      for (let turns = 200; turns <= 10_000; turns += 200) {
        await chat.command(chat.channel('book') ?? '', `relay ${Array(100).fill('a,b')} Write`);
        const samples: number[] = [];
        for (; world.turn !== 'none'; await sleep(500)) samples.push(usageOf(child.pid).rssMiB);
        sizes.push(median(samples));
      }
      report('memory in the 200 turns up to 10,000, against up to 1,000', sizes[49], 'MiB', {
        of: sizes[4],
        atMost: 1.2,
      });
    }),
  );
}
