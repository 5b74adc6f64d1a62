import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, put } from '../test/support/world.ts';
import { toPromptMs } from './hand-off.ts';
import { distantRemote, filesOf, inChat, inWorld, median, medianMs, now, report, SMALL } from './rig.ts';

/** Assigning, replying and looking must not slow down as orders pile up. */
export async function growth() {
  const measure = (orders: number) =>
    inWorld({ agents: { a: { runner: 'quick' }, e: {} }, files: filesOf({ ...SMALL, orders }) }, (world) =>
      inChat('slack', async (chat) => {
        await world.start(chat);
        const team = chat.channel('book') ?? '';
        const { dir } = world.clone('e');
        const run = (...args: string[]) =>
          execFileSync(process.execPath, args, { cwd: dir, env: { PATH: process.env.PATH, HOME: dir } });
        return {
          reply: await toPromptMs(world, () => chat.say(chat.channel('book', 'a') ?? '', 'Thank you')),
          'status in chat': await medianMs(() => chat.command(team, 'status'), 501, 500),
          'status as a process': await medianMs(() => run(CLI, 'status')),
          assign: await medianMs(() => chat.command(team, 'assign e Write')),
          node: await medianMs(() => run('-e', '0')),
        };
      }),
    );
  const [{ node, ...few }, many] = [await measure(100), await measure(10_000)];
  for (const [name, of] of Object.entries(few))
    report(`${name} at 10,000 orders, against 100`, many[name], 'ms', { of, atMost: 1.5 });
  report('turnbot status, against node -e 0', few['status as a process'], 'ms', { of: node, atMost: 4 });
}

export async function acknowledgement() {
  for (const platform of ['slack', 'discord'] as const) {
    await inWorld({ agents: { e: {} } }, (world) =>
      inChat(platform, async (chat) => {
        await world.start(chat, (await distantRemote(world, 0)).env);
        put(`${world.dir}/hang`, '');
        const answers = [];
        for (let round = 0; round < 15; round++) {
          answers.push(chat.command(chat.channel('book') ?? '', 'assign e Write'));
          await sleep(50);
        }
        rmSync(`${world.dir}/hang`);
        const acks = (await Promise.all(answers)).map(({ ackMs }) => ackMs);
        report(`acknowledged while the remote hangs, ${platform}`, median(acks), 'ms', { atMost: 20 });
      }),
    );
  }
}

/** Made-up prose of about this many bytes. */
function prose(bytes: number) {
  const word = () =>
    randomBytes(2 + Math.floor(Math.random() * 3))
      .toString('base64')
      .toLowerCase()
      .replace(/[^a-z]/g, 'e');
  const vocabulary = Array.from({ length: 20_000 }, word);
  const sentence = () =>
    `${Array.from({ length: 12 }, () => vocabulary[Math.floor(Math.random() ** 3 * 20_000)]).join(' ')}.`;
  return Array.from({ length: Math.ceil(bytes / 400) }, () => Array.from({ length: 5 }, sentence).join(' ')).join(
    '\n\n',
  );
}

/** Every other verb, for a team of 2 with short chapters and one of 50 with long chapters, binary files and a long queue. */
export async function others() {
  for (const [name, count, chapterBytes, queued] of [
    ['small', 2, 5000, 2],
    ['large', 50, 1_000_000, 500],
  ] as const) {
    const agents = Object.fromEntries(
      Array.from({ length: count }, (_none, index) => [`agent${index}`, { budget: 1000 }]),
    );
    const source = prose(20 * chapterBytes);
    const files = {
      ...filesOf({ files: 10 * queued, orders: 20 * queued }),
      'sources/all.md': source,
      'names.md': 'Jan Wiśniewski\n',
    };
    const team = {
      gates: { names: { list: 'names.md', in: ['book/**'] }, quotes: { sources: ['sources/**'], in: ['book/**'] } },
    };
    await inWorld({ agents, team, files }, (world) =>
      inChat('slack', async (chat) => {
        await world.start(chat);
        const inChatToo = (line: string) => chat.command(chat.channel('book') ?? '', line);
        const clone = world.clone('agent0', { TURNBOT_AGENT: 'agent0', NODE_OPTIONS: undefined });
        await inChatToo(`relay ${Array(queued + 5).fill('agent0')} Write`);
        const first = 20 * queued + 1;
        const times = { inbox: [], check: [], done: [] };
        for (let round = 0; round < 5; round++) {
          const quotation = source.slice(source.indexOf('. ', 1000 * round) + 2).split('.', 1)[0];
          clone.write({
            [`book/${round}.md`]: `${prose(chapterBytes)}\n\nWiśniewski said "${quotation}".\n`,
            [`book/${round}.png`]: randomBytes(5 * chapterBytes),
          });
          for (const verb of Object.keys(times)) {
            const start = now();
            const { code, said } = await clone.turnbot(verb, ...(verb === 'done' ? ['Written'] : []));
            if (code !== 0) throw new Error(said);
            times[verb].push(now() - start);
          }
        }
        for (const [verb, taken] of Object.entries(times)) report(`${name}: ${verb}, CLI`, median(taken), 'ms');
        const lines = [
          'status',
          'queue',
          'log',
          `show ${first}`,
          'show book/0.md',
          `undo ${first}`,
          'digest',
          'mail agent1 Hello',
          'wake',
          'fact A fact',
          'config budget 5',
          'agent budget agent1 5',
          'schedule 23:00 digest',
          'pause',
        ];
        for (const line of lines) {
          report(`${name}: ${line}, Slack`, await medianMs(() => inChatToo(line), 5, 1), 'ms');
          report(`${name}: ${line}, CLI`, await medianMs(() => world.owner(...line.split(' ')), 5, 1), 'ms');
        }
      }),
    );
  }
}
