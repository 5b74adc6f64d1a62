import { pushMany } from '../test/support/world.ts';
import { filesOf, inChat, inWorld, LARGE, median, now, report, SMALL, usageOf } from './rig.ts';

const HISTORIES = {
  '20,000 outside commits': (world) => pushMany(world, 20_000),
  'a message of 50 MB': (world) => pushMany(world, 1, `Long\n\n${'word '.repeat(10_000_000)}`),
};

/** What it costs the bot to take in other people's pushes, while an external agent holds the turn. */
async function takingIn() {
  for (const [name, pushHistory] of Object.entries(HISTORIES)) {
    await inWorld({ agents: { e: {} }, files: filesOf(SMALL) }, (world) =>
      inChat('slack', async (chat) => {
        const bot = await world.start(chat);
        const team = chat.channel('book') ?? '';
        await chat.command(team, 'assign e Write');
        const before = usageOf(bot.child.pid);
        pushHistory(world);
        await chat.command(team, 'fact It has been read');
        const after = usageOf(bot.child.pid);
        report(`${name}: the bot's processor time`, after.cpuMs - before.cpuMs, 'ms', { atMost: 2000 });
        report(`${name}: the bot's memory afterwards`, after.rssMiB, 'MiB');
      }),
    );
  }
}

/** A launched agent's `done`, with and without a colleague's change to the same file, which git must merge. */
async function merging(size: typeof SMALL, label: string) {
  const path = 'chapters/0/1.md';
  const editor = `import { existsSync, readFileSync, writeFileSync } from 'node:fs';
    import { setTimeout as sleep } from 'node:timers/promises';
    const world = process.env.WORLD_DIR;
    export default async ({ prompt, call }) => {
      const order = /## Order (\\d+)/.exec(prompt)[1];
      writeFileSync('${path}', 'Order ' + order + '\\n' + readFileSync('${path}', 'utf8'));
      writeFileSync(world + '/ready-' + order, 'true');
      while (!existsSync(world + '/go-' + order)) await sleep(5);
      const startedAt = performance.now();
      await call('done', { summary: 'Edited.' });
      writeFileSync(world + '/took-' + order, String(performance.now() - startedAt));
    };`;
  await inWorld({ agents: { a: { runner: 'editor' } }, acp: { editor }, files: filesOf(size) }, (world) =>
    inChat('slack', async (chat) => {
      await world.start(chat);
      const team = chat.channel('book') ?? '';
      const bob = world.clone('Bob');
      const times = { alone: [], merged: [] };
      for (let round = 0; round < 30; round++) {
        const order = Number(/\d+/.exec((await chat.command(team, 'assign a Edit')).text));
        await world.noted(`ready-${order}`);
        const isMerged = round % 2 === 1;
        if (isMerged) bob.push({ [path]: `${world.file(path)}\nBob at ${now()}\n` });
        await chat.command(team, 'fact The bot is up to date');
        world.flag(`go-${order}`);
        times[isMerged ? 'merged' : 'alone'].push(await world.noted(`took-${order}`));
      }
      for (const [name, ms] of Object.entries(times))
        report(`done on the ${label} repository, ${name}`, median(ms), 'ms');
    }),
  );
}

export async function colleagues() {
  await takingIn();
  await merging(SMALL, 'small');
  await merging(LARGE, 'large');
}
