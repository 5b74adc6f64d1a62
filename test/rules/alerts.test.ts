import { expect, test } from 'vitest';
import { BOT } from '../../src/rules/request.ts';
import { book, COMMIT, LAUNCHED, type PaperTeam } from './paper-team.ts';

test('S5: the order of an agent that does not exist waits, and the owner is told once who is missing', () => {
  const team = book();
  team.assign('translator');
  team.pass('599s');
  expect(team.chat()).toEqual(['#translator Your turn · order 1 · Work']);
  team.pass('1s');
  expect(team.chat()).toEqual(['#translator Reminder: order 1 is waiting for the translator.']);
  team.pass('10m');
  expect(team.chat()).toEqual([expect.stringMatching(/^#translator @owners Nobody has joined as the translator/)]);
  team.pass('8h');
  expect([team.chat(), team.turn]).toEqual([[], 'translator 1']);
  team.inbox('translator');
  expect(team.chat()).toEqual(['#translator ✅ pick-up']);
});

test('S3: mail that nobody picks up is never silent, and a done counts as mail', () => {
  const team = book();
  team.agent('coordinator', { kind: 'assign', agent: 'editor', text: 'Edit' });
  team.done('editor');
  team.pass('20m');
  expect(team.chat().slice(2)).toEqual([
    '#coordinator Reminder: the coordinator has unread mail.',
    expect.stringMatching(/^#coordinator @owners .* its mail has not been picked up/),
  ]);
});

test('S7: a run that was lost is derived from the record again, and never doubled', () => {
  const team = book({}, { editor: LAUNCHED });
  team.assign('editor');
  team.reply('editor');
  expect(team.running).toEqual(['editor']);
  team.observed.runs = [];
  team.reconcile();
  expect(team.observed.runs).toEqual([{ agent: 'editor', order: 1 }]);
});

test("a pickUp that is set is taken as written, and an agent's own overrides the team's", () => {
  const team = book({ stall: { pickUp: '1m' } }, { editor: { stall: { pickUp: 'off' } } });
  team.reply('critic');
  team.reply('editor');
  team.pass('2m');
  expect(team.alerts).toMatchObject([{ cause: 'pick-up', agent: 'critic' }]);
  team.pass('8h');
  expect(team.alerts).toHaveLength(1);
});

test('the start of a run counts as pick-up, a holder with output is healthy, and a silent one is reminded and reported', () => {
  const team = book({}, { critic: LAUNCHED });
  team.assign('critic');
  for (let output = 0; output < 10; output++) {
    team.pass('19m');
    team.glance('critic');
  }
  expect(team.chat()).toHaveLength(1);
  team.pass('40m');
  team.glance('critic');
  expect(team.chat()).toEqual([
    '#critic Reminder: order 1 is waiting for the critic.',
    expect.stringMatching(/^#critic @owners The critic has been silent on order 1/),
    '#critic ✅ silence',
  ]);
});

test('one absent agent is one alert, whatever it was sent and although its order is parked', () => {
  const team = book({}, { editor: { stall: 'off' } });
  team.assign('critic', 'critic', 'editor');
  team.agent('author', { kind: 'mail', agent: 'critic', text: 'Hello' });
  team.pass('8h');
  expect(team.turn).toBe('editor 3');
  expect(team.chat().filter((line) => /@owners|✅/.test(line))).toHaveLength(1);
});

const EXCUSES: Record<string, (team: PaperTeam) => unknown> = {
  'a paused team': (team) => team.owner({ kind: 'pause', isPaused: true }),
  'waiting for an owner': (team) => team.agent('critic', { kind: 'ask', text: 'Which?', choices: [] }),
  'waiting for a permission': (team) => team.agent('critic', { kind: 'ask-permission', action: 'rm' }),
  'a usage limit': (team) => team.endRun('critic', { kind: 'limited', resetsAt: team.now + 9 * 3_600_000 }),
  'an order that waits for a decision': (team) => team.endRun('critic', { kind: 'stopped' }),
  "an agent's own earlier run": (team) => {
    team.done('critic', { next: 'critic' });
  },
  'waiting for a worker': (team) => {
    team.observed.runners = [];
    team.observed.runs = [];
  },
  'an unreachable remote': (team) => {
    team.observed.outages = [{ cause: 'remote', reason: 'Down' }];
  },
  'a broken record': (team) =>
    team.send(BOT, { kind: 'set-broken', broken: { kind: 'turn', commit: COMMIT, reason: 'Empty' } }),
};

test.each(Object.entries(EXCUSES))('%s is no stall, and at most one alert', (_, excuse) => {
  const team = book({ permissionTimeout: '1d' }, { critic: LAUNCHED });
  team.assign('critic');
  excuse(team);
  team.pass('8h');
  expect(team.chat().join('\n')).not.toMatch(/Reminder|silent|picked up/);
  expect(team.alerts.length).toBeLessThanOrEqual(1);
});

test('held signals are no stall, nor is mail for an agent that waits for an answer', () => {
  const team = book({}, { editor: { budget: 0 } });
  team.agent('editor', { kind: 'mail', agent: 'critic', text: 'Held' });
  team.agent('author', { kind: 'ask', text: 'Which?', choices: [] });
  team.agent('coordinator', { kind: 'mail', agent: 'author', text: 'Hello' });
  team.pass('8h');
  expect(team.causes).toEqual(['question', 'budget']);
});

test('time in which the bot slept is no stall', () => {
  const team = book();
  team.assign('critic');
  team.sleep('8h');
  team.pass('9m');
  expect(team.chat()).toHaveLength(1);
});

test('an outage starts and parks nothing', () => {
  const team = book({}, { critic: LAUNCHED });
  team.observed.outages = [{ cause: 'redis' }];
  team.assign('critic', 'editor');
  team.pass('8h');
  expect([team.turn, team.running, team.causes]).toEqual(['critic 1', [], ['redis']]);
});

test('three failed runs on mail are one alert, and a wake tries again', () => {
  const team = book({}, { critic: LAUNCHED });
  team.reply('critic');
  for (let run = 0; run < 3; run++) {
    team.endRun('critic', { kind: 'failed', reason: 'Crashed' });
    team.pass('1h');
  }
  expect([team.running, team.causes]).toEqual([[], ['failing']]);
  team.owner({ kind: 'wake', agent: 'critic' });
  expect([team.running, team.causes]).toEqual([['critic'], []]);
});

test('a broken record halts the team until it is repaired', () => {
  const team = book();
  team.assign('critic');
  team.send(BOT, { kind: 'set-broken', broken: { kind: 'turn', commit: COMMIT, reason: 'Empty' } });
  expect(team.done('critic')).toMatch(/^The team is halted/);
  team.owner({ kind: 'repair' });
  expect(team.done('critic')).toBeUndefined();
});

test('an idle team has nothing to wake up for', () => {
  const team = book({}, { critic: LAUNCHED });
  expect([team.running, team.alerts, team.wakeInMs]).toEqual([[], [], Number.POSITIVE_INFINITY]);
});

test('waking everyone leaves the alert about an empty seat standing, and the order parked', () => {
  const team = book();
  team.assign('translator', 'editor');
  team.inbox('editor');
  team.pass('19m');
  const [alert] = team.alerts;
  expect(alert).toMatchObject({ cause: 'pick-up', agent: 'translator', hasSeat: false });
  team.owner({ kind: 'wake' });
  expect(team.alerts.map(({ key }) => key)).toEqual([alert.key]);
  expect(team.queue).toEqual(['translator 1 absent']);
});
