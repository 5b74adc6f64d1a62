import fc from 'fast-check';
import { agentNames, mailFor, openOrders, waitsForOwner } from '../../src/rules/queries.ts';
import { type Action, type Actor, BOT, type RunEnding } from '../../src/rules/request.ts';
import type { Settings } from '../../src/rules/settings.ts';
import { ADA, COMMIT, FINDING, LAUNCHED, type PaperTeam, settingsOf } from './paper-team.ts';

/** A move's numbers are read against the state as it stands, so that most moves are ones that the rules accept. */
export interface Move {
  name: string;
  a: number;
  b: number;
  text: string;
}

type Play = (team: PaperTeam, move: Move, me: string) => unknown;

const NAMES = ['coordinator', 'critic', 'tłumacz'];

function pick<Item>(items: Item[], index: number, fallback: Item): Item {
  return items[index % items.length] ?? fallback;
}

const agent = (index: number): string => pick(NAMES, index, '');
const order = ({ state }: PaperTeam, index: number): number =>
  pick(
    openOrders(state).map(({ id }) => id),
    index,
    1,
  );
const legs = ({ a, b, text }: Move) => [a, b, a + b].map((index) => ({ agent: agent(index), text }));
const author = (name: string): Actor => ({ kind: 'author', name });

/** `launched` has one bit for each agent. */
export function smallTeam(launched: number, names = NAMES): Settings {
  const agents = names.map((name) => [name, (launched >> NAMES.indexOf(name)) & 1 ? LAUNCHED : {}]);
  return settingsOf({ budget: 3, dailyCap: { tokens: 5000 } }, Object.fromEntries(agents));
}

const BY_AGENTS: Record<string, Play> = {
  assign: (team, { b, text }, me) => team.agent(me, { kind: 'assign', agent: agent(b), text }),
  relay: (team, move, me) => team.agent(me, { kind: 'relay', legs: legs(move), rounds: move.b % 3 }),
  mail: (team, { b, text }, me) => team.agent(me, { kind: 'mail', agent: agent(b), text }),
  done: (team, { text }, me) => team.done(me, { summary: text }),
  'done late': (team, { b }, me) => team.done(me, { order: b + 1 }),
  next: (team, { b }, me) => team.done(me, { next: agent(b) }),
  rework: (team, _, me) => team.done(me, { isRework: true }) && team.done(me),
  block: (team, { text }, me) => team.agent(me, { kind: 'block', reason: text, kept: COMMIT }),
  'fail gates': (team, { text }, me) =>
    team.agent(me, { kind: 'fail-gates', order: order(team, 0), summary: text, tries: 0, findings: [FINDING] }),
  ask: (team, { text }, me) => team.agent(me, { kind: 'ask', text, choices: [text] }),
  permission: (team, { b }, me) => team.agent(me, { kind: 'ask-permission', action: `rm ${b}` }),
  inbox: (team, _, me) => team.inbox(me),
  'read all': (team, _, me) => team.agent(me, { kind: 'read', mail: team.state.mail.map(({ id }) => id) }),
  push: (team, _, me) => team.push(me),
  'push TURN': (team, { b }, me) =>
    team.send(author(me), { kind: 'done', summary: 'Pushed', next: agent(b) }, { findings: b % 2 ? [FINDING] : [] }),
  join: (team, { b }, me) =>
    team.send(
      { kind: 'newcomer', who: 'x' },
      { kind: 'join', agent: me, seat: `s${b}`, who: 'x', where: 'y', takeOver: b > 5 },
    ),
  'mail as a newcomer': (team, { text }, me) =>
    team.send({ kind: 'newcomer', who: 'x' }, { kind: 'mail', agent: me, text }),
  'act from a lost seat': (team, _, me) =>
    team.send({ kind: 'agent', name: me, seat: 'old' }, { kind: 'read', mail: [] }),
  'pose as an owner': (team, move, me) => team.agent(me, ownerAction(team, move, move.a + move.b)),
  idle: () => {},
};

