import { describe, expect, test } from 'vitest';
import { LIMITS } from '../../src/rules/limits.ts';
import { BOT } from '../../src/rules/request.ts';
import { book, bookSettings, EVENING, FINDING, LAUNCHED, type PaperTeam } from './paper-team.ts';

const HOUR_MS = 3_600_000;
const PARKED = expect.stringMatching(/^#critic Order 1 is parked with its work/);

describe('relays', () => {
  test("S8: an owner's 200 legs run with no entry, no budget and one notification", () => {
    const team = book();
    const legs = Array.from({ length: 200 }, (_, leg) => (leg % 2 === 0 ? 'author' : 'critic'));
    team.relay(legs);
    for (const agent of legs) expect(team.done(agent)).toBeUndefined();
    expect(team.chat().filter((line) => line.includes('@owners'))).toEqual([
      '#book @owners Everything you ordered is finished.',
    ]);
    expect([team.budget('author'), team.budget('critic'), team.turn]).toEqual([10, 10, 'none']);
  });

  test('the notification can be turned off', () => {
    const team = book({ notifyWhenDone: false });
    team.assign('critic');
    team.done('critic');
    expect(team.chat().join()).not.toContain('@owners');
  });

  test('each leg has the full scope and points to the earlier results, also past a skipped leg', () => {
    const team = book();
    team.relay(['author', 'editor', 'critic', 'translator']);
    team.done('author');
    team.owner({ kind: 'cancel', order: 2, as: 'skipped' });
    expect(team.state.turn).toMatchObject({ text: 'Chapter 3', relay: { earlier: [1], previous: 1 } });
    team.done('critic');
    expect(team.state.turn?.relay?.earlier).toEqual([1, 3]);
  });

  test("the coordinator's relay costs one for each leg", () => {
    const team = book({ budget: 2 });
    const legs = ['author', 'critic', 'editor'].map((agent) => ({ agent, text: 'Work' }));
    team.agent('coordinator', { kind: 'relay', legs, rounds: 2 });
    expect([team.turn, ...team.queue]).toEqual(['author 1', 'critic 2', 'editor 3 held']);
  });

  test('a rework goes back one leg, at most --rounds times, and the translator never gets what was rejected', () => {
    const team = book();
    team.relay(['author', 'critic', 'translator']);
    expect(team.done('author', { isRework: true })).toMatch(/no earlier leg/);
    const round = (): void => {
      team.done('author');
      team.done('critic', { summary: 'Weak opening', isRework: true });
    };
    round();
    expect(team.state.turn).toMatchObject({ agent: 'author', report: 'Sent back by critic in order 2: Weak opening' });
    round();
    round();
    expect([team.turn, ...team.queue]).toEqual(['none', 'critic 6 trouble', 'translator 3']);
    expect(team.chat().at(-1)).toMatch(/@owners .* the relay has had all its rounds/);
    team.owner({ kind: 'accept', order: 6 });
    expect(team.turn).toBe('translator 3');
  });

  test('a rework that failed the gates still goes back when an owner accepts it', () => {
    const team = book();
    team.relay(['author', 'critic', 'translator']);
    team.done('author');
    team.agent('critic', { kind: 'done', summary: 'Weak', isRework: true }, { findings: [FINDING] });
    team.owner({ kind: 'accept', order: 2 });
    expect(team.turn).toBe('author 5');
  });

  test('a whole relay can be cancelled', () => {
    const team = book();
    team.relay(['author', 'critic']);
    team.assign('editor');
    team.owner({ kind: 'cancel', as: 'cancelled', wholeRelay: true });
    expect([team.turn, ...team.queue]).toEqual(['editor 3']);
  });
});

describe('parking', () => {
  type Step = (team: PaperTeam) => unknown;
  const causes: Record<string, { parked: string; isLaunched?: boolean; begin: Step; end: Step }> = {
    'a question': {
      parked: 'waiting',
      begin: (team) => team.agent('critic', { kind: 'ask', text: 'Which draft?', choices: [] }),
      end: (team) => team.reply('critic'),
    },
    'a permission': {
      parked: 'waiting',
      isLaunched: true,
      begin: (team) => team.agent('critic', { kind: 'ask-permission', action: 'curl example.com' }),
      end: (team) => team.owner({ kind: 'permit', question: 1, verdict: 'once' }),
    },
    'a failed login': {
      parked: 'waiting',
      isLaunched: true,
      begin: (team) => team.endRun('critic', { kind: 'signed-out', reason: 'Bad key' }),
      end: (team) => team.send(BOT, { kind: 'register', channels: [], launch: [], isStart: true }),
    },
    'a usage limit': {
      parked: 'limited',
      isLaunched: true,
      begin: (team) => team.endRun('critic', { kind: 'limited', resetsAt: EVENING + HOUR_MS }),
      end: (team) => team.pass('1h'),
    },
    'being blocked': {
      parked: 'trouble',
      begin: (team) => team.agent('critic', { kind: 'block', reason: 'No source' }),
      end: (team) => team.reply('critic'),
    },
    'three failures': {
      parked: 'trouble',
      isLaunched: true,
      begin(team) {
        for (let run = 0; run < 3; run++) {
          team.endRun('critic', { kind: 'failed', reason: 'Crashed' });
          team.pass('2s');
        }
      },
      end: (team) => team.owner({ kind: 'retry', order: 1 }),
    },
    'absence, until a commit': { parked: 'absent', begin: () => {}, end: (team) => team.push('critic') },
    'absence, until a command that only reads': {
      parked: 'absent',
      begin: () => {},
      end: (team) => team.glance('critic'),
    },
    'absence, until Retry': {
      parked: 'absent',
      begin: () => {},
      end: (team) => team.owner({ kind: 'retry', order: 1 }),
    },
    'a missing runner': {
      parked: 'absent',
      isLaunched: true,
      begin(team) {
        team.observed.runners = [];
        team.endRun('critic', { kind: 'interrupted' });
      },
      end(team) {
        team.observed.runners = ['claude'];
        team.reconcile();
      },
    },
  };

  test.each(Object.entries(causes))(
    '%s parks an order and its later legs, and they return to the front',
    (_, cause) => {
      const team = book({}, { critic: cause.isLaunched ? LAUNCHED : {}, editor: { stall: 'off' } });
      team.relay(['critic', 'translator']);
      team.assign('editor', 'author');
      cause.begin(team);
      team.pass('20m');
      expect([team.turn, ...team.queue]).toEqual(['editor 3', `critic 1 ${cause.parked}`, 'translator 2', 'author 4']);
      expect(team.chat()).toContainEqual(PARKED);
      team.owner({ kind: 'move', order: 4, position: 1 });
      cause.end(team);
      expect([team.turn, ...team.queue]).toEqual(['editor 3', 'critic 1', 'translator 2', 'author 4']);
    },
  );

  test('a wait lasts parkAfter, and an order is parked only when another could run', () => {
    const team = book({ parkAfter: '5m' });
    team.assign('critic', 'editor');
    team.agent('critic', { kind: 'ask', text: 'Which draft?', choices: [] });
    team.pass('299s');
    expect(team.turn).toBe('critic 1');
    team.owner({ kind: 'cancel', order: 2, as: 'cancelled' });
    team.pass('8h');
    expect(team.turn).toBe('critic 1');
    team.assign('editor');
    expect(team.turn).toBe('editor 3');
  });

  test('orders behind that have the same obstacle are no reason to park', () => {
    const team = book({}, { critic: LAUNCHED });
    team.assign('critic', 'critic', 'critic');
    team.endRun('critic', { kind: 'limited', resetsAt: EVENING + 5 * HOUR_MS });
    team.pass('1h');
    expect([team.turn, ...team.queue]).toEqual(['critic 1', 'critic 2', 'critic 3']);
  });

  test('a holder at work that has only missed some mail keeps the turn', () => {
    const team = book();
    team.assign('critic', 'editor');
    team.inbox('critic');
    team.reply('critic');
    team.pass('19m');
    expect(team.turn).toBe('critic 1');
    expect(team.chat().at(-1)).toMatch(/its mail has not been picked up/);
  });

  test('an agent that turns up just before the parking is recorded keeps the turn', () => {
    const team = book();
    team.assign('critic', 'editor');
    team.inbox('critic');
    expect(team.send(BOT, { kind: 'park', order: 1, cause: 'absent' })).toMatch(/settled in the meantime/);
  });

  test('two agents that only ever turn up too late do not swap the turn for ever', () => {
    const team = book();
    team.assign('critic', 'editor');
    for (let late = 0; late < 10; late++) {
      team.pass('19m');
      for (const { agent } of team.state.queue) team.glance(agent);
    }
    expect(team.queue).toEqual(['critic 1 trouble']);
    expect(team.chat().filter((line) => line.includes('Your turn'))).toHaveLength(6);
  });
});

describe('questions and permissions', () => {
  test('an agent that asked is not run again until the answer, which is recorded with its question', () => {
    const team = book({}, { critic: LAUNCHED });
    team.assign('critic');
    team.agent('critic', { kind: 'ask', text: 'Which draft?', choices: ['First', 'Second'] });
    team.endRun('critic', { kind: 'well' });
    team.pass('8h');
    expect([team.running, team.causes]).toEqual([[], ['question']]);
    team.owner({ kind: 'entry', agent: 'critic', text: 'Second', question: 1 });
    expect([team.running, team.unread('critic')]).toEqual([['critic'], ['You asked:\n> Which draft?\n\nSecond']]);
    expect(team.owner({ kind: 'entry', agent: 'critic', text: 'First', question: 1 })).toMatch(/settled/);
  });

  test('a permission is denied on time-out, never allowed by the bot, and Once is used once', () => {
    const team = book({}, { critic: LAUNCHED });
    const verdicts = (): unknown => team.state.agents.find(({ name }) => name === 'critic')?.verdicts;
    team.assign('critic');
    team.agent('critic', { kind: 'ask-permission', action: 'rm' });
    expect(team.send(BOT, { kind: 'permit', question: 1, verdict: 'once' })).toBe('Only an owner can do that.');
    team.pass('30m');
    expect(verdicts()).toEqual([{ action: 'rm', verdict: 'deny' }]);
    for (const [question, action, verdict] of [
      [2, 'rm', 'once'],
      [3, 'ls', 'always'],
    ] as const) {
      team.agent('critic', { kind: 'ask-permission', action });
      team.owner({ kind: 'permit', question, verdict });
      team.agent('critic', { kind: 'use-verdict', action });
    }
    expect(verdicts()).toEqual([{ action: 'ls', verdict: 'always' }]);
  });

  test('a run that asks for permission and walks off is not started again and again', () => {
    const team = book({}, { critic: LAUNCHED });
    team.assign('critic');
    team.agent('critic', { kind: 'ask-permission', action: 'rm' });
    team.endRun('critic', { kind: 'well' });
    expect([team.running, team.causes]).toEqual([[], ['trouble']]);
  });
});

describe('usage', () => {
  test('a usage limit is one notice, keeps the order, and resumes at the reset', () => {
    const team = book({}, { critic: LAUNCHED });
    team.assign('critic');
    team.endRun('critic', { kind: 'limited', resetsAt: EVENING + HOUR_MS });
    team.pass('59m');
    expect(team.running).toEqual([]);
    team.pass('1m');
    expect([team.running, team.turn]).toEqual([['critic'], 'critic 1']);
    team.endRun('critic', { kind: 'limited' });
    expect(team.chat().slice(1)).toEqual([expect.stringMatching(/usage limit.*21:00/)]);
  });

  test.each([
    ['unknown', undefined, [300, 600, 1200, 2400, 3600, 3600]],
    ['always a second away', 1000, [1, 1, 3, 7, 15, 31]],
  ])('tries back off when the reset is %s', (_, inMs, seconds) => {
    const team = book({}, { critic: LAUNCHED });
    team.assign('critic');
    for (const wait of seconds) {
      team.endRun('critic', { kind: 'limited', resetsAt: inMs && team.now + inMs });
      expect(team.wakeInMs <= wait * 1000 && team.running.length === 0).toBe(true);
      team.pass(`${wait * 1000 - 1}ms`);
      expect(team.running).toEqual([]);
      team.pass('1ms');
    }
  });

  test('a reset that has only just passed is no reason to wait', () => {
    const team = book({}, { critic: LAUNCHED });
    team.assign('critic');
    team.endRun('critic', { kind: 'limited', resetsAt: team.now - 5000 });
    team.pass('1ms');
    expect(team.running).toEqual(['critic']);
  });

  test('with resumption off, an alert stands until an owner wakes the agent', () => {
    const team = book({ resumeAfterLimit: false }, { critic: LAUNCHED });
    team.assign('critic');
    team.endRun('critic', { kind: 'limited' });
    team.pass('8h');
    expect([team.running, team.causes]).toEqual([[], ['usage-limit']]);
    team.owner({ kind: 'wake', agent: 'critic' });
    expect([team.running, team.causes]).toEqual([['critic'], []]);
  });

  test('a failed login is one alert for the whole team', () => {
    const team = book({}, { critic: LAUNCHED, editor: LAUNCHED });
    team.assign('critic');
    team.agent('author', { kind: 'mail', agent: 'editor', text: 'Hello' });
    for (const agent of team.running) team.endRun(agent, { kind: 'signed-out', reason: 'Bad key' });
    team.pass('8h');
    expect([team.running, team.causes, team.turn]).toEqual([[], ['signed-out'], 'critic 1']);
  });

  test.each([
    ["the team's", { dailyCap: { usd: 5 } }, LAUNCHED],
    ["an agent's", {}, { ...LAUNCHED, dailyCap: { tokens: 1000 } }],
  ])('%s daily cap pauses work until midnight, and usage is recorded with its order', (_, settings, critic) => {
    const team = book(settings, { critic });
    team.assign('critic', 'critic');
    team.done('critic');
    team.endRun('critic', { kind: 'well' }, { usage: { tokens: 1000, costUsd: 5, dayEndsAt: EVENING + 4 * HOUR_MS } });
    team.pass('239m');
    expect([team.running, team.causes, team.closed.get(1)?.usage]).toEqual([[], ['cap'], { tokens: 1000, costUsd: 5 }]);
    team.pass('1m');
    expect([team.running, team.causes]).toEqual([['critic'], []]);
  });
});

describe('daily caps', () => {
  const dayEndsAt = EVENING + 4 * HOUR_MS;

  test('an order that was stopped at the cap goes on first at midnight, and nothing takes the turn meanwhile', () => {
    const team = book({ dailyCap: { usd: 5 } }, { critic: LAUNCHED, editor: LAUNCHED });
    team.assign('critic', 'editor');
    team.endRun('critic', { kind: 'capped' }, { usage: { tokens: 10, costUsd: 5, dayEndsAt } });
    team.owner({ kind: 'entry', agent: 'critic', text: 'Go on' });
    team.pass('239m');
    expect([team.state.turn, team.running, team.causes]).toEqual([null, [], ['cap']]);
    team.pass('1m');
    expect([team.turn, team.running, team.causes]).toEqual(['critic 1', ['critic'], []]);
  });

  test.each([
    [{ usd: 5 }, ['cap']],
    [{ usd: 5, tokens: 6_000_000 }, []],
  ])('under a cap of %j, five million tokens with no cost raise %j', (dailyCap, causes) => {
    const team = book({ dailyCap }, { critic: LAUNCHED });
    team.assign('critic');
    team.done('critic');
    team.endRun('critic', { kind: 'well' }, { usage: { tokens: 5_000_000, dayEndsAt } });
    expect(team.causes).toEqual(causes);
  });

  test("a stopped agent rests through other agents' mail and through midnight, until an owner lets it go on", () => {
    const team = book({ dailyCap: { usd: 5 }, stall: 'off' }, { critic: LAUNCHED });
    team.assign('critic');
    team.endRun('critic', { kind: 'capped' }, { usage: { tokens: 10, costUsd: 5, dayEndsAt } });
    team.owner({ kind: 'stop', agent: 'critic' });
    team.agent('author', { kind: 'mail', agent: 'critic', text: 'Look' });
    team.pass('8h');
    expect([team.running, team.causes]).toEqual([[], ['trouble']]);
    team.owner({ kind: 'retry', order: 1 });
    expect([team.turn, team.running]).toEqual(['critic 1', ['critic']]);
  });

  test('usage that the bot reported for a run which it took for dead is not counted again when that run ends', () => {
    const team = book({}, { critic: LAUNCHED });
    team.assign('critic');
    const spent = (tokens: number) => [{ tokens, order: 1, dayEndsAt }];
    team.send(BOT, { kind: 'spent', agent: 'critic', run: 'a', spent: spent(300) });
    const usage = { run: 'a', spent: spent(500) };
    team.send(
      { kind: 'author', name: 'critic' },
      { kind: 'run-ended', ending: { kind: 'interrupted' }, read: [], usage },
    );
    team.send(BOT, { kind: 'spent', agent: 'critic', run: 'a', spent: spent(400) });
    expect([team.state.turn?.usage, team.state.agents.find(({ usage }) => usage)?.usage?.tokens]).toEqual([
      { tokens: 500 },
      500,
    ]);
  });
});

describe('schedules', () => {
  const nightly = (team: PaperTeam): void => {
    const legs = [{ agent: 'Critic', text: 'Read' }];
    const when = { kind: 'repeat', cron: '0 23 * * *' } as const;
    team.owner({
      kind: 'schedule',
      schedule: { when, dueAt: EVENING + 3 * HOUR_MS, timeZone: 'UTC', legs, rounds: 2 },
    });
  };

  test("a schedule writes an owner's order on time, and runs missed in downtime happen once", () => {
    const team = book({ stall: 'off' });
    nightly(team);
    team.pass('3h');
    expect(team.state.turn).toMatchObject({ agent: 'critic', from: 'owner', owner: { name: 'Ada' } });
    team.sleep('5d');
    expect(team.queue).toEqual(['critic 2']);
    expect(team.send(BOT, { kind: 'fire', schedule: 1, dueAt: EVENING + 3 * HOUR_MS })).toMatch(/settled/);
    team.owner({ kind: 'unschedule', schedule: 1 });
    team.pass('2d');
    expect(team.queue).toEqual(['critic 2']);
  });

  test('a clock that was a year ahead delays no schedule, cap or limit, and one set back a little repeats no run', () => {
    const team = book({ stall: 'off', dailyCap: { tokens: 10 } }, { editor: LAUNCHED });
    nightly(team);
    team.agent('author', { kind: 'mail', agent: 'editor', text: 'Look' });
    team.sleep('365d');
    team.endRun('editor', { kind: 'limited' }, { usage: { tokens: 50, dayEndsAt: team.now + HOUR_MS } });
    team.now = EVENING;
    team.reconcile();
    expect([team.state.schedules[0]?.dueAt, team.running, team.causes]).toEqual([
      EVENING + 3 * HOUR_MS,
      ['editor'],
      [],
    ]);

    team.pass('3h');
    team.now -= HOUR_MS;
    team.pass('2h');
    expect([team.turn, team.queue]).toEqual(['critic 1', ['critic 2']]);
  });

  test("a repeating schedule follows the team's new time zone", () => {
    const team = book({ stall: 'off' });
    nightly(team);
    team.owner({ kind: 'configure', settings: bookSettings({ stall: 'off', timeZone: 'Europe/Warsaw' }) });
    team.pass('1h 59m');
    expect(team.turn).toBe('none');
    team.pass('1m');
    expect(team.turn).toBe('critic 1');
    team.pass('23h');
    expect(team.queue).toEqual([]);
  });

  test('a schedule for one time is gone afterwards', () => {
    const team = book();
    const at = EVENING + HOUR_MS;
    team.owner({
      kind: 'schedule',
      schedule: { when: { kind: 'once', at }, dueAt: at, timeZone: 'UTC', legs: [], rounds: 0 },
    });
    expect(team.state.schedules).toHaveLength(1);
    team.pass('1h');
    expect(team.state.schedules).toEqual([]);
  });

  test('a run that finds the queue full waits for room', () => {
    const team = book({ stall: 'off' });
    team.relay(Array(LIMITS.queuedOrders).fill('author'));
    team.assign('author');
    nightly(team);
    team.pass('4h');
    expect(team.queue).not.toContain('critic 1002');
    team.done('author');
    expect(team.queue.at(-1)).toBe('critic 1002');
  });
});
