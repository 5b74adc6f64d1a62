import {
  addMail,
  type Change,
  checkText,
  close,
  findAgent,
  findOrder,
  interrupt,
  noteOrderTakenBack,
  type Outcome,
  plain,
  senderOf,
  signalTurn,
} from './change.ts';
import { MAX_FAILURES, titleOf } from './limits.ts';
import { markRead } from './mail.ts';
import { OWNER } from './names.ts';
import { clearTrouble, endAbsence, giveUp } from './parking.ts';
import { agentNames, agentOf, leadingLegs, openOrders, orderToJudge, stepsOf } from './queries.ts';
import { addOrder, writeOrders } from './queue.ts';
import { type Refusal, refuse } from './refusal.ts';
import type { ActionOf } from './request.ts';
import { shortId } from './short-id.ts';
import type { Finding, Order, State } from './state.ts';

type HandIn = Omit<ActionOf<'done'>, 'kind'>;

export const FINDINGS_KEPT = 50;
/** The `subject` of a finding that no owner can accept. */
export const CERTAIN_SECRET = 'a secret of the host';
const POINTERS_KEPT = 10;
const LAST_ORDERS_KEPT = 3;

export function findingId({ gate, subject }: Pick<Finding, 'gate' | 'subject'>): string {
  return `${gate}: ${subject}`;
}

/** The running order, if it is the one meant and the sender may end it. */
export function runningOrder(state: State, sender: string, id: number | undefined): Order | Refusal {
  if (state.broken) return refuse({ why: 'broken', reason: state.broken.reason });
  const meant = id === undefined ? state.turn : findOrder(state, id);
  if (meant && 'why' in meant) return meant;
  const isRunning = meant !== null && meant.id === state.turn?.id;
  if (sender === OWNER) return isRunning ? meant : refuse({ why: 'not-running', order: id });
  if (!isRunning || meant.agent !== sender)
    return refuse({ why: 'not-your-turn', agent: sender, turn: plain(state.turn) });
  return meant.awaitsGates ? refuse({ why: 'awaits-gates', order: meant.id }) : meant;
}

function tellWriter(change: Change, order: Order, handIn: HandIn): void {
  const { state } = change;
  const { id, agent, from: to } = order;
  const steps = stepsOf(plain(order)) ?? [];
  const isSentBack = handIn.isRework === true;
  const title = titleOf(handIn.summary);
  const attach = handIn.attach ?? [];
  change.happenings.push({ kind: 'done', order: id, agent, to, title, isSentBack, steps, attach });
  if (to === agent || !agentNames(state).includes(to)) return;
  const work = steps.at(-1)?.to;
  const commit = work ? ` (commit ${shortId(work)})` : '';
  const text = `Order ${id} ${isSentBack ? 'sent its relay back' : 'is done'}${commit}: ${handIn.summary}`;
  addMail(change, { kind: 'done', to, from: agent, order: id, text });
  agentOf(state, to).signals += 1;
}

function passOnResult(state: State, order: Order): void {
  if (!order.relay) return;
  const next = leadingLegs(state).get(order.relay.id);
  if (!next?.relay) return;
  next.relay.earlier = [...order.relay.earlier, order.id].slice(-POINTERS_KEPT);
  next.relay.previous = order.id;
  next.relay.reworksLeft = order.relay.reworksLeft;
}

/** Queues the earlier leg and this one again, ahead of everything else. */
function sendBack(change: Change, order: Order, summary: string, earlierLeg: Order): void {
  const { relay, from, owner } = order;
  if (!relay || !earlierLeg.relay) return;
  const shared = { from, owner: owner && { ...owner } };
  const again = { ...relay, reworksLeft: Math.max(0, relay.reworksLeft - 1), earlier: [] };
  const back = { ...earlierLeg.relay, reworksLeft: again.reworksLeft, earlier: [...relay.earlier, order.id] };
  addOrder(change, { ...shared, agent: order.agent, text: order.text, relay: again }, 'front');
  const redo = addOrder(change, { ...shared, agent: earlierLeg.agent, text: earlierLeg.text, relay: back }, 'front');
  redo.report = `Sent back by ${order.agent} in order ${order.id}: ${summary}`;
}

