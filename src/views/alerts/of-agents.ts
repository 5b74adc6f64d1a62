import type { AlertOf } from '../../rules/alert.ts';
import { CERTAIN_SECRET } from '../../rules/hand-in.ts';
import { CONFLICTS, MAX_FAILURES } from '../../rules/limits.ts';
import { agentOf, authorToClaim, hasPushedWork, runnerOf } from '../../rules/queries.ts';
import type { State } from '../../rules/state.ts';
import { CALL_INBOX } from '../briefing.ts';
import { type Button, type Card, note } from '../card.ts';
import { findingLines } from '../findings.ts';
import { fenced } from '../markdown.ts';
import { span } from '../time.ts';
import { button, orderButtons, wakeButton } from './buttons.ts';
import { haltedCard } from './of-limits.ts';

const REPORT_CHARS = 600;
const DIFF_CHARS = 1000;
const HAND_OVERS = 2;

function failureCard(text: string, reason: string, buttons: Button[]): Card {
  return { ...note(`${text} The last failure:`), body: fenced(reason.slice(-REPORT_CHARS)), buttons };
}

export function troubleCard({ order }: AlertOf<'trouble'>, state: State): Card {
  const { id, agent, report = '', findings = [] } = order;
  const retry = button('Retry', `order retry ${id}`);
  const accept = button('Accept', `order accept ${id}`);
  switch (order.trouble) {
    case 'gates': {
      const fate = findings[0]?.gate === 'forge' ? 'been refused' : 'failed the gates';
      const cause = `The ${agent}'s work on order ${id} has ${fate} ${MAX_FAILURES} times.`;
      const mayLand = !findings.some(({ gate, subject }) => gate === 'files' || subject === CERTAIN_SECRET);
      const ways = mayLand ? 'Accept it as it is, revert it, or let it try again.' : 'Revert it, or let it try again.';
      return {
        ...note(`${cause} ${ways}`, ...findingLines(findings, 3)),
        buttons: [
          ...(mayLand ? [accept] : []),
          button('Revert', `order revert ${id}`),
          retry,
          button('Show it', `show ${id}`),
        ],
      };
    }
    case 'conflicts': {
      const cause = `The ${agent}'s work on order ${id} has clashed with other people's changes ${CONFLICTS.giveUp} times.`;
      const files = findings.slice(0, 3).map(({ path }) => path);
      return {
        ...note(
          `${cause} The last time it was in ${files.join(', ')}. Let it try again when they have finished there.`,
        ),
        buttons: [retry, button('Show it', `show ${id}`), ...orderButtons(order)],
      };
    }
    case 'overtaken': {
      const cause = `The ${agent}'s work on order ${id} could not be checked, because others changed the repository each time.`;
      return {
        ...note(`${cause} Accept it unchecked, or let it try again.`),
        buttons: [accept, retry, button('Show it', `show ${id}`)],
      };
    }
    case 'whose': {
      const { author, paths = [] } = order.dispute ?? {};
      const cause = `I cannot tell whose change this is: ${author} handed in the ${agent}'s order ${id}, and also changed ${paths.slice(0, 3).join(', ')}.`;
      return {
        ...note(`${cause} The ${agent} may not change that. If it was someone else's doing, it stays as it is.`),
        buttons: [
          button(`The ${agent}'s`, `order whose ${id} agent`),
          button("Someone else's", `order whose ${id} other`),
        ],
      };
    }
    case 'limit':
    case 'halted':
      return haltedCard(order, state);
    case 'runner': {
      const cause = `The ${agent} has failed ${MAX_FAILURES} times on order ${id}.`;
      return failureCard(cause, report, [retry, ...orderButtons(order)]);
    }
    case 'stopped': {
      const cause = `The ${agent} stopped without finishing order ${id}, also after a reminder.`;
      return {
        ...note(`${cause} Reply here to tell it how to go on.`),
        buttons: [wakeButton(agent), ...orderButtons(order)],
      };
    }
    default: {
      const cause = `The ${agent} is blocked on order ${id}: ${report.slice(0, REPORT_CHARS)}`;
      return {
        ...note(cause, 'Reply here to let it try again.'),
        buttons: [order.handIn ? accept : retry, ...orderButtons(order)],
      };
    }
  }
}

