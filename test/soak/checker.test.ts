import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { ChatLog } from '../../bench/soak/chat-log.ts';
import { check, KINDS } from '../../bench/soak/checker.ts';
import { gitIn } from '../../bench/soak/history.ts';
import { catchPlanted } from '../../bench/soak/planted.ts';
import { scratch } from '../support/scratch.ts';
import { put } from '../support/world.ts';

const ORDER = '.turnbot/orders/0/1.md';
const MAIL = '.turnbot/mail/critic/1.md';
const YOUR_TURN = { kind: 'your-turn', order: 1, agent: 'critic' };

const orderFile = (status: string) => `---\nid: 1\nstatus: "${status}"\n---\n\ntask-1\n`;

/** One order and one reply, with nothing amiss. */
function soundRun() {
  const dir = scratch();
  const git = gitIn(dir);
  git('init', '-q', '--template=', '-b', 'main');

  function commit(files: Record<string, string | null>, ...events: object[]) {
    for (const [path, text] of Object.entries(files)) {
      if (text === null) rmSync(join(dir, path));
      else put(join(dir, path), text);
    }
    const trailers = events.map((event) => `Turnbot-Event: ${JSON.stringify(event)}\n`).join('');
    git('add', '-A');
    git('-c', 'user.name=a', '-c', 'user.email=a@example.com', 'commit', '--allow-empty', '-qm', `Step\n\n${trailers}`);
  }

  commit({ [ORDER]: orderFile('open'), [MAIL]: 'reply-1\n\nIn reply to:\n> reply-2\n' }, { seq: 1, ...YOUR_TURN });
  commit(
    { [ORDER]: orderFile('done'), [MAIL]: null, 'work/critic.log': 'order 1 by critic\n' },
    { seq: 2, kind: 'done', order: 1, agent: 'critic', to: 'owner' },
  );
  const platforms = ['slack', 'discord'];
  const log: ChatLog = {
    platforms,
    commands: [{ platform: 'slack', line: 'assign critic task-1', answer: 'Order 1: the critic has the turn.' }],
    replies: [{ platform: 'discord', agent: 'critic', text: 'reply-1' }],
    posts: platforms.flatMap((platform) => [
      { platform, agent: 'critic', text: 'Your turn · order 1 · task-1' },
      { platform, text: 'Done · order 1 · a1b2c3d · Wrote line 1' },
    ]),
  };
  const found = () => Object.fromEntries(Object.entries(check(dir, log).violations).filter(([, all]) => all.length));
  return { dir, log, commit, found };
}

test('a sound run passes, and a planted loss of each kind is caught', () => {
  const { dir, log, found } = soundRun();
  expect(found()).toEqual({});
  expect([...catchPlanted(dir, log, join(scratch(), 'copy'))]).toEqual(KINDS.map((kind) => [kind, 1]));
});

test('an order is lost if it was confirmed or recorded but not done, and not if its command went unanswered', () => {
  const { log, commit, found } = soundRun();
  log.commands.push(
    { platform: 'slack', line: 'assign critic task-2' },
    { platform: 'slack', line: 'relay critic,editor task-3', answer: 'The relay is recorded as orders 1 to 2.' },
  );
  commit({ [ORDER]: null });
  expect(found()).toEqual({
    'lost orders': [
      'order 1 is not done',
      expect.stringContaining('task-1" was confirmed as order 1,'),
      expect.stringContaining('task-3" was confirmed as order 1, 2,'),
    ],
  });
});

test('a reply is lost if it was only quoted, went to another agent, or stayed unread', () => {
  const { log, commit, found } = soundRun();
  log.replies.push(...[2, 3, 4].map((number) => ({ platform: 'slack', agent: 'critic', text: `reply-${number}` })));
  commit({ '.turnbot/mail/editor/2.md': 'reply-3\n', '.turnbot/mail/critic/3.md': 'reply-4\n' });
  expect(found()).toEqual({
    'lost replies': [
      'reply-2 in slack reached no mailbox of critic',
      'reply-3 in slack reached no mailbox of critic',
      'reply-4 was never read by critic',
    ],
  });
});

test('work that landed twice shows even after one copy was taken out', () => {
  const { dir, commit, found } = soundRun();
  appendFileSync(join(dir, 'work/critic.log'), 'order 1 by critic\n');
  commit({});
  commit({ 'work/critic.log': 'order 1 by critic\n' });
  expect(found()).toEqual({ 'work landed twice': ['order 1, 2 times'] });
});

test('a signal may be posted again only if the record sent it again', () => {
  const { log, commit, found } = soundRun();
  log.posts.push({ platform: 'slack', agent: 'critic', text: 'Your turn · order 1 · task-1' });
  commit({}, { seq: 1, ...YOUR_TURN });
  expect(found()).toEqual({ 'signals posted twice': ['slack critic: your-turn 1: sent 1, posted 2'] });
  commit({}, { seq: 3, ...YOUR_TURN });
  expect(found()).toEqual({ 'signals never posted': ['discord critic: your-turn 1: sent 2, posted 1'] });
});

test('the checker shares no code with the bot or the harness', () => {
  const files = ['checker.ts', 'history.ts', 'chat-log.ts'];
  const source = files.map((file) => readFileSync(new URL(`../../bench/soak/${file}`, import.meta.url), 'utf8'));
  const imported = Array.from(source.join('').matchAll(/from '(\.[^']+)'/g), ([, path]) => path);
  expect(new Set(imported)).toEqual(new Set(['./chat-log.ts', './history.ts']));
});
