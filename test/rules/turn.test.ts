import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/rules/limits.ts';
import { namedAgent } from '../../src/rules/pushes.ts';
import { BOT } from '../../src/rules/request.ts';
import { ADA, book, bookSettings, COMMIT, FINDING, LAUNCHED, settingsOf } from './paper-team.ts';

describe('orders', () => {
  test('a free turn moves at once, and later orders wait first in, first out', () => {
    const team = book();
    team.agent('coordinator', { kind: 'assign', agent: 'critic', text: 'Read chapters 1-10\nand say why' });
    team.assign('editor', 'author');
    expect(team.queue).toEqual(['editor 2', 'author 3']);
    team.done('critic', { summary: 'Three weak openings.' });
    team.done('editor');
    team.done('author');
    expect(team.chat()).toEqual([
      '#critic coordinator: Your turn · order 1 · Read chapters 1-10',
      '#coordinator critic: Done · order 1 · a1b2c3d · Three weak openings.',
      '#editor Your turn · order 2 · Work',
      '#book editor: Done · order 2 · a1b2c3d · Did it',
      '#author Your turn · order 3 · Work',
      '#book author: Done · order 3 · a1b2c3d · Did it',
      '#book @owners Everything you ordered is finished.',
    ]);
    expect(team.turn).toBe('none');
    expect(team.unread('coordinator')).toEqual(['Order 1 is done: Three weak openings.']);
  });

  test('a signal carries at most 120 characters of the first line', () => {
    const team = book();
    team.owner({ kind: 'assign', agent: 'critic', text: '🙂'.repeat(500) });
    expect(team.chat()).toEqual([`#critic Your turn · order 1 · ${'🙂'.repeat(119)}…`]);
  });

  test('an ordinary agent assigns only to itself, and gets no done for its own order', () => {
    const team = book();
    expect(team.agent('critic', { kind: 'assign', agent: 'editor', text: 'Fix' })).toMatch(/^Only owners and the coor/);
    team.agent('critic', { kind: 'assign', agent: 'critic', text: 'Reread' });
    team.done('critic');
    expect(team.closed.get(1)?.status).toBe('done');
    expect(team.unread('critic')).toEqual([]);
  });

  test("only an owner's --first and the first self-assignment after an entry go to the front, and neither interrupts", () => {
    const team = book();
    team.assign('author', 'editor');
    const first = { kind: 'assign', agent: 'translator', text: 'Now', isFirst: true } as const;
    expect(team.agent('coordinator', first)).toBe('Only an owner can do that.');
    team.owner(first);
    team.reply('critic');
    team.agent('critic', { kind: 'assign', agent: 'critic', text: 'Act on the reply' });
    team.agent('critic', { kind: 'assign', agent: 'critic', text: 'And more' });
    expect(team.turn).toBe('author 1');
    expect(team.queue).toEqual(['critic 4', 'translator 3', 'editor 2', 'critic 5']);
  });

  test('a done out of turn, for a queued order or for a closed one is refused', () => {
    const team = book();
    team.assign('critic', 'editor', 'critic');
    team.pass('6m');
    expect(team.done('editor')).toMatch(/^Not your turn: the critic has had order 1 for 6 minutes/);
    expect(team.done('critic', { order: 3 })).toMatch(/you have order 1/);
    team.done('critic');
    team.done('editor');
    expect(team.done('critic', { order: 1 })).toMatch(/^Order 1 is already closed/);
    expect(team.turn).toBe('critic 3');
  });

  test('--next assigns with the summary as the text, unless an order for that agent is queued', () => {
    const team = book();
    team.assign('author');
    team.done('author', { summary: 'Chapter 3 is drafted', next: '@Critic' });
    expect(team.state.turn).toMatchObject({ agent: 'critic', from: 'author', text: 'Chapter 3 is drafted' });
    team.assign('translator', 'editor');
    team.done('critic', { next: 'editor' });
    expect([team.turn, ...team.queue]).toEqual(['translator 3', 'editor 4']);
    expect([team.budget('author'), team.budget('critic')]).toEqual([9, 10]);
  });

  test('an unknown agent or an empty text is refused and costs nothing', () => {
    const team = book();
    const before = team.state;
    expect(team.agent('editor', { kind: 'mail', agent: 'critc', text: 'Hi' })).toMatch(/Did you mean critic\?/);
    expect(team.owner({ kind: 'assign', agent: 'critic', text: ' \n' })).toMatch(/^The order is empty/);
    expect(team.relay(['author', 'nobody'])).toMatch(/^There is no agent "nobody"/);
    expect(team.state).toBe(before);
  });

  test('cancel ends the running order or the one named, says where its work is, and the queue goes on', () => {
    const team = book({}, { critic: LAUNCHED });
    team.assign('author', 'critic', 'editor', 'translator');
    team.agent('author', { kind: 'block', reason: 'No source', kept: COMMIT });
    team.chat();
    team.owner({ kind: 'cancel', order: 3, as: 'cancelled' });
    team.owner({ kind: 'cancel', as: 'cancelled' });
    team.owner({ kind: 'cancel', order: 1, as: 'skipped' });
    expect(team.chat()).toEqual([
      '#editor Order 3 was cancelled.',
      '#critic Order 2 was cancelled.',
      '#translator Your turn · order 4 · Work',
      '#author Order 1 was skipped.',
      '#author The unfinished work on order 1 is kept as refs/turnbot/kept/author-a1b2c3d',
      '#author ✅ trouble',
    ]);
    expect(team.running).toEqual([]);
  });

  test('a pause lets the run finish, records commands and starts nothing', () => {
    const team = book({}, { critic: LAUNCHED, editor: LAUNCHED });
    team.assign('critic');
    team.owner({ kind: 'pause', isPaused: true });
    team.assign('editor');
    team.reply('editor');
    expect(team.done('critic')).toBeUndefined();
    team.endRun('critic', { kind: 'well' });
    expect([team.turn, team.queue, team.running]).toEqual(['none', ['editor 2'], []]);
    team.owner({ kind: 'pause', isPaused: false });
    expect([team.turn, team.running]).toEqual(['editor 2', ['editor']]);
  });

  test("an owner reorders and reassigns, and the earlier agent's commits stay with the order as its own", () => {
    const team = book();
    team.assign('author', 'critic', 'editor');
    team.owner({ kind: 'move', order: 3, position: 1 });
    team.push('author');
    expect(team.owner({ kind: 'reassign', order: 1, agent: 'author' })).toMatch(/already/);
    team.owner({ kind: 'pause', isPaused: true });
    team.owner({ kind: 'reassign', order: 1, agent: 'translator' });
    team.push('translator');
    expect(team.queue).toEqual(['translator 1', 'editor 3', 'critic 2']);
    expect(team.state.queue[0]?.steps).toMatchObject([{ agent: 'author' }]);
    expect(team.causes).toEqual(['stray']);
  });
});