export function failingCard({ agent, reason }: AlertOf<'failing'>): Card {
  return failureCard(`The ${agent} has failed ${MAX_FAILURES} times to read its mail.`, reason, [wakeButton(agent)]);
}

/** A runner that the team already uses comes first, since it is known to work on this host. */
function handOverButtons(agent: string, state: State, runners: string[]): Button[] {
  const inUse = runners.filter((runner) => state.agents.some((other) => runnerOf(other) === runner));
  const offered = [...new Set([...inUse, ...runners])].slice(0, HAND_OVERS);
  return offered.map((runner) => button(`Hand to ${runner}`, `agent replace ${agent} ${runner}`));
}

export function pickUpCard(
  { agent, order, hasSeat, forMs }: AlertOf<'pick-up'>,
  state: State,
  runners: string[],
): Card {
  const what = order ? `order ${order.id}` : 'its mail';
  const cause = hasSeat
    ? `The ${agent} has not picked up ${what} for ${span(forMs)}.`
    : `Nobody has joined as the ${agent}, and ${what} has not been picked up for ${span(forMs)}.`;
  return {
    ...note(
      cause,
      hasSeat
        ? 'I cannot wake its conversation from here. Paste this into it:'
        : 'Paste this into its conversation, or start one with it:',
    ),
    body: fenced(hasSeat ? CALL_INBOX : `Run \`turnbot join ${agent}\` in the repository and do what it says.`),
    buttons: [wakeButton(agent), ...handOverButtons(agent, state, runners), ...(order ? orderButtons(order) : [])],
  };
}

export function noRunnerCard({ agent, runner }: AlertOf<'no-runner'>, state: State, runners: string[]): Card {
  const cause = `The ${agent} has work, but no machine offers its runner "${runner}".`;
  return {
    ...note(`${cause} Add it to config.yaml on the bot's host and restart the bot, or start a worker that has it.`),
    buttons: handOverButtons(agent, state, runners),
  };
}

export function silenceCard({ agent, order, forMs }: AlertOf<'silence'>, state: State): Card {
  const isLaunched = runnerOf(agentOf(state, agent)) !== undefined;
  const rouse = isLaunched ? button('Restart', `order retry ${order.id}`) : wakeButton(agent);
  if (!hasPushedWork(order)) {
    const cause = `The ${agent} has been silent on order ${order.id} for ${span(forMs)}.`;
    return { ...note(cause), buttons: [rouse, ...orderButtons(order)] };
  }
  const cause = `The ${agent} pushed work for order ${order.id} but has not passed the turn`;
  const author = authorToClaim(order);
  const doubt = author
    ? [`Some of it names no agent and was pushed as ${author}. Mark done makes that the ${agent}'s.`]
    : [];
  return {
    ...note(`${cause}, and has been silent for ${span(forMs)}.`, ...doubt),
    buttons: [button('Mark done', `done --order ${order.id} Marked done by an owner`), rouse],
  };
}

export function budgetCard({ agent, orders: [order], mail: [mail] }: AlertOf<'budget'>): Card {
  const first = order ? `order ${order.id} for the ${order.agent}` : `mail for the ${mail?.to}`;
  const cause = `The ${agent} has spent its budget of signals since you last wrote here, so its ${first} is waiting.`;
  return { ...note(`${cause} Reply here to let it go on.`), buttons: [wakeButton(agent)] };
}

export function strayCard({ agent }: AlertOf<'stray'>, diff: string): Card {
  return {
    ...note(`The ${agent} changed the work out of turn. Accept that change, or revert it?`),
    body: fenced(diff.length > DIFF_CHARS ? `${diff.slice(0, DIFF_CHARS)}…` : diff, 'diff'),
    buttons: [button('Accept', `stray ${agent} accept`), button('Revert', `stray ${agent} revert`)],
  };
}
