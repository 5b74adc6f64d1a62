import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import { isDraft } from 'immer';
import { expect, test } from 'vitest';
import { type Accepted, decide } from '../../src/rules/decide.ts';
import { agentNames, budgetLeft, missedOrder, openOrders, questionsFrom, runnerOf } from '../../src/rules/queries.ts';
import type { Refusal } from '../../src/rules/refusal.ts';
import type { Request, RunEnding } from '../../src/rules/request.ts';
import type { State } from '../../src/rules/state.ts';
import { agentMove, anyMove, endRun, type Move, play, smallTeam } from './moves.ts';
import { PaperTeam } from './paper-team.ts';

const SEED = 20270104;
const launched = fc.nat(7);
const history = fc.array(anyMove, { maxLength: 60, size: 'max' });

type Invariant = (before: State, request: Request, after: Accepted) => void;

function hasDraft(value: unknown): boolean {
  return isDraft(value) || (typeof value === 'object' && value !== null && Object.values(value).some(hasDraft));
}

const INVARIANTS: Record<string, Invariant> = {
  'there is at most one holder, and only its own leaving frees the turn': (before, _, { state, events, closed }) => {
    const turns = events.flatMap((event) => (event.kind === 'your-turn' ? event.order : []));
    expect(turns.filter((order) => order !== state.turn?.id)).toEqual([]);
    const ids = openOrders(state).map(({ id }) => id);
    expect(new Set(ids).size).toBe(ids.length);
    const id = before.turn?.id;
    if (id === undefined || id === state.turn?.id) return;
    const wasStopped = events.some((event) => event.kind === 'stopped' && event.order === id);
    expect(wasStopped || closed.some((order) => order.id === id)).toBe(true);
  },
  'every order ends exactly once': (before, { action }, { state, closed }) => {
    const written = Array.from({ length: state.next.order - before.next.order }, (_, at) => before.next.order + at);
    // The end of a run only adds its usage to an order that is closed already.
    const ended = action.kind === 'run-ended' ? [] : closed;
    const was = [...openOrders(before).map(({ id }) => id), ...written];
    expect([...openOrders(state), ...ended].map(({ id }) => id).sort()).toEqual(was.sort());
    expect(closed.filter(({ status }) => status === 'open')).toEqual([]);
  },
  'no mail vanishes unread': (before, { by, action }, { state }) => {
    const gone = before.mail.filter(({ id, to }) => to !== 'owner' && !state.mail.some((mail) => mail.id === id));
    const listed = { read: [], ...action, ...(action.kind === 'read' && { read: action.mail }) }.read;
    const isRead = ({ id, to }: State['mail'][number]): boolean =>
      'name' in by && by.name === to && listed.includes(id);
    expect(gone.filter((mail) => !isRead(mail))).toEqual([]);
  },
  'only an owner raises a budget or releases what is held': (before, { by }, { state }) => {
    if (by.kind === 'owner') return;
    expect(agentNames(state).filter((name) => budgetLeft(state, name) > budgetLeft(before, name))).toEqual([]);
    const isHeld = ({ isHeld }: { isHeld?: boolean }): boolean => isHeld === true;
    expect(state.queue.filter(isHeld).length).toBeGreaterThanOrEqual(before.queue.filter(isHeld).length);
  },
  'a replayed request changes nothing': (before, request) => {
    const once = decide(before, { ...request, id: 'again' }, 0);
    if (once.kind === 'refused') return;
    expect(decide(once.state, { ...request, id: 'again' }, 0)).toEqual({ kind: 'refused', why: 'duplicate' });
  },
};

function checkEveryDecision(check: (before: State, request: Request, decision: Accepted | Refusal) => void): void {
  const property = fc.property(launched, history, (bits, moves) => {
    const team = new PaperTeam(smallTeam(bits));
    team.onDecision = check;
    for (const move of moves) play(team, move);
  });
  fc.assert(property, { seed: SEED, numRuns: 100 });
}

test.each(Object.entries(INVARIANTS))('%s', (_, invariant) => {
  checkEveryDecision((before, request, decision) => {
    if (decision.kind === 'accepted') invariant(before, request, decision);
  });
});

test('a decision never throws, never hands out a draft, and a refusal changes nothing', () => {
  checkEveryDecision((before, request, decision) => {
    expect(hasDraft(decision)).toBe(false);
    if (decision.kind === 'accepted') return;
    const copy = structuredClone(before);
    decide(copy, request, 0);
    deepStrictEqual(copy, before);
  });
});

/** An agent makes the same moves whenever it is woken, since that is what keeps a loop going. */
interface Habit {
  moves: Move[];
  ending: 'by itself' | 'after its permissions' | RunEnding;
  /** A conversation elsewhere that looks only once its order has been parked. */
  isLate: boolean;
}

const habit: fc.Arbitrary<Habit> = fc.record({
  moves: fc.array(agentMove, { maxLength: 3 }),
  ending: fc.constantFrom<Habit['ending'][]>(
    'by itself',
    'after its permissions',
    { kind: 'failed', reason: 'Crashed' },
    { kind: 'limited' },
    { kind: 'signed-out', reason: 'Bad key' },
  ),
  isLate: fc.boolean(),
});

const MOST_ROUNDS = 400;
/** A usage limit is tried again for as long as it lasts, at growing intervals. Here it ends. */
const LIMITS_IN_A_ROW = 3;

function comesToRest(team: PaperTeam, habits: Habit[]): boolean {
  const answered = new Map<string, number>();
  const begun = new WeakSet<object>();

  const act = (name: string, { moves, ending, isLate }: Habit): boolean => {
    const agent = team.state.agents.find((one) => one.name === name);
    const run = team.observed.runs.find((one) => one.agent === name);
    if (!agent) return false;
    if (run) {
      if (!begun.has(run)) for (const move of moves) play(team, move, name);
      begun.add(run);
      if (!team.observed.runs.includes(run)) return true;
      const isAsking = questionsFrom(team.state, name).some(({ kind }) => kind === 'permission');
      if (ending === 'after its permissions' && isAsking) return false;
      const isOver = typeof ending === 'string' || (agent.limit?.strikes ?? 0) >= LIMITS_IN_A_ROW;
      endRun(team, name, isOver ? 'by itself' : ending);
      return true;
    }
    const isWoken = isLate ? missedOrder(team.state, name) !== undefined : answered.get(name) !== agent.signals;
    if (runnerOf(agent) || !isWoken) return false;
    answered.set(name, agent.signals);
    if (isLate) team.glance(name);
    else for (const move of moves) play(team, move, name);
    return true;
  };

  for (let round = 0; round < MOST_ROUNDS; round++) {
    const acted = agentNames(team.state).filter((name, at) => habits[at] && act(name, habits[at]));
    if (acted.length > 0) continue;
    if (team.wakeInMs === Number.POSITIVE_INFINITY) return true;
    team.pass(`${Math.ceil(team.wakeInMs)}ms`);
  }
  return false;
}

test('without entries the team comes to rest, however its agents behave', () => {
  const habits = fc.oneof(
    fc.array(habit, { minLength: 3, maxLength: 3 }),
    habit.map((shared) => [shared, shared, shared]),
  );
  const property = fc.property(launched, fc.array(anyMove, { maxLength: 10 }), habits, (bits, moves, theirs) => {
    const team = new PaperTeam(smallTeam(bits));
    team.relay(['critic', 'tłumacz']);
    team.assign('coordinator', 'critic');
    for (const move of moves) play(team, move);
    return comesToRest(team, theirs);
  });
  fc.assert(property, { seed: SEED, numRuns: 500 });
});