describe('mail', () => {
  test('it wakes an agent that has no turn, and is delivered again until a run ends well', () => {
    const team = book({}, { editor: LAUNCHED });
    team.agent('critic', { kind: 'mail', agent: 'editor', text: 'See page 4' });
    expect(team.done('editor')).toMatch(/^Not your turn/);
    team.endRun('editor', { kind: 'failed', reason: 'Crashed' });
    team.pass('1s');
    expect([team.running, team.unread('editor')]).toEqual([['editor'], ['See page 4']]);
    team.endRun('editor', { kind: 'well' }, { said: 'Noted.' });
    expect([team.running, team.unread('editor')]).toEqual([[], []]);
    expect(team.chat()).toEqual(['#editor critic: Mail · a1b2c3d · See page 4', '#editor editor: Noted.']);
  });

  test("no agent can read away another's mail", () => {
    const team = book();
    team.reply('editor', 'Keep the preface');
    team.agent('critic', { kind: 'read', mail: [1] });
    expect(team.unread('editor')).toEqual(['Keep the preface']);
  });

  test("a removed agent's mail goes to the coordinator, and an agent with orders cannot be removed", () => {
    const team = book({ budget: 0 });
    const settings = settingsOf({}, { coordinator: {}, critic: {} });
    team.agent('critic', { kind: 'mail', agent: 'editor', text: 'Held' });
    team.assign('editor');
    expect(team.owner({ kind: 'configure', settings })).toMatch(/still has order 1/);
    team.done('editor');
    team.owner({ kind: 'configure', settings });
    expect(team.unread('coordinator')).toEqual(['(This was for editor, who has left the team.)\n\nHeld']);
    expect(team.causes).toEqual([]);
  });
});

