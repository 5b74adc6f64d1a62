import { nearestName } from '../rules/names.ts';
import type { Refusal } from '../rules/refusal.ts';
import type { Order, Seat } from '../rules/state.ts';
import { BOTH_VERSIONS, findingLines } from './findings.ts';
import { grouped } from './numbers.ts';
import { span } from './time.ts';

/** Puts the caller's own prefix before a command. */
type Typing = (command: string) => string;

function seatText(seat: Seat, now: number): string {
  const holder = seat.kind === 'joined' ? `${seat.who} on ${seat.where}` : `the bot, which runs it with ${seat.runner}`;
  const since = new Date(seat.since).toISOString().slice(0, 16).replace('T', ' ');
  return `${holder} (since ${since} UTC, ${span(now - seat.since)} ago)`;
}

function outOfTurnText(agent: string, turn: Order | null, type: Typing, now: number): string {
  const advice = `To queue up: ${type(`assign ${agent} "<what for>"`)}`;
  if (!turn) return `Not your turn: nobody has it. ${advice}`;
  if (turn.agent === agent) {
    return `That is not the order you hold: you have order ${turn.id}. Read it with: ${type('inbox')}`;
  }
  const soFar = span(now - (turn.startedAt ?? now));
  return `Not your turn: the ${turn.agent} has had order ${turn.id} for ${soFar}. ${advice}`;
}

const EMPTY_HINTS = {
  order: 'assign <agent> <what to do>',
  mail: 'mail <agent> <text>',
  summary: 'done "<one sentence on what you did>"',
  question: 'ask "<question>"',
};

function conflictText(
  { findings, kept, isParked, isInView }: Extract<Refusal, { why: 'conflict' }>,
  type: Typing,
): string {
  const lines = ['Nothing has landed, because someone else has changed the same files:', ...findingLines(findings, 30)];
  if (kept) lines.push(`Your version is kept. To read it: git show ${kept}:<path>`);
  if (isParked)
    lines.push('This has happened too often, so the order is parked and the owners are asked to decide. Stop here.');
  else if (isInView) lines.push(`${BOTH_VERSIONS} Then call again: ${type('done')}`);
  return lines.join('\n');
}

function cannotAcceptText({ order, path, cause }: Extract<Refusal, { why: 'cannot-accept' }>, type: Typing): string {
  switch (cause) {
    case 'conflict':
      return `Later work changed the same lines of ${path}.`;
    case 'file':
      return `${path} cannot be stored as it is: it would break the repository, or skip a filter that protects it.`;
    case 'markers':
      return `${path} holds an unsettled clash of two versions. If that is meant: ${type(`order accept ${order} --markers`)}.`;
    case 'secret':
      return `${path} holds a secret of the bot's own machine, which must never be pushed.`;
    case 'elsewhere':
      return `The work on order ${order} is only on the machine where it was made, so I cannot reach it.`;
  }
}

/** The cause, then what to do. */
export function refusalText(refusal: Refusal, type: Typing, now: number): string {
  switch (refusal.why) {
    case 'other':
      return refusal.message;
    case 'duplicate':
      return 'That is already recorded.';
    case 'outdated':
      return 'That has been settled in the meantime. Nothing was changed.';
    case 'unknown-agent': {
      const near = nearestName(refusal.agents, refusal.typed);
      const hint = near ? `Did you mean ${near}?` : `The agents are ${refusal.agents.join(', ')}.`;
      return `There is no agent "${refusal.typed.slice(0, 60)}". ${hint}`;
    }
    case 'not-allowed':
      return refusal.who === 'owners'
        ? 'Only an owner can do that.'
        : 'Only an agent can do that. To act as one, run in its clone: turnbot join <agent>';
    case 'not-coordinator': {
      const ask = refusal.coordinator ? `, or ask: ${type(`mail ${refusal.coordinator} "<request>"`)}` : '.';
      return `Only owners and the coordinator assign to others. Pass the turn on with ${type('done --next <agent>')}${ask}`;
    }
    case 'empty':
      return `The ${refusal.what} is empty. Type: ${type(EMPTY_HINTS[refusal.what])}`;
    case 'over-limit':
      return `That is over the limit of ${grouped(refusal.limit)} ${refusal.what}. Nothing was recorded.`;
    case 'not-your-turn':
      return outOfTurnText(refusal.agent, refusal.turn, type, now);
    case 'not-open':
      if (refusal.exists) return `Order ${refusal.order} is already closed. See what is open with: ${type('status')}`;
      return `There is no order ${refusal.order}. See the latest with: ${type('log')}`;
    case 'not-running': {
      const cause = refusal.order ? `Order ${refusal.order} is not running` : 'No order is running';
      return `${cause}. See the queue with: ${type('queue')}`;
    }
    case 'gates':
      return [
        'The work did not pass the gates, so this hand-in has landed nothing:',
        ...findingLines(refusal.findings, 30),
        `Fix this, then try again: ${type('done')}`,
      ].join('\n');
    case 'conflict':
      return conflictText(refusal, type);
    case 'overtaken':
      return 'Nothing has landed: the branch changed each time that the gates had judged your work. The order is parked with its work, and the owners are asked to decide. Stop here.';
    case 'awaits-gates':
      return `Order ${refusal.order} is handed in already, and waits for the gates. If it fails them, you get it again.`;
    case 'forge':
      return `The repository refused that, so it was not recorded. Its reason: ${refusal.reason}`;
    case 'cannot-accept':
      return `${cannotAcceptText(refusal, type)} To have it redone: ${type(`order retry ${refusal.order}`)}`;
    case 'secret': {
      const cause = `That holds what looks like ${refusal.what}, so I did not record it.`;
      return `${cause} Delete the message, replace that secret, and write again without it.`;
    }
    case 'public':
      return refusal.isSure
        ? `Anyone can read this team's repository, so I did not record that. If your words may be public: ${type('team allow-public')}`
        : `I cannot tell who can read this team's repository, so I did not record that. If strangers cannot: ${type('config private true')}`;
    case 'no-earlier-leg':
      return `This order has no earlier leg to send back to. If the work cannot be done: ${type('done --blocked "<why>"')}`;
    case 'seat-taken':
      return [
        `The ${refusal.agent}'s seat is held by ${seatText(refusal.seat, now)}.`,
        `To write to that conversation: turnbot mail ${refusal.agent} "<text>"`,
        `To replace it: turnbot join ${refusal.agent} --take-over`,
      ].join('\n');
    case 'seat-lost': {
      const fate = refusal.seat ? `is now held by ${seatText(refusal.seat, now)}` : 'was cleared by an owner';
      const cause = `This conversation has been replaced: the ${refusal.agent}'s seat ${fate}.`;
      return `${cause} Its order and mail go to the new one. Stop working.`;
    }
    case 'has-orders':
      return `The ${refusal.agent} still has order ${refusal.orders.join(', ')}. First: ${type(`cancel ${refusal.orders[0]}`)}`;
    case 'broken':
      return `The team is halted: ${refusal.reason}. An owner can mend it with: ${type('team repair')}`;
  }
}
