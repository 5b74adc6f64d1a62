import {
  addMail,
  type Change,
  checkText,
  findAgent,
  type Outcome,
  ownerOf,
  plain,
  signalMail,
  signalTurn,
} from './change.ts';
import { titleOf } from './limits.ts';
import { checkRoom, closeQuestions } from './mail.ts';
import { OWNER } from './names.ts';
import { clearTrouble, endAbsence } from './parking.ts';
import {
  agentNames,
  agentOf,
  budgetLeft,
  isVacant,
  openOrders,
  payerOf,
  questionsFrom,
  recipientOf,
  runnerOf,
  turnOf,
} from './queries.ts';
import { refuse } from './refusal.ts';
import type { ActionOf } from './request.ts';
import { retryLogins } from './runs.ts';
import { settingsOf } from './settings.ts';
import { takeUpMail } from './spending.ts';
import type { Mail, Order } from './state.ts';

/** Lets held signals go out, in order and free of charge. */
function release(change: Change, isReleased: (item: Order | Mail) => boolean): void {
  const { state } = change;
  for (const order of state.queue) {
    if (order.isHeld && isReleased(order)) delete order.isHeld;
  }
  for (const mail of state.mail) {
    if (!mail.isHeld || !isReleased(mail)) continue;
    delete mail.isHeld;
    signalMail(change, mail);
  }
}

function refill(change: Change, names: string[]): void {
  const { state } = change;
  for (const name of names) {
    const agent = agentOf(state, name);
    if (budgetLeft(state, name) <= settingsOf(state.settings, name).budget) delete agent.budgetLeft;
    agent.mayGoFirst = true;
  }
  release(change, (item) => names.includes(item.from) || names.includes(recipientOf(item)));
}

/** Whatever had stopped these agents gets another try. */
function startAfresh(change: Change, names: string[]): void {
  const { state } = change;
  for (const name of names) {
    const agent = agentOf(state, name);
    agent.wakes += 1;
    delete agent.failure;
    delete agent.limit;
    takeUpMail(state, agent);
  }
  retryLogins(state);
  endAbsence(state, ...names);
  for (const order of openOrders(state).filter(({ agent }) => names.includes(agent))) {
    delete order.lapses;
    // Whose a commit is can only be said with a button.
    if (!order.trouble || order.trouble === 'whose') continue;
    clearTrouble(order);
    if (state.turn?.id === order.id) signalTurn(change, order);
  }
}

function withQuestions(questions: Mail[], answer: string): string {
  const quoted = questions.map(({ text }) => `You asked:\n${text.replace(/^/gm, '> ')}\n\n`);
  return quoted.join('') + answer;
}

export function entry(change: Change, action: ActionOf<'entry'>): Outcome {
  const { state } = change;
  const to = findAgent(state, action.agent);
  if (typeof to !== 'string') return to;
  const unfit = checkText(action.text, 'mail') ?? checkRoom(state, to, 'entry');
  if (unfit) return unfit;

  const open = questionsFrom(state, to).filter(({ kind }) => kind === 'question');
  const answered = open.filter(({ id }) => action.question === undefined || id === action.question);
  if (action.question !== undefined && answered.length === 0 && !action.source) return refuse({ why: 'outdated' });
  const { source } = action;
  const text = withQuestions(answered, action.text);
  closeQuestions(change, to, answered);
  refill(change, [to]);
  startAfresh(change, [to]);
  const mail = addMail(change, { kind: 'entry', to, from: OWNER, owner: ownerOf(change), source, text });
  change.happenings.push({ kind: 'entry', agent: to, title: titleOf(action.text), source });
  // A message in the channel is its own signal.
  if (source) agentOf(state, to).signals += 1;
  else signalMail(change, { ...mail, text: action.text });
  return undefined;
}

/** Sends again what the agent has still to act on: its order, or else its latest mail. */
function signalAgain(change: Change, agent: string, latest: Mail | undefined): void {
  const turn = turnOf(change.state, agent);
  if (turn) signalTurn(change, turn);
  else if (latest) signalMail(change, latest);
}

export function wake(change: Change, action: ActionOf<'wake'>): Outcome {
  const { state } = change;
  const named = action.agent === undefined ? undefined : findAgent(state, action.agent);
  if (typeof named === 'object') return named;
  const names = named === undefined ? agentNames(state) : [named];
  // Waking everyone cannot fill an empty seat, so the alert about one must stand.
  const present = names.filter((name) => name === named || !isVacant(state, name));
  const before = names.map((name) => ({ ...agentOf(state, name) }));
  const latestMail = new Map(plain(state.mail).map((mail) => [mail.to, mail]));
  refill(change, names);
  startAfresh(change, present);
  for (const agent of before) {
    const wasSignalled = agentOf(state, agent.name).signals > agent.signals;
    // A conversation that is run elsewhere can only be woken by a new signal.
    if (!wasSignalled && !runnerOf(agent)) signalAgain(change, agent.name, latestMail.get(agent.name));
  }
  return undefined;
}

export function grant(change: Change, action: ActionOf<'grant'>): Outcome {
  const name = findAgent(change.state, action.agent);
  if (typeof name !== 'string') return name;
  agentOf(change.state, name).budgetLeft = action.budget;
  if (action.budget > 0) release(change, (item) => payerOf(change.state, item) === name);
  return undefined;
}
