import { createDraft, finishDraft } from 'immer';
import { type Change, findAgent, type Outcome } from './change.ts';
import { entry, grant, wake } from './entry.ts';
import type { Event } from './event.ts';
import { accept, acceptSecrets, done, notSecret, retry, undo, verdict } from './hand-in.ts';
import { ask, askPermission, mail, permit, read, useVerdict } from './mail.ts';
import { bringBackSettled, found, noteSign, park } from './parking.ts';
import { claim, clearStrays, committed, unnamed, whose } from './pushes.ts';
import { agentOf, runnerOf } from './queries.ts';
import { advance, assign, cancel, cancelAll, move, pause, reassign, relay } from './queue.ts';
import { type Refusal, refuse } from './refusal.ts';
import type { Action, ActionOf, Actor, Request } from './request.ts';
import { converse, noteLogin, runEnded, say } from './runs.ts';
import { fire, retime, schedule, unschedule } from './schedules.ts';
import { checkSeat, join, register, replace } from './seats.ts';
import { block, conflict, failGates, overtaken } from './setbacks.ts';
import { liftCap, spent, stopAgent } from './spending.ts';
import type { Order, State } from './state.ts';
import { allowPublic, configure, note, propose, repair, reportStall, reportUndone, setBroken } from './upkeep.ts';

export interface Accepted {
  kind: 'accepted';
  state: State;
  /** Orders that left the state, or closed ones that were amended, as their files must read. */
  closed: Order[];
  events: Event[];
}

type Rule<Kind extends Action['kind']> = [Actor['kind'][], (change: Change, action: ActionOf<Kind>) => Outcome];

const nothing = (): Outcome => undefined;

/** Who may ask for each action, and its rule. */
const RULES: { [Kind in Action['kind']]: Rule<Kind> } = {
  assign: [['owner', 'agent', 'author'], assign],
  relay: [['owner', 'agent'], relay],
  done: [['owner', 'agent', 'author'], done],
  block: [['agent'], block],
  'fail-gates': [['agent'], failGates],
  conflict: [['agent'], conflict],
  overtaken: [['agent'], overtaken],
  mail: [['agent', 'newcomer'], mail],
  ask: [['agent'], ask],
  read: [['agent', 'author'], read],
  join: [['newcomer'], join],

  entry: [['owner'], entry],
  wake: [['owner'], wake],
  grant: [['owner'], grant],
  permit: [['owner', 'bot'], permit],
  pause: [['owner'], pause],
  cancel: [['owner'], cancel],
  'cancel-all': [['owner'], cancelAll],
  stop: [['owner'], stopAgent],
  'lift-cap': [['owner'], liftCap],
  move: [['owner'], move],
  reassign: [['owner'], reassign],
  retry: [['owner'], retry],
  accept: [['owner'], accept],
  'accept-secrets': [['owner'], acceptSecrets],
  'not-secret': [['owner'], notSecret],
  undo: [['owner'], undo],
  whose: [['owner'], whose],
  'clear-strays': [['owner'], clearStrays],
  replace: [['owner'], replace],
  note: [['owner'], note],
  schedule: [['owner'], schedule],
  unschedule: [['owner'], unschedule],
  configure: [['owner', 'bot'], configure],
  repair: [['owner'], repair],
  'allow-public': [['owner'], allowPublic],
  adopt: [['owner'], nothing],

  'run-ended': [['agent', 'author'], runEnded],
  say: [['agent'], say],
  converse: [['agent'], converse],
  'ask-permission': [['agent'], askPermission],
  'use-verdict': [['agent'], useVerdict],

  register: [['bot', 'owner'], register],
  committed: [['author'], committed],
  unnamed: [['bot'], unnamed],
  claim: [['bot'], claim],
  verdict: [['bot'], verdict],
  'report-undone': [['bot'], reportUndone],
  'set-broken': [['bot'], setBroken],
  propose: [['bot'], propose],
  park: [['bot'], park],
  found: [['bot'], found],
  fire: [['bot'], fire],
  retime: [['bot'], retime],
  spent: [['bot'], spent],
  'report-stall': [['bot'], reportStall],
  settle: [['bot'], nothing],
};

const IDS_REMEMBERED = { requests: 50, messages: 200 };
const ID_CHARS = 64;
/** A pushed commit also chooses its own time, which must still be one that a date can hold. */
const END_OF_TIME = Date.UTC(9999, 0);

function applyRule<Kind extends Action['kind']>(change: Change, kind: Kind, action: ActionOf<Kind>): Outcome {
  const [callers, rule]: Rule<Kind> = RULES[kind];
  if (callers.includes(change.by.kind)) return rule(change, action);
  return refuse({ why: 'not-allowed', who: callers.includes('agent') ? 'agents' : 'owners' });
}

function checkAgent(state: State, by: Actor): Outcome {
  if (by.kind !== 'agent' && by.kind !== 'author') return undefined;
  const name = findAgent(state, by.name);
  if (typeof name !== 'string') return name;
  if (name !== by.name) return refuse({ why: 'outdated' });
  return by.kind === 'agent' ? checkSeat(state, by) : undefined;
}

/** Whatever an agent does is a sign, except the end of a run whose seat has since gone elsewhere. */
function noteSignOf({ state, by }: Change, action: Action): void {
  if (by.kind !== 'agent' && by.kind !== 'author') return;
  if (action.kind !== 'run-ended' || runnerOf(agentOf(state, by.name))) noteSign(state, by.name);
  // A conversation is recorded before its model has answered.
  if (by.kind === 'agent' && action.kind !== 'converse') noteLogin(state, agentOf(state, by.name));
}

export function wasHandled({ handled }: State, id: string): boolean {
  return `${handled.requests} ${handled.messages}`.split(' ').includes(id);
}

function remember(state: State, request: Request): Outcome {
  if (request.id === undefined) return undefined;
  const { action } = request;
  // A pushed commit chooses its own id, and must not pass off a list as one.
  const id = request.id.slice(0, ID_CHARS).replaceAll(' ', '_');
  const list = 'source' in action && action.source ? 'messages' : 'requests';
  const ids = state.handled[list].split(' ').filter(Boolean);
  if (ids.includes(id)) return refuse({ why: 'duplicate' });
  state.handled[list] = [...ids, id].slice(-IDS_REMEMBERED[list]).join(' ');
  return undefined;
}

/** The caller must record an accepted decision before it announces or starts anything that follows from it. */
export function decide(before: State, request: Request, at: number): Accepted | Refusal {
  const now = Math.min(at, END_OF_TIME);
  const { by, action, findings = [], awaitsGates, earlierLeg } = request;
  const state = createDraft(before);
  const change: Change = { state, by, now, findings, awaitsGates, earlierLeg, happenings: [], closed: [] };

  const unheard = remember(state, request) ?? checkAgent(before, by);
  if (unheard) return unheard;
  noteSignOf(change, action);
  const refusal = applyRule(change, action.kind, action);
  if (refusal) return refusal;
  bringBackSettled(change);
  advance(change);

  const events = change.happenings.map((happening) => ({ seq: state.next.event++, at: now, ...happening }));
  return { kind: 'accepted', state: finishDraft(state), closed: change.closed, events };
}