/** The leg that a rework would repeat, if there is one and its agent is still of the team. */
function legToRedo({ state, earlierLeg }: Change): Order | undefined {
  return earlierLeg && agentNames(state).includes(earlierLeg.agent) ? earlierLeg : undefined;
}

/** The hand-in with its successor's real name, if it can be carried out. */
export function checkHandIn(change: Change, handIn: HandIn): HandIn | Refusal {
  const unfit = checkText(handIn.summary, 'summary') ?? checkText(handIn.result ?? handIn.summary, 'summary');
  if (unfit) return unfit;
  const next = handIn.next === undefined ? undefined : findAgent(change.state, handIn.next);
  return typeof next === 'object' ? next : { ...handIn, next };
}

function finish(change: Change, order: Order, handIn: HandIn): Outcome {
  const { state } = change;
  const { summary, next } = handIn;
  const agent = agentOf(state, order.agent);
  const redo = handIn.isRework ? legToRedo(change) : undefined;
  if (handIn.isRework && !redo) return refuse({ why: 'no-earlier-leg' });

  order.summary = summary;
  order.result = handIn.result;
  delete order.report;
  delete order.kept;
  delete order.keptOn;
  delete agent.failure;
  agent.notesSeen = order.notes && { ...order.notes };
  agent.lastOrders = [...(agent.lastOrders ?? []), order.id].slice(-LAST_ORDERS_KEPT);
  tellWriter(change, order, handIn);
  close(change, redo ? 'sent-back' : 'done', order);
  if (redo) sendBack(change, order, summary, redo);
  else passOnResult(state, order);

  const hasMore = openOrders(state).some(({ from, owner }) => from === OWNER && owner?.id === order.owner?.id);
  if (order.from === OWNER && !hasMore) change.happenings.push({ kind: 'all-done', owner: order.owner?.id });
  if (next === undefined || state.queue.some((queued) => queued.agent === next)) return undefined;
  return writeOrders(change, [{ agent: next, text: summary }], { from: order.agent });
}

export function reopen(change: Change, order: Order, { summary, result, next, isRework }: HandIn, tries: number): void {
  const { state } = change;
  order.failures = (order.failures ?? 0) + tries;
  order.findings = change.findings.slice(0, FINDINGS_KEPT);
  order.handIn = { summary, result, next, isRework };
  delete order.awaitsGates;
  // The bot puts the rest of the record back itself, but settings stay as pushed until someone decides.
  order.tampered = state.proposal ? order.tampered : undefined;
  const refusal = order.findings.find(({ gate }) => gate === 'forge')?.message;
  const title = refusal ?? firstFinding(order);
  change.happenings.push({
    kind: 'reopened',
    order: order.id,
    agent: order.agent,
    title,
    isRefused: refusal ? true : undefined,
  });
  if (order.failures >= MAX_FAILURES) order.trouble = 'gates';
  else signalTurn(change, order);
}

function firstFinding({ findings = [] }: Order): string {
  const [first] = findings;
  return titleOf([first?.path, first?.message].filter(Boolean).join(': ').replaceAll('\n', ' '));
}

function stopOutOfRounds(change: Change, order: Order, { summary, result }: HandIn): void {
  order.handIn = { summary, result };
  delete order.awaitsGates;
  // It can only go on at an owner's word, which is worth one more round.
  if (order.relay) order.relay.reworksLeft = 1;
  giveUp(change, order, `It would be sent back again, but the relay has had all its rounds. ${summary}`);
}

/** What follows from the gates' word on a hand-in. */
function conclude(change: Change, order: Order, handIn: HandIn): Outcome {
  if (change.findings.length > 0) reopen(change, order, handIn, 1);
  else if (handIn.isRework && order.relay?.reworksLeft === 0) stopOutOfRounds(change, order, handIn);
  else return finish(change, order, handIn);
  return undefined;
}

