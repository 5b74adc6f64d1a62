import {
  addMail,
  type Change,
  checkText,
  findAgent,
  type Outcome,
  plain,
  senderOf,
  signalMail,
  spend,
} from './change.ts';
import { LIMITS, MAX_FAILURES, titleOf } from './limits.ts';
import { OWNER } from './names.ts';
import { countLapse } from './parking.ts';
import { storedAsAlways, verdictOn } from './permission-scope.ts';
import { agentOf, mailFor, questionsFrom, turnOf } from './queries.ts';
import { refuse } from './refusal.ts';
import type { ActionOf } from './request.ts';
import type { Mail, Order, State } from './state.ts';

const MAX_CHOICES = 8;

/** Only entries take room from an entry, so that agents cannot fill a mailbox against the owners. */
export function checkRoom(state: State, agent: string, kind: 'mail' | 'entry'): Outcome {
  const unread = mailFor(state, agent).filter((other) => kind === 'mail' || other.kind === 'entry');
  if (unread.length < LIMITS.unreadMail) return undefined;
  return refuse({ why: 'over-limit', what: `unread mails for ${agent}`, limit: LIMITS.unreadMail });
}

export function mail(change: Change, action: ActionOf<'mail'>): Outcome {
  const { state, by } = change;
  const to = findAgent(state, action.agent);
  if (typeof to !== 'string') return to;
  const unfit = checkText(action.text, 'mail') ?? checkRoom(state, to, 'mail');
  if (unfit) return unfit;

  // A newcomer has no budget of its own, so it draws on that of the seat it asked for.
  const isNewcomer = by.kind === 'newcomer';
  const from = isNewcomer ? `newcomer ${titleOf(by.who)}` : senderOf(change);
  const isHeld = !spend(state, isNewcomer ? to : from);
  const sent = addMail(change, { kind: 'mail', to, from, text: action.text, isHeld: isHeld || undefined });
  if (!isHeld) signalMail(change, sent);
  return undefined;
}

export function markRead(change: Change, agent: string, ids: number[]): void {
  if (ids.length === 0) return;
  const { state } = change;
  const isRead = ({ id, to }: Mail): boolean => to === agent && ids.includes(id);
  const read = state.mail.filter(isRead);
  if (read.length === 0) return;
  for (const { source } of read) {
    if (source) change.happenings.push({ kind: 'read', agent, source: plain(source) });
  }
  state.mail = state.mail.filter((unread) => !isRead(unread));
}

export function read(change: Change, action: ActionOf<'read'>): Outcome {
  const agent = senderOf(change);
  markRead(change, agent, action.mail);
  const turn = turnOf(change.state, agent);
  if (turn && turn.id === action.order) turn.readRound = turn.round;
  return undefined;
}

function addQuestion(change: Change, question: Pick<Mail, 'kind' | 'text' | 'choices'>): Outcome {
  const { state } = change;
  const from = senderOf(change);
  const unfit = checkText(question.text, 'question');
  if (unfit) return unfit;
  const order = turnOf(state, from)?.id;
  const open = questionsFrom(state, from);
  if (open.some((asked) => asked.text === question.text && asked.order === order)) return undefined;
  if (open.length >= LIMITS.openQuestions) {
    return refuse({ why: 'over-limit', what: 'unanswered questions from one agent', limit: LIMITS.openQuestions });
  }
  addMail(change, { ...question, to: OWNER, from, order });
  change.happenings.push({ kind: 'waiting', agent: from, isOver: false });
  return undefined;
}

export function ask(change: Change, { text, choices }: ActionOf<'ask'>): Outcome {
  if (choices.length > MAX_CHOICES) return refuse({ why: 'over-limit', what: 'choices', limit: MAX_CHOICES });
  const offered = choices.map(titleOf).filter(Boolean);
  return addQuestion(change, { kind: 'question', text, choices: offered.length > 0 ? offered : undefined });
}

export function askPermission(change: Change, { action }: ActionOf<'ask-permission'>): Outcome {
  return addQuestion(change, { kind: 'permission', text: action });
}

export function closeQuestions(change: Change, agent: string, questions: Mail[]): void {
  if (questions.length === 0) return;
  const ids = questions.map(({ id }) => id);
  change.state.mail = change.state.mail.filter(({ id }) => !ids.includes(id));
  change.happenings.push({ kind: 'waiting', agent, isOver: true });
}

/** The order that was parked to wait for the answer to this question. */
export function parkedBy(state: State, question: Mail): Order | undefined {
  return state.queue.find(({ id, parked }) => id === question.order && parked === 'waiting');
}

export function permit(change: Change, { question: id, verdict }: ActionOf<'permit'>): Outcome {
  const question = change.state.mail.find((open) => open.id === id && open.kind === 'permission');
  if (!question) return refuse({ why: 'outdated' });
  if (change.by.kind === 'bot' && verdict !== 'deny') return refuse({ why: 'not-allowed', who: 'owners' });
  const agent = agentOf(change.state, question.from);
  const actions = verdict === 'always' ? storedAsAlways(question.text) : [question.text];
  const given = actions.map((action) => ({ action, verdict }));
  const others = (agent.verdicts ?? []).filter(({ action }) => action !== question.text && !actions.includes(action));
  agent.verdicts = [...others, ...given];
  const isSettled = (open: Mail): boolean =>
    open.id === id || (verdict === 'always' && open.kind === 'permission' && verdictOn(given, open.text) !== undefined);
  closeQuestions(change, agent.name, questionsFrom(change.state, agent.name).filter(isSettled));
  const parked = parkedBy(change.state, question);
  if (parked && change.by.kind === 'bot') {
    countLapse(change, parked, `It asked for permission ${MAX_FAILURES} times, and nobody answered.`);
  }
  return undefined;
}

export function useVerdict(change: Change, { action }: ActionOf<'use-verdict'>): Outcome {
  const agent = agentOf(change.state, senderOf(change));
  agent.verdicts = agent.verdicts?.filter((given) => given.verdict === 'always' || given.action !== action);
  return undefined;
}
