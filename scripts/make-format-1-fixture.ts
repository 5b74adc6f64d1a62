// Drives turnbot 0.1.0 through a morning's work, and stores what it leaves behind in test/fixtures/format-1.
// Usage: TURNBOT_TEST_CLI=<dist/turnbot.js of 0.1.0> node scripts/run-ts.mjs scripts/make-format-1-fixture.ts
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { SlackDriver } from '../test/support/slack/server.ts';
import { until } from '../test/support/until.ts';
import type { Clone, Program, World, WorldOptions } from '../test/support/world.ts';

const cli = process.argv[2] ?? process.env.TURNBOT_TEST_CLI;
assert(cli, 'Give the path of dist/turnbot.js of turnbot 0.1.0, as the argument or in TURNBOT_TEST_CLI.');
// world.ts reads this when it is loaded.
process.env.TURNBOT_TEST_CLI = resolve(cli);
const worlds = await import('../test/support/world.ts');
const { clockAt, fixture, MADE_AT, packHome, teamFolder } = await import('../test/support/format-1.ts');
const { startSlack } = await import('../test/support/slack/server.ts');
const { put } = worlds;

/** The lease and a joined seat both name their host. */
const HOST_NAME = `import os from 'node:os';
import { syncBuiltinESMExports } from 'node:module';
os.hostname = () => 'example-host';
syncBuiltinESMExports();`;

const BOOK: WorldOptions = {
  agents: {
    coordinator: { budget: 1 },
    editor: {},
    author: { runner: 'author' },
    critic: { runner: 'critic' },
    translator: { runner: 'translator' },
    typesetter: { runner: 'typesetter', owns: ['print/**'] },
  },
  team: { timeZone: 'UTC', humans: ['ada@example.com'] },
  scripts: {
    author: `if (prompt.includes('Write chapter 2')) write('chapters/2.md', 'The first half.\\n');
      else write('preface.md', 'An abandoned preface.\\n');
      note('writing-' + order, true);
      await flag('never');`,
    critic: `write('reports/' + order + '.md', 'The opening is slow.\\n'); console.log('Reviewed.');`,
    translator: `write('translation.md', 'A draft.\\n'); turnbot('done', '--blocked', 'Which language?');`,
    typesetter: `write('colophon.md', 'Set in Garamond.\\n'); console.log('Typeset.');`,
  },
};

async function succeed(running: ReturnType<Program['result']>) {
  const { code, said } = await running;
  assert.equal(code, 0, said);
}

/** The order of these steps gives the numbers that the fixture's README and the upgrade test rely on. */
async function work(world: World, chat: SlackDriver, editor: Clone) {
  const channel = (agent?: string) => chat.channel('book', agent) ?? assert.fail(`No channel for ${agent}`);
  const command = (line: string) => chat.command(channel(), line);
  const sees = (agent: string | undefined, pattern: RegExp) =>
    until(() => chat.posts(channel(agent)).find(({ text }) => pattern.test(text)));

  await command('fact The keeper wrote with his left hand.');
  await command('decide The book is in the past tense.');
  await command('schedule weekdays 7am digest');
  await command('schedule 23:00 assign critic Read it at night');

  await command('assign critic Review the outline');
  await sees(undefined, /Done · order 1/);

  await command('assign editor Draft chapter 1');
  editor.push({ 'chapters/1.md': 'A storm came.\n' }, 'Draft chapter 1');
  editor.push({ 'chapters/1.md': 'A storm came at night.\n', '.turnbot/TURN': 'none\n' }, 'Finish chapter 1');
  await sees(undefined, /Done · order 2/);

  await command('assign author Write a preface');
  await world.noted('writing-3');
  await command('cancel');
  await sees('author', /unfinished work on order 3 is kept/);

  await command('assign translator Translate chapter 1');
  await sees('translator', /blocked on order 4/);
  await command('assign typesetter Add a colophon');
  await sees('typesetter', /failed the gates 3 times/);
  await command('relay author,critic Write chapter 2');
  await world.noted('writing-6');

  await succeed(editor.turnbot('join', 'editor'));
  const reply = chat.say(channel('editor'), 'Keep the chapters short');
  await until(() => chat.reactions(channel('editor'), reply).includes('recorded'));
  await succeed(editor.turnbot('ask', '--choices', '1911|1912', 'Which year was the storm?'));
  await sees('editor', /Which year was the storm/);

  const coordinator = world.clone('coordinator', { TURNBOT_AGENT: 'coordinator' });
  await succeed(coordinator.turnbot('mail', 'editor', 'Mind the commas'));
  await succeed(coordinator.turnbot('assign', 'critic', 'Review the title'));
  await sees('coordinator', /order 8/);

  const settings = `${world.file('.turnbot/team.yaml')}\nbudget: 25\n`;
  world.clone('ada').push({ '.turnbot/team.yaml': settings }, 'Raise the budget');
  await sees(undefined, /changes the team's settings/);
  // The board is edited last, so by then all else has been posted.
  await until(() => chat.posts(channel()).some(({ isPinned, text }) => isPinned && /order 8/.test(text)));
}

function saveBundle(world: World, name: string) {
  assert.equal(JSON.parse(world.file('.turnbot/state.json') ?? '').format, 1, 'That turnbot does not write format 1.');
  world.git('bundle', 'create', '-q', fixture(name), '--all');
}

async function makeSigned(world: World, chat: SlackDriver) {
  const bot = await world.start(chat);
  const editor = world.clone('editor');
  await work(world, chat, editor);
  await bot.stop();
  await succeed(editor.turnbot('mail', 'coordinator', 'Chapter 1 needs a map'));

  saveBundle(world, 'signed.bundle');
  put(fixture('slack.json'), `${JSON.stringify(chat.workspace.save())}\n`);
  put(fixture('clone.json'), readFileSync(join(editor.dir, '.git/turnbot/clone.json')));
  const mirror = join(teamFolder(world), 'mirror.git');
  // Git takes in unreachable objects only when there is a pack already.
  world.gitIn(mirror, '--git-dir=.', 'repack', '-dqn');
  world.gitIn(mirror, '--git-dir=.', 'repack', '-adqn', '--keep-unreachable');
  put(fixture('home.json.gz'), packHome(world));
}

async function makeNeverSigned(world: World) {
  const coordinator = world.clone('coordinator', { TURNBOT_AGENT: 'coordinator' });
  await succeed(coordinator.turnbot('assign', 'editor', 'Draft chapter 1'));
  await succeed(coordinator.turnbot('mail', 'editor', 'Mind the commas'));
  saveBundle(world, 'never-signed.bundle');
}

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'tb-')));
put(join(dir, 'host-name.mjs'), HOST_NAME);
const gitEnv = clockAt(MADE_AT, join(dir, 'host-name.mjs'));
// The loopback Slack runs in this process, and dates the messages.
process.env.CLOCK_SHIFT_HOURS = gitEnv.CLOCK_SHIFT_HOURS;
await import('../test/support/shifted-clock.mjs');

const chat = await startSlack();
const signed = new worlds.World(join(dir, 'signed'), { ...BOOK, gitEnv });
const neverSigned = new worlds.World(join(dir, 'never-signed'), { agents: { coordinator: {}, editor: {} }, gitEnv });
try {
  await makeSigned(signed, chat);
  await makeNeverSigned(neverSigned);
} catch (error) {
  console.error(signed.complaints);
  throw error;
} finally {
  await Promise.all([signed.close(), neverSigned.close(), chat.close()]);
  await rm(dir, { recursive: true, force: true, maxRetries: 10 });
}
