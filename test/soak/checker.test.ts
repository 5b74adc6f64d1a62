import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { check, KINDS } from '../../bench/soak/checker.ts';
import { gitIn } from '../../bench/soak/history.ts';
import type { Logs } from '../../bench/soak/logs.ts';
import { catchPlanted } from '../../bench/soak/planted.ts';
import { GATE } from '../../bench/soak/team.ts';
import { scratch } from '../support/scratch.ts';
import { put } from '../support/world.ts';

const ORDER = '.turnbot/orders/0/1.md';
const MAIL = '.turnbot/mail/critic/1.md';
const WORK = 'work/critic.log';
const NOTES = 'people/Bob.log';
const YOUR_TURN = { kind: 'your-turn', order: 1, agent: 'critic' };

const doneAt = (...commits: string[]) => ({
  seq: 2,
  kind: 'done',
  order: 1,
  agent: 'critic',
  to: 'owner',
  steps: commits.map((to) => ({ to })),
});
const orderFile = (status: string) => `---\nid: 1\nstatus: "${status}"\n---\n\ntask-1\n`;

/** One order, one reply and one line of a person, with nothing amiss. */
function soundRun() {
  const dir = scratch();
  const git = gitIn(dir);
  git('init', '-q', '--template=', '-b', 'main');
  git('config', 'user.name', 'a');
  git('config', 'user.email', 'a@example.com');

  function commit(files: Record<string, string | null>, ...events: object[]) {
    for (const [path, text] of Object.entries(files)) {
      if (text === null) rmSync(join(dir, path));
      else put(join(dir, path), text);
    }
    const trailers = events.map((event) => `Turnbot-Event: ${JSON.stringify(event)}\n`).join('');
    git('add', '-A');
    git('commit', '--allow-empty', '-qm', `Step\n\n${trailers}`);
    return git('rev-parse', 'HEAD').trim();
  }

  /** Commits `side` on a branch from the first commit, and merges `main` into that with `edits` as the resolution. */
  function mergeBackwards(side: Record<string, string>, edits: Record<string, string> = {}) {
    git('checkout', '-q', '--detach', first);
    commit(side);
    git('merge', '-q', '--no-ff', '--no-commit', '-X', 'theirs', 'main');
    commit(edits);
    git('checkout', '-q', '-B', 'main');
  }

  const first = commit({ '.turnbot/gates/sources': GATE, [NOTES]: 'line 1 from Bob\n' });
  commit({ [ORDER]: orderFile('open'), [MAIL]: 'reply-1\n\nIn reply to:\n> reply-2\n' }, { seq: 1, ...YOUR_TURN });
  const work = commit({ [WORK]: 'order 1 by critic\n' });
  commit({ [ORDER]: orderFile('done'), [MAIL]: null }, doneAt(work));
  const platforms = ['slack', 'discord'];
  const log: Logs = {
    platforms,
    commands: [{ platform: 'slack', line: 'assign critic task-1', answer: 'Order 1: the critic has the turn.' }],
    replies: [{ platform: 'discord', agent: 'critic', text: 'reply-1' }],
    refusedReplies: [],
    pushed: [{ path: NOTES, line: 'line 1 from Bob' }],
    forbidden: 'NOT-FOR-GIT',
    posts: platforms.flatMap((platform) => [
      { platform, agent: 'critic', text: 'Your turn · order 1 · task-1' },
      { platform, text: 'Done · order 1 · a1b2c3d · Wrote line 1' },
    ]),
  };
  const found = () => Object.fromEntries(Object.entries(check(dir, log).violations).filter(([, all]) => all.length));
  return { dir, log, commit, mergeBackwards, found };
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
  appendFileSync(join(dir, WORK), 'order 1 by critic\n');
  commit({});
  commit({ [WORK]: 'order 1 by critic\n' });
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

test('a merge hides nothing behind its second parent, and repeats nothing', () => {
  const { log, mergeBackwards, found } = soundRun();
  mergeBackwards({ [NOTES]: 'line 1 from Bob\nline 2 from Bob\n' });
  log.pushed.push({ path: NOTES, line: 'line 2 from Bob' });
  expect(found()).toEqual({});
});

test('what a merge itself adds or drops is seen', () => {
  const { mergeBackwards, found } = soundRun();
  mergeBackwards(
    { [WORK]: 'A note\n' },
    { [WORK]: '<<<<<<< HEAD\nA note\n=======\norder 1 by critic\n>>>>>>> main\n', [NOTES]: 'line 11 from Bob\n' },
  );
  expect(found()).toEqual({
    'files with conflict markers': [WORK],
    'lost lines of people': [`"line 1 from Bob" is not in ${NOTES}`],
  });
});

test('conflict markers and refused content show even after they were taken out', () => {
  const { commit, found } = soundRun();
  commit({ 'draft.md': '>>>>>>> theirs\nNOT-FOR-GIT\n' });
  commit({ 'draft.md': null });
  expect(found()).toEqual({
    'files with conflict markers': ['draft.md'],
    'pieces of refused content landed': ['"NOT-FOR-GIT" in draft.md'],
  });
});

test("the gate judges an order's last step, whatever came before or after it", () => {
  const { commit, found } = soundRun();
  const failing = commit({ [WORK]: 'order 1 by critic\norder 1 cites sources/a.md\n' });
  const passing = commit({ 'sources/a.md': 'A source.\n' });
  commit({}, doneAt(failing, passing));
  expect(found()).toEqual({});
  commit({}, doneAt(failing));
  expect(found()).toEqual({
    'landed trees that fail the gate': [`order 1 at ${failing.slice(0, 7)}: ${WORK}:2: sources/a.md does not exist`],
  });
  commit({}, doneAt('1'.repeat(40)));
  expect(found()).toEqual({ 'landed trees that fail the gate': ['order 1 names 1111111, which is not on the branch'] });
});

test('a refused reply needs its own reason in its own channel, and must not be recorded in part', () => {
  const { log, commit, found } = soundRun();
  const place = { platform: 'slack', agent: 'critic' };
  log.refusedReplies.push({ ...place, text: 'reply-5', reason: 'No to reply-5.' });
  log.posts.push(
    { ...place, text: 'No to reply-55.' },
    { ...place, agent: 'editor', text: 'No to reply-5.' },
    { ...place, platform: 'discord', text: 'No to reply-5.' },
  );
  expect(found()).toEqual({ 'refused replies never answered': ['reply-5 in slack, in the channel of critic'] });
  log.posts.push({ ...place, text: 'It is not recorded: No to reply-5.' });
  expect(found()).toEqual({});
  commit({ '.turnbot/mail/critic/5.md': 'reply-5\n' });
  expect(found()).toEqual({ 'pieces of refused content landed': ['reply-5 in the mailbox of critic'] });
});

test('the checker shares no code with the bot or the harness', () => {
  const files = ['checker.ts', 'history.ts', 'landed-trees.ts', 'logs.ts'];
  const source = files.map((file) => readFileSync(new URL(`../../bench/soak/${file}`, import.meta.url), 'utf8'));
  const imported = Array.from(source.join('').matchAll(/from '(\.[^']+)'/g), ([, path]) => path);
  expect(new Set(imported)).toEqual(new Set(['./history.ts', './landed-trees.ts', './logs.ts']));
});
