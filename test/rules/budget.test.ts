import { expect, test } from 'vitest';
import { BOT } from '../../src/rules/request.ts';
import { book, LAUNCHED, type PaperTeam } from './paper-team.ts';

function mail(team: PaperTeam, from: string, agent: string, text = 'Hello'): string | undefined {
  return team.agent(from, { kind: 'mail', agent, text });
}

test('S6: the 11th signal is held with one alert, and a reply releases what is held, in order and free', () => {
  const team = book();
  for (let sent = 0; sent < 10; sent++) mail(team, 'editor', 'critic');
  expect(team.chat()).toHaveLength(10);
  expect(mail(team, 'editor', 'critic', 'Eleventh')).toBeUndefined();
  mail(team, 'editor', 'author', 'Twelfth');
  team.reply('editor');
  expect(team.chat()).toEqual([
    expect.stringMatching(/^#editor @owners The editor has spent its budget/),
    '#critic editor: Mail · a1b2c3d · Eleventh',
    '#author editor: Mail · a1b2c3d · Twelfth',
    '#editor ✅ budget',
  ]);
  expect([team.budget('editor'), team.unread('editor')]).toEqual([10, ['Go on']]);
});

test('orders, self-assignments, --next and mail cost one each, and done and questions nothing', () => {
  const team = book();
  team.agent('coordinator', { kind: 'assign', agent: 'coordinator', text: 'Plan' });
  team.agent('coordinator', { kind: 'assign', agent: 'critic', text: 'Read' });
  mail(team, 'coordinator', 'editor');
  team.done('coordinator', { next: 'author' });
  team.agent('critic', { kind: 'ask', text: 'Which draft?', choices: [] });
  team.done('critic');
  expect([team.budget('coordinator'), team.budget('critic')]).toEqual([6, 10]);
});

test('the turn passes over a held order, which keeps its place', () => {
  const team = book({}, { coordinator: { budget: 0 } });
  team.agent('coordinator', { kind: 'assign', agent: 'critic', text: 'Read' });
  team.assign('editor', 'author');
  expect([team.turn, ...team.queue]).toEqual(['editor 2', 'critic 1 held', 'author 3']);
  team.reply('coordinator');
  team.done('editor');
  expect(team.turn).toBe('critic 1');
});

test('held mail starts nobody, but a recipient who is awake anyway can read it', () => {
  const team = book({ budget: 0 }, { critic: LAUNCHED });
  mail(team, 'editor', 'critic');
  expect([team.running, team.causes]).toEqual([[], ['budget']]);
  team.assign('critic');
  team.inbox('critic');
  expect([team.unread('critic'), team.causes]).toEqual([[], []]);
});

test('an entry wakes and refills that agent alone, and also releases what is held for it', () => {
  const team = book({ budget: 1 }, { critic: LAUNCHED });
  for (const to of ['author', 'critic', 'translator']) mail(team, 'editor', to);
  mail(team, 'critic', 'author');
  team.reply('critic');
  expect([team.budget('critic'), team.budget('editor'), team.running]).toEqual([1, 0, ['critic']]);
  expect(team.state.mail.filter(({ isHeld }) => isHeld)).toMatchObject([{ to: 'translator' }]);
});

test('a grant for the night releases what is held, and an entry never lowers it', () => {
  const team = book({ budget: 0 });
  mail(team, 'editor', 'critic');
  team.owner({ kind: 'grant', agent: 'editor', budget: 50 });
  expect(team.causes).toEqual([]);
  team.reply('editor');
  expect(team.budget('editor')).toBe(50);
});

test('S6: one wake frees every agent, and starts only those that have something to do', () => {
  const team = book({ budget: 1 }, { author: LAUNCHED, translator: LAUNCHED });
  for (const from of ['critic', 'editor']) {
    mail(team, from, 'coordinator');
    mail(team, from, 'author');
  }
  expect(team.causes).toEqual(['budget', 'budget']);
  team.owner({ kind: 'wake' });
  expect([team.causes, team.running, team.budget('critic'), team.budget('editor')]).toEqual([[], ['author'], 1, 1]);
});

test('a wake signals again to a conversation elsewhere that has an order or unread mail', () => {
  const team = book();
  team.assign('critic');
  mail(team, 'critic', 'editor');
  const signals = team.chat();
  team.owner({ kind: 'wake' });
  expect(team.chat()).toEqual(signals);
});

test('nobody but an owner can make an entry, wake or grant', () => {
  const team = book();
  const actions = [
    { kind: 'entry', agent: 'critic', text: 'Go on' },
    { kind: 'wake' },
    { kind: 'grant', agent: 'critic', budget: 99 },
  ] as const;
  const others = [
    BOT,
    { kind: 'agent', name: 'coordinator' },
    { kind: 'author', name: 'critic' },
    { kind: 'newcomer', who: 'Ada' },
  ] as const;
  for (const by of others) {
    for (const action of actions) expect(team.send(by, action)).toBe('Only an owner can do that.');
  }
});

test("a newcomer's mail draws on the seat's budget, and is not held in silence", () => {
  const team = book({ budget: 1 });
  for (const text of ['One', 'Two']) team.send({ kind: 'newcomer', who: 'x' }, { kind: 'mail', agent: 'critic', text });
  expect(team.alerts).toMatchObject([{ cause: 'budget', agent: 'critic', mail: [{ text: 'Two' }] }]);
});

test('a message that arrives twice has one effect, however busy the agents were in between', () => {
  const team = book({ budget: 100 });
  const entry = {
    kind: 'entry',
    agent: 'critic',
    text: 'Hi',
    source: { platform: 'slack', channel: 'C', id: '1' },
  } as const;
  const ada = { kind: 'owner', name: 'Ada' } as const;
  team.send(ada, entry, { id: 'message' });
  for (let id = 0; id < 60; id++) team.agent('editor', { kind: 'read', mail: [] }, { id: String(id) });
  expect(team.send(ada, entry, { id: 'message' })).toBe('That is already recorded.');
});