function ownerAction(team: PaperTeam, move: Move, index: number): Action {
  const { a, b, text } = move;
  const question = pick(
    mailFor(team.state, 'owner').map(({ id }) => id),
    a,
    1,
  );
  const dueAt = team.now + b * 60_000;
  const actions: Action[] = [
    { kind: 'entry', agent: agent(a), text, source: { platform: 'slack', channel: 'C', id: String(b) } },
    { kind: 'grant', agent: agent(a), budget: b % 6 },
    { kind: 'wake', agent: b % 2 ? agent(a) : undefined },
    { kind: 'entry', agent: agent(a), text, question },
    { kind: 'permit', question, verdict: 'once' },
    { kind: 'pause', isPaused: b % 3 === 0 },
    { kind: 'cancel', order: order(team, a), as: 'skipped', wholeRelay: b % 2 === 0 },
    b > 6 ? { kind: 'cancel-all' } : { kind: 'stop', agent: agent(a) },
    { kind: 'move', order: order(team, a), position: b },
    { kind: 'reassign', order: order(team, a), agent: agent(b) },
    { kind: 'retry', order: order(team, a) },
    { kind: 'accept', order: order(team, a) },
    { kind: 'done', summary: text },
    { kind: 'replace', agent: agent(a), runner: b % 2 ? 'claude' : 'external', seat: `r${b}` },
    {
      kind: 'schedule',
      schedule: { when: { kind: 'once', at: dueAt }, dueAt, timeZone: 'UTC', legs: legs(move), rounds: 1 },
    },
    { kind: 'configure', settings: smallTeam(a, b % 2 ? NAMES : NAMES.filter((name) => name !== agent(b))) },
    { kind: 'note', note: 'fact' },
  ];
  return pick(actions, index, { kind: 'settle' });
}

/** Ends a run as the runners do: one that leaves its order unfinished, with nothing to wait for, has stopped. */
export function endRun(team: PaperTeam, name: string, how: 'by itself' | RunEnding): void {
  const run = team.observed.runs.find((one) => one.agent === name);
  if (!run) return;
  const { turn } = team.state;
  const isUnfinished = turn !== null && turn.id === run.order && !turn.trouble && !waitsForOwner(team.state, turn);
  const byItself: RunEnding = { kind: isUnfinished ? 'stopped' : 'well' };
  const usage = { tokens: 100, dayEndsAt: team.now - (team.now % 86_400_000) + 86_400_000 };
  team.endRun(name, how === 'by itself' ? byItself : how, { usage });
}

const BY_OTHERS: Record<string, Play> = {
  'owner assigns': (team, { a, b, text }) => team.owner({ kind: 'assign', agent: agent(a), text, isFirst: b > 8 }),
  'owner relays': (team, move) => team.owner({ kind: 'relay', legs: legs(move), rounds: 2 }),
  'owner steers': (team, move) => team.send(ADA, ownerAction(team, move, move.a * 12 + move.b)),
  'bot poses as an owner': (team, move) => team.send(BOT, ownerAction(team, move, move.b % 4)),
  'run ends': (team, _, me) => endRun(team, me, 'by itself'),
  'run fails': (team, { b }, me) =>
    endRun(team, me, pick<RunEnding>([{ kind: 'limited' }, { kind: 'signed-out', reason: 'x' }], b, { kind: 'well' })),
  'run crashes': (team, { text }, me) => endRun(team, me, { kind: 'failed', reason: text }),
  'time passes': (team, { b }) => team.pass(`${b * b + 1}m`),
  'the bot sleeps': (team) => team.sleep('9h'),
  'the clock goes back': (team) => {
    team.now -= 3_600_000;
  },
};

function movesOf(names: string[]): fc.Arbitrary<Move> {
  const text = fc.oneof({ weight: 4, arbitrary: fc.constant('Work') }, fc.string({ unit: 'binary', maxLength: 8 }));
  return fc.record({ name: fc.constantFrom(...names), a: fc.nat(11), b: fc.nat(11), text }, { noNullPrototype: true });
}

export const agentMove = movesOf(Object.keys(BY_AGENTS));
export const anyMove = fc.oneof(
  { weight: 3, arbitrary: agentMove },
  { weight: 2, arbitrary: movesOf(Object.keys(BY_OTHERS)) },
  { weight: 1, arbitrary: movesOf(['owner steers']) },
);

/** Without `me`, the holder makes half of the moves. */
export function play(team: PaperTeam, move: Move, me?: string): void {
  const anyone = pick(agentNames(team.state), move.a >> 1, '');
  const mover = me ?? (move.a % 2 === 0 ? team.state.turn?.agent : undefined) ?? anyone;
  (BY_AGENTS[move.name] ?? BY_OTHERS[move.name])?.(team, move, mover);
}
