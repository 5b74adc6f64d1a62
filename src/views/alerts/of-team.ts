import type { AlertOf, Outage } from '../../rules/alert.ts';
import { shortId } from '../../rules/short-id.ts';
import { type Card, note } from '../card.ts';
import { fenced } from '../markdown.ts';
import { button } from './buttons.ts';

const REPAIR = button('Repair', 'team repair');

const PUBLIC: Card = {
  ...note(
    "Anyone can read this team's repository, so your replies and orders would be public. I have not recorded them. Make the repository private, or allow it.",
  ),
  buttons: [button('They may be public', 'team allow-public')],
};
const MAYBE_PUBLIC: Card = {
  ...note(
    "I cannot tell who can read this team's repository, so I have not recorded your replies and orders. Is it closed to strangers?",
  ),
  buttons: [button('It is private', 'config private true'), button('They may be public', 'team allow-public')],
};

export function signedOutCard({ runners }: AlertOf<'signed-out'>): Card {
  const lines = runners.flatMap(({ runner, reason, isUnpaid }) => [
    isUnpaid
      ? `The account for ${runner} has no credit left, so its agents cannot work. Add credit at the provider, then try again.`
      : `The login for ${runner} failed, so its agents cannot work until that is put right on the bot's host.`,
    ...reason.split('\n'),
  ]);
  return { ...note(...lines), buttons: [button('Try again', 'wake all')] };
}

export function brokenCard({ broken: { kind, commit, reason } }: AlertOf<'broken'>): Card {
  if (kind === 'turn') {
    const cause = `Commit ${shortId(commit)} broke the record (${reason}).`;
    return { ...note(`${cause} The team is halted until it is put back.`), buttons: [REPAIR] };
  }
  const cause = `Someone force-pushed the branch, and work up to commit ${shortId(commit)} may be missing.`;
  return {
    ...note(`${cause} The team is halted. Repair brings that work back; Accept goes on without it.`),
    buttons: [REPAIR, button('Accept', 'team repair --accept')],
  };
}

export function proposalCard({ proposal: { commit, problem } }: AlertOf<'proposal'>, diff: string): Card {
  const id = shortId(commit);
  if (problem) {
    return { ...note(`Commit ${id} broke the settings (${problem}). The earlier ones still hold.`), buttons: [REPAIR] };
  }
  return {
    ...note(`Commit ${id} changes the team's settings. The earlier ones hold until you approve.`),
    body: fenced(diff, 'diff'),
    buttons: [button('Approve', `team approve ${id}`), button('Revert', 'team repair')],
  };
}

export function outageCard(outage: Outage): Card {
  switch (outage.cause) {
    case 'remote':
      return note(outage.reason, 'The team waits, and your replies are recorded as soon as it is back.');
    case 'stuck':
      return note(`Finished work cannot be recorded. ${outage.reason}`, 'Nothing is lost, and I keep trying.');
    case 'record':
      return note(`The team's record cannot be read or written, so nothing goes on: ${outage.reason}`);
    case 'redis': {
      const cause = 'Redis cannot be reached, so no agent can be started.';
      return note(`${cause} Orders and replies are still recorded. Start Redis, and the team carries on.`);
    }
    case 'checks': {
      const cause = 'The scheduled repo checks have stopped, and I check by a timer of my own meanwhile.';
      return note(`${cause} Look at Redis: it may be full or read-only.`);
    }
    case 'key': {
      const cause = "This team's record was signed with a key that I do not have.";
      const ifLost = 'If that key is lost and the record is as it should be, approve it once.';
      return {
        ...note(`${cause} ${ifLost} Otherwise set TURNBOT_KEY and restart me.`),
        buttons: [button('Approve', 'team approve')],
      };
    }
    case 'public':
      return outage.isSure ? PUBLIC : MAYBE_PUBLIC;
  }
}
