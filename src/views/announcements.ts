import type { Event } from '../rules/event.ts';
import { CONFLICTS } from '../rules/limits.ts';
import { OWNER } from '../rules/names.ts';
import { agentNames, openOrder } from '../rules/queries.ts';
import type { State } from '../rules/state.ts';
import { type Card, code, type Line, note, strong } from './card.ts';
import { commitSpan } from './links.ts';
import { moment, zoneOf } from './time.ts';

export interface Announcement {
  /** The agent in whose channel it goes. Absent for the team's channel. */
  to?: string;
  /** The agent under whose name it appears. */
  from?: string;
  card: Card;
  /** An owner's id, or all of them. */
  notify?: { owner?: string };
}

const STOPPED = {
  cancelled: 'was cancelled.',
  skipped: 'was skipped.',
  reverted: 'was undone.',
  reassigned: 'went to another agent.',
  parked: 'is parked with its work, so that the others can go on.',
};

const RETURNS = {
  trouble: 'It waits for you: reply here, or use a button on the alert.',
  waiting: 'It goes on when you have answered.',
  limited: 'It goes on when the limit is over.',
  absent: 'It goes on when its agent turns up.',
};

const KEPT_ON = {
  branch: ['on the branch ', '.'],
  host: [
    'in ',
    ", on the machine that ran it. It holds a secret, or something else that cannot go into the team's repository.",
  ],
  clone: ['as ', " in its own clone only. It could not go into the team's repository."],
} as const;

function stoppedCard({ order, why, hasPushed }: Extract<Event, { kind: 'stopped' }>, state: State): Card {
  const cause = why === 'parked' ? openOrder(state, order)?.parked : undefined;
  const said = `Order ${order} ${STOPPED[why]}`;
  if (cause === 'limited') return note(`Order ${order} is parked with its work. ${RETURNS.limited}`);
  if (cause) return note(`${said} ${RETURNS[cause]}`);
  if (!hasPushed) return note(said);
  if (why === 'reassigned')
    return note(`${said} What was pushed for it stays, and is checked with the rest of its work.`);
  return {
    ...note(`${said} What was pushed for it stays, unchecked.`),
    buttons: [{ label: 'Undo', action: `undo ${order}` }],
  };
}

function keptCard({ agent, order, ref, on, isAside }: Extract<Event, { kind: 'kept' }>): Card {
  const [before, after] = on ? KEPT_ON[on] : ['as ', ''];
  const kept = (what: string): Card => signal(`${what} is kept ${before}`, code(ref), after);
  if (isAside) return kept(`The ${agent} left more in its clone, which did not land. It`);
  if (!order) return kept(`What the ${agent} changed without the turn did not land. It`);
  const buttons = on === 'clone' ? undefined : [{ label: 'Show it', action: `show ${order}` }];
  return { ...kept(`The unfinished work on order ${order}`), buttons };
}

function signal(...line: Line): Card {
  return { lines: [line] };
}

function wording(event: Event, state: State, webPage: string | undefined): Announcement | undefined {
  const commit = commitSpan(event.commit ?? '', webPage);
  switch (event.kind) {
    case 'your-turn':
      return {
        to: event.agent,
        from: event.from,
        card: signal(strong('Your turn'), ` · order ${event.order} · ${event.title}`),
      };
    case 'mail':
      return {
        to: event.to,
        from: event.from,
        card: signal(strong(event.from === OWNER ? 'Mail from an owner' : 'Mail'), ' · ', commit, ` · ${event.title}`),
      };
    case 'done': {
      const verdict = event.isSentBack ? 'Sent back' : 'Done';
      const label = strong(event.to === event.agent ? 'Finished' : verdict);
      const work = commitSpan(event.steps.at(-1)?.to ?? event.commit ?? '', webPage);
      return {
        to: event.to,
        from: event.agent,
        card: signal(label, ` · order ${event.order} · `, work, ` · ${event.title}`),
      };
    }
    case 'said':
      return { to: event.agent, from: event.agent, card: { lines: [], body: event.text } };
    case 'reopened': {
      const cause = event.isRefused ? 'has not landed.' : 'did not pass the gates:';
      return { to: event.agent, card: note(`Order ${event.order} ${cause} ${event.title}`) };
    }
    case 'conflict': {
      const cause = `Someone else changed ${event.paths.join(', ')} during order ${event.order}, so its work has not landed.`;
      const goesOn = event.count < CONFLICTS.giveUp ? ` The ${event.agent} goes on from the newest version.` : '';
      return { to: event.agent, card: note(cause + goesOn) };
    }
    case 'stopped':
      return { to: event.agent, card: stoppedCard(event, state) };
    case 'kept':
      return { to: event.agent, card: keptCard(event) };
    case 'all-done':
      if (!state.settings.notifyWhenDone) return undefined;
      return { card: note('Everything you ordered is finished.'), notify: { owner: event.owner } };
    case 'limited': {
      if (!state.settings.resumeAfterLimit) return undefined;
      const when = moment(event.until, zoneOf(state.settings));
      const text = `The ${event.agent} has reached its usage limit, or its model is busy. It tries again by itself on ${when}.`;
      return { to: event.agent, card: note(text) };
    }
    case 'seated': {
      const ousted = event.isTakeOver ? ' The earlier conversation is refused from now on.' : '';
      return { to: event.agent, card: note(`The ${event.agent}'s seat goes to ${event.by}.${ousted}`) };
    }
    case 'restarted':
      return {
        to: event.agent,
        card: note(
          `The ${event.agent}'s conversation could not go on, so it was replaced by a fresh one, briefed from the record.`,
        ),
      };
    case 'undone':
      return {
        card: signal(
          'Commit ',
          commit,
          ` changed the record in a way that the rules do not allow (${event.paths.join(', ')}). That has been undone.`,
        ),
        notify: {},
      };
    case 'paused':
      return {
        card: note(event.isPaused ? 'Paused. The current run may finish, and nothing new starts.' : 'Resumed.'),
      };
    default:
      return undefined;
  }
}

/** What is posted for an event. Most of the record's bookkeeping is not. */
export function announcementOf(event: Event, state: State, webPage: string | undefined): Announcement | undefined {
  const worded = wording(event, state, webPage);
  const ifAgent = (name: string | undefined): string | undefined => agentNames(state).find((agent) => agent === name);
  return worded && { ...worded, to: ifAgent(worded.to), from: ifAgent(worded.from) };
}

export function reminderCard(state: State, agent: string): Card {
  const { turn } = state;
  return note(
    turn?.agent === agent
      ? `Reminder: order ${turn.id} is waiting for the ${agent}.`
      : `Reminder: the ${agent} has unread mail.`,
  );
}