test('with no coordinator, held mail for a removed agent is kept and raises no alert that nobody can end', () => {
  const team = book({ budget: 0 });
  team.agent('critic', { kind: 'mail', agent: 'editor', text: 'Held' });
  team.owner({ kind: 'configure', settings: settingsOf({}, { critic: {} }) });
  expect([team.unread('editor'), team.causes]).toEqual([['Held'], []]);
  expect(team.reply('critic')).toBeUndefined();
});

describe('plain git', () => {
  test('S1: a moved TURN closes the order and sends the signals that the agent did not', () => {
    const team = book();
    team.agent('coordinator', { kind: 'assign', agent: 'critic', text: 'Check' });
    team.push('critic');
    team.send({ kind: 'author', name: 'critic' }, { kind: 'done', summary: 'Checked', next: 'editor' });
    expect(team.chat().slice(1)).toEqual([
      '#coordinator critic: Done · order 1 · a1b2c3d · Checked',
      '#editor critic: Your turn · order 2 · Checked',
    ]);
  });

  test('S1: work that was pushed without passing the turn raises an alert, and the owner marks it done', () => {
    const team = book();
    team.assign('critic', 'editor');
    team.push('critic');
    team.pass('40m');
    expect(team.chat().at(-1)).toMatch(/^#critic @owners The critic pushed work for order 1 but has not passed/);
    team.owner({ kind: 'done', order: 1, summary: 'Marked done' });
    expect([team.turn, team.causes]).toEqual(['editor 2', []]);
  });

  test("a commit is an agent's only if it names that agent, whoever holds the turn", () => {
    const team = book({ humans: ['ada@example.com'] });
    team.assign('critic');
    const named = (author: object) => namedAgent(team.state, { name: 'Someone', email: 'x@example.com', ...author });
    const authors = [{}, { name: 'Critic' }, { trailer: 'EDITOR' }, { name: 'Critic', email: 'Ada@example.com' }];
    expect(authors.map(named)).toEqual([undefined, 'critic', 'editor', undefined]);
  });

  test('a commit out of turn stands as one alert until an owner has decided', () => {
    const team = book();
    team.push('editor');
    team.push('editor');
    team.owner({ kind: 'clear-strays', agent: 'editor' });
    expect(team.chat()).toEqual([expect.stringMatching(/changed the work out of turn/), '#editor ✅ stray']);
  });

  test('a pushed request cannot choose a time that no date holds, or an id that is a list', () => {
    const team = book();
    team.now = Number.MAX_SAFE_INTEGER;
    team.agent('critic', { kind: 'assign', agent: 'critic', text: 'Work' }, { id: 'one two' });
    expect(new Date(team.state.turn?.createdAt ?? Number.NaN).getUTCFullYear()).toBe(9999);
    expect(team.done('critic')).toBeUndefined();
    expect(team.send(BOT, { kind: 'settle' }, { id: 'two' })).toBeUndefined();
    expect(team.send(BOT, { kind: 'settle' }, { id: 'one two' })).toBe('That is already recorded.');
  });
});

describe('gates', () => {
  const failThrice = (): ReturnType<typeof book> => {
    const team = book();
    team.agent('coordinator', { kind: 'assign', agent: 'author', text: 'Write' });
    for (let tries = 0; tries < 3; tries++) {
      team.agent('author', { kind: 'done', summary: 'Written', next: 'critic' }, { findings: [FINDING] });
    }
    return team;
  };

  test('failed work reopens the same order and wakes nobody else, and after three failures the owner decides', () => {
    const team = failThrice();
    const yourTurn = '#author coordinator: Your turn · order 1 · Write';
    const failed = '#author Order 1 did not pass the gates: one.md: Write Wiśniewski';
    expect(team.chat()).toEqual([
      yourTurn,
      failed,
      yourTurn,
      failed,
      yourTurn,
      failed,
      expect.stringMatching(/@owners/),
    ]);
    expect([team.turn, team.queue, team.causes]).toEqual(['author 1', [], ['trouble']]);
  });

  test('Accept carries out the hand-in and remembers the finding', () => {
    const team = failThrice();
    team.send(ADA, { kind: 'accept', order: 1 }, { findings: [FINDING] });
    expect([team.turn, team.state.acceptedFindings]).toEqual(['critic 2', ['names: Wisniewski']]);
  });

  test('Accept works although the successor has left the team', () => {
    const team = failThrice();
    team.owner({ kind: 'configure', settings: settingsOf({}, { author: {} }) });
    expect(team.owner({ kind: 'accept', order: 1 })).toBeUndefined();
    expect(team.turn).toBe('none');
  });

  test('Retry gives three more tries', () => {
    const team = failThrice();
    team.owner({ kind: 'retry', order: 1 });
    team.agent('author', { kind: 'done', summary: 'Again' }, { findings: [FINDING] });
    expect([team.state.turn?.failures, team.causes]).toEqual([1, []]);
  });
});

describe('seats', () => {
  const join = (seat: string, takeOver = false) =>
    ({ kind: 'join', agent: 'coordinator', seat, who: 'claude', where: seat, takeOver }) as const;
  const NEWCOMER = { kind: 'newcomer', who: 'claude' } as const;

  test('S2: a second conversation is refused with who, where and since when, and can still write to the holder', () => {
    const team = book();
    team.send(NEWCOMER, join('cloud'));
    expect(team.send(NEWCOMER, join('laptop'))).toMatch(/held by claude on cloud \(since 2027-01-04 20:00 UTC/);
    team.send(NEWCOMER, { kind: 'mail', agent: 'coordinator', text: 'Are you there?' });
    expect(team.state.mail).toMatchObject([{ to: 'coordinator', from: 'newcomer claude' }]);
  });

  test('S4: after a take-over the old conversation is refused, and the order and mail go to the new one', () => {
    const team = book();
    team.send(NEWCOMER, join('cloud'));
    team.assign('coordinator');
    team.reply('coordinator', 'Start with chapter 2');
    team.send(NEWCOMER, join('laptop', true));
    const old = { kind: 'agent', name: 'coordinator', seat: 'cloud' } as const;
    expect(team.send(old, { kind: 'read', mail: [1] })).toMatch(/^This conversation has been replaced/);
    expect(team.unread('coordinator')).toEqual(['Start with chapter 2']);
    expect(team.done('coordinator')).toBeUndefined();
  });

  test('the end of a replaced run is no sign that the next conversation has seen the order', () => {
    const team = book({}, { critic: LAUNCHED });
    team.assign('critic');
    team.owner({ kind: 'replace', agent: 'critic', runner: 'external', seat: 'unused' });
    team.pass('20m');
    expect([team.running, team.causes]).toEqual([[], ['pick-up']]);
  });

  test('a changed runner empties the seat and ends the run', () => {
    const team = book({}, { critic: LAUNCHED });
    team.assign('critic');
    team.owner({ kind: 'configure', settings: bookSettings() });
    expect([team.running, team.turn]).toEqual([[], 'critic 1']);
  });
});

describe('limits', () => {
  test('too long a text and too long a queue are refused', () => {
    const team = book();
    expect(team.owner({ kind: 'assign', agent: 'critic', text: 'x'.repeat(100_001) })).toMatch(/100,000 characters/);
    expect(team.relay(Array(LIMITS.queuedOrders + 1).fill('critic'))).toMatch(/1,000 orders in the queue/);
  });

  test('an agent that fills the queue and a mailbox does not lock the owners out', () => {
    const team = book({ budget: 0 });
    const legs = Array(LIMITS.queuedOrders).fill({ agent: 'author', text: 'More' });
    team.agent('coordinator', { kind: 'relay', legs, rounds: 0 });
    const mail = { kind: 'mail', to: 'critic', from: 'editor', at: 0, text: 'More', isHeld: true } as const;
    team.state = { ...team.state, mail: Array.from({ length: LIMITS.unreadMail }, (_, at) => ({ ...mail, id: -at })) };
    expect(team.agent('coordinator', { kind: 'assign', agent: 'author', text: 'More' })).toMatch(/over the limit/);
    expect(team.agent('editor', { kind: 'mail', agent: 'critic', text: 'More' })).toMatch(/500 unread mails/);
    expect(team.owner({ kind: 'assign', agent: 'editor', text: 'Stop' })).toBeUndefined();
    expect(team.reply('critic')).toBeUndefined();
  });

  test('an agent may have ten questions open', () => {
    const team = book();
    const asked = Array.from({ length: 11 }, (_, at) =>
      team.agent('critic', { kind: 'ask', text: `${at}?`, choices: [] }),
    );
    expect(asked.filter(Boolean)).toEqual([expect.stringMatching(/10 unanswered questions/)]);
  });
});