/** A hand-in that has waited. Its successor, or the agent of the leg before, may have left the team since. */
function asItHolds(change: Change, handIn: HandIn): HandIn {
  const next = agentNames(change.state).find((name) => name === handIn.next);
  return { ...plain(handIn), next, isRework: handIn.isRework && legToRedo(change) !== undefined };
}

export function done(change: Change, action: ActionOf<'done'>): Outcome {
  const { state, awaitsGates } = change;
  const sender = senderOf(change);
  const order = runningOrder(state, sender, action.order);
  if ('why' in order) return order;
  const handIn = checkHandIn(change, action);
  if ('why' in handIn) return handIn;
  if (handIn.isRework && !legToRedo(change)) return refuse({ why: 'no-earlier-leg' });
  if (sender === OWNER) interrupt(state, order);
  else markRead(change, sender, action.read ?? []);

  if (!awaitsGates) return conclude(change, order, handIn);
  const { summary, result, next, isRework, attach } = handIn;
  Object.assign(order, { awaitsGates, handIn: { summary, result, next, isRework, attach } });
  order.trouble = order.dispute && 'whose';
  return undefined;
}

export function verdict(change: Change, action: ActionOf<'verdict'>): Outcome {
  const order = orderToJudge(change.state);
  if (order?.id !== action.order || order.awaitsGates !== action.commit || !order.handIn)
    return refuse({ why: 'outdated' });
  return conclude(change, order, asItHolds(change, order.handIn));
}

/** An owner takes work that the gates stopped. */
export function accept(change: Change, action: ActionOf<'accept'>): Outcome {
  const { state } = change;
  const order = findOrder(state, action.order);
  if ('why' in order) return order;
  if (!order.handIn) return refuse({ why: 'outdated' });
  const lasting = change.findings.filter(({ gate }) => gate === 'names' || gate === 'quotes');
  state.acceptedFindings = [...new Set([...state.acceptedFindings, ...lasting.map(findingId)])];
  if (action.notSecret) notSecret(change, { kind: 'not-secret', digests: action.notSecret });
  interrupt(state, order);
  return finish(change, order, asItHolds(change, order.handIn));
}

/** Whether all that stopped this order's work is what may be no secret. */
export function hasOnlyDoubtfulSecrets({ findings = [] }: Order): boolean {
  return findings.length > 0 && findings.every(({ gate, subject }) => gate === 'secrets' && subject !== CERTAIN_SECRET);
}

/** Such work never left its machine. Where that is not the bot's, its agent must hand it in again. */
export function acceptSecrets(change: Change, action: ActionOf<'accept-secrets'>): Outcome {
  const { state } = change;
  const order = findOrder(state, action.order);
  if ('why' in order) return order;
  if (!hasOnlyDoubtfulSecrets(order)) return refuse({ why: 'outdated' });
  state.acceptedFindings = [...new Set([...state.acceptedFindings, ...(order.findings ?? []).map(findingId)])];
  delete order.findings;
  order.report = 'What was taken for a secret is none, an owner says. Hand the same work in again.';
  return retry(change, { kind: 'retry', order: order.id });
}

export function notSecret({ state }: Change, { digests }: ActionOf<'not-secret'>): Outcome {
  state.notSecret = [...new Set([...(state.notSecret ?? []), ...digests])];
  return undefined;
}

export function retry(change: Change, action: ActionOf<'retry'>): Outcome {
  const { state } = change;
  const order = findOrder(state, action.order);
  if ('why' in order) return order;
  clearTrouble(order);
  delete order.awaitsGates;
  delete agentOf(state, order.agent).failure;
  agentOf(state, order.agent).wakes += 1;
  endAbsence(state, order.agent);
  interrupt(state, order);
  if (state.turn?.id === order.id) signalTurn(change, order);
  return undefined;
}

export function undo(change: Change, { order }: ActionOf<'undo'>): Outcome {
  if (order.status === 'open' || order.status === 'reverted') return refuse({ why: 'outdated' });
  change.closed.push({ ...order, status: 'reverted' });
  noteOrderTakenBack(change.state, order);
  change.happenings.push({ kind: 'stopped', order: order.id, agent: order.agent, why: 'reverted' });
  return undefined;
}
