import { addMail, type Change, checkText, findAgent, type Outcome, ownerOf, signalMail, signalTurn } from './change.ts';
import { titleOf } from './limits.ts';
import { checkRoom, closeQuestions } from './mail.ts';
import { OWNER } from './names.ts';
import { clearTrouble, endAbsence, troubledOrders } from './parking.ts';
import { agentNames, agentOf, budgetLeft, questionsFrom, turnOf } from './queries.ts';
import { refuse } from './refusal.ts';
import type { ActionOf } from './request.ts';
import { settingsOf } from './settings.ts';
import type { Mail } from './state.ts';

function release(change: Change, isReleased: (from: string, to: string) => boolean): void {
  const { state } = change;
  for (const order of state.queue) {
    if (order.isHeld && isReleased(order.from, order.agent)) delete order.isHeld;
  }
  for (const mail of state.mail) {
    if (!mail.isHeld || !isReleased(mail.from, mail.to) || !agentNames(state).includes(mail.to)) continue;
    delete mail.isHeld;
    signalMail(change, mail);
  }
}

/** What every entry does, with or without text. */
function refill(change: Change, name: string): void {
  const { state } = change;
  const agent = agentOf(state, name);
  if (budgetLeft(state, name) <= settingsOf(state.settings, name).budget) delete agent.budgetLeft;
  agent.mayGoFirst = true;
  agent.wakes += 1;
  delete agent.failure;
  delete agent.limit;
  if (state.signedOut.length > 0) state.signedOut = [];
  release(change, (from, to) => from === name || to === name);
  endAbsence(state, name);
  for (const order of troubledOrders(state, name)) {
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
  const unfit = checkText(action.text, 'mail') ?? checkRoom(state, to);
  if (unfit) return unfit;

  const open = questionsFrom(state, to).filter(({ kind }) => kind === 'question');
  const answered = open.filter(({ id }) => action.question === undefined || id === action.question);
  if (action.question !== undefined && answered.length === 0 && !action.source) return refuse({ why: 'outdated' });
  const { source } = action;
  const text = withQuestions(answered, action.text);
  closeQuestions(change, to, answered);
  refill(change, to);
  const mail = addMail(change, { kind: 'entry', to, from: OWNER, owner: ownerOf(change), source, text });
  change.happenings.push({ kind: 'entry', agent: to, title: titleOf(action.text), source });
  // A message in the channel is its own signal.
  if (source) agentOf(state, to).signals += 1;
  else signalMail(change, { ...mail, text: action.text });
  return undefined;
}

export function wake(change: Change, action: ActionOf<'wake'>): Outcome {
  const { state } = change;
  const named = action.agent === undefined ? undefined : findAgent(state, action.agent);
  if (typeof named === 'object') return named;
  for (const name of named === undefined ? agentNames(state) : [named]) {
    const agent = agentOf(state, name);
    const turn = turnOf(state, name);
    const roundBefore = turn?.round;
    refill(change, name);
    // A conversation that is run elsewhere can only be woken by a new signal.
    if (turn && turn.round === roundBefore && agent.seat?.kind !== 'launched') signalTurn(change, turn);
  }
  return undefined;
}

export function grant(change: Change, action: ActionOf<'grant'>): Outcome {
  const name = findAgent(change.state, action.agent);
  if (typeof name !== 'string') return name;
  agentOf(change.state, name).budgetLeft = action.budget;
  if (action.budget > 0) release(change, (from) => from === name);
  return undefined;
}
