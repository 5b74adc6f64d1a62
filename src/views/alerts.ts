import type { Alert } from '../rules/alert.ts';
import { MAX_FAILURES, titleOf } from '../rules/limits.ts';
import { agentOf, runnerOf } from '../rules/queries.ts';
import type { Mail, Order, State } from '../rules/state.ts';
import type { Button, Card } from './card.ts';
import { findingLines } from './findings.ts';
import { span } from './time.ts';

/** Each button's action is a command as an owner would type it. */
function card(text: string | string[], buttons: [label: string, command: string][], body?: string): Card {
  const asButton = ([label, action]: [string, string]): Button => ({ label, action });
  return { lines: [text].flat().map((line) => [line]), buttons: buttons.map(asButton), body };
}

export function fenced(text: string, language = ''): string {
  const longest = Array.from(text.matchAll(/`{3,}/g)).reduce((most, [run]) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

function orderButtons({ id }: Order): [string, string][] {
  return [
    ['Reassign', `order reassign ${id}`],
    ['Skip', `order skip ${id}`],
  ];
}

function troubleCard(order: Order): Card {
  const { id, agent, report = '' } = order;
  const retry: [string, string] = ['Retry', `order retry ${id}`];
  const accept: [string, string] = ['Accept', `order accept ${id}`];
  switch (order.trouble) {
    case 'gates': {
      const text = `The ${agent}'s work on order ${id} has failed the gates ${MAX_FAILURES} times. Accept it as it is, revert it, or let it try again.`;
      return card([text, ...findingLines(order.findings ?? [], 3)], [accept, ['Revert', `order revert ${id}`], retry]);
    }
    case 'runner':
      return card(
        `The ${agent} has failed ${MAX_FAILURES} times on order ${id}. The last failure:`,
        [retry, ...orderButtons(order)],
        fenced(report.slice(-600)),
      );
    case 'stopped':
      return card(
        `The ${agent} stopped without finishing order ${id}, also after a reminder. Reply here to tell it how to go on.`,
        [['Wake', `wake ${agent}`], ...orderButtons(order)],
      );
    default: {
      const first = order.handIn ? accept : retry;
      return card(
        [`The ${agent} is blocked on order ${id}: ${report.slice(0, 600)}`, 'Reply here to let it try again.'],
        [first, ...orderButtons(order)],
      );
    }
  }
}

function questionCard({ id, from, kind, text, choices = [] }: Mail): Card {
  if (kind === 'question') {
    const buttons = choices.map((choice, index): [string, string] => [
      Array.from(choice).slice(0, 70).join(''),
      `answer ${id} ${index + 1}`,
    ]);
    return card(`The ${from} has a question. Reply here to answer.`, buttons, text);
  }
  const verdicts = { 'Allow once': 'once', 'Always for this agent': 'always', Deny: 'deny' };
  const buttons = Object.entries(verdicts).map(([label, verdict]): [string, string] => [
    label,
    `permit ${id} ${verdict}`,
  ]);
  return card(`The ${from} asks for permission:`, buttons, fenced(text));
}

/** A runner that the team already uses comes first, since it is known to work on this host. */
function handOverButtons(agent: string, { state, runners }: AlertContext): [string, string][] {
  const inUse = runners.filter((runner) => state.agents.some((other) => runnerOf(other) === runner));
  const offered = [...new Set([...inUse, ...runners])].slice(0, 2);
  return offered.map((runner) => [`Hand to ${runner}`, `agent replace ${agent} ${runner}`]);
}

function pickUpCard(alert: Extract<Alert, { cause: 'pick-up' }>, context: AlertContext): Card {
  const { agent, order, hasSeat, forMs } = alert;
  const what = order ? `order ${order.id}` : 'its mail';
  const cause = hasSeat
    ? `The ${agent} has not picked up ${what} for ${span(forMs)}.`
    : `Nobody has joined as the ${agent}, and ${what} has not been picked up for ${span(forMs)}.`;
  const paste = hasSeat
    ? 'Run `turnbot inbox` and do what it says.'
    : `Run \`turnbot join ${agent}\` in the repository and do what it says.`;
  const handOver = handOverButtons(agent, context);
  const buttons: [string, string][] = [['Wake', `wake ${agent}`], ...handOver, ...(order ? orderButtons(order) : [])];
  return card([cause, 'I cannot wake its conversation from here. Paste this into it:'], buttons, fenced(paste));
}

function silenceCard(state: State, { agent, order, forMs }: Extract<Alert, { cause: 'silence' }>): Card {
  const isLaunched = runnerOf(agentOf(state, agent)) !== undefined;
  const wake: [string, string] = isLaunched ? ['Restart', `order retry ${order.id}`] : ['Wake', `wake ${agent}`];
  if (!order.steps)
    return card(`The ${agent} has been silent on order ${order.id} for ${span(forMs)}.`, [
      wake,
      ...orderButtons(order),
    ]);
  const text = `The ${agent} pushed work for order ${order.id} but has not passed the turn, and has been silent for ${span(forMs)}.`;
  return card(text, [['Mark done', `done --order ${order.id} Marked done by an owner`], wake]);
}

function budgetCard({ agent, orders, mail }: Extract<Alert, { cause: 'budget' }>): Card {
  const [order] = orders;
  const first = order ? `order ${order.id} for the ${order.agent}` : `mail for the ${mail[0]?.to}`;
  return card(
    `The ${agent} has spent its budget of signals since you last wrote here, so its ${first} is waiting. Reply here to let it go on.`,
    [['Wake', `wake ${agent}`]],
  );
}

export interface AlertContext {
  state: State;
  /** The launched runners that could take a seat. */
  runners: string[];
  /** What a proposal changes, as a patch. */
  diff?: string;
}

export function alertCard(alert: Alert, { state, runners, diff = '' }: AlertContext): Card {
  switch (alert.cause) {
    case 'budget':
      return budgetCard(alert);
    case 'pick-up':
      return pickUpCard(alert, { state, runners });
    case 'silence':
      return silenceCard(state, alert);
    case 'trouble':
      return troubleCard(alert.order);
    case 'question':
      return questionCard(alert.question);
    case 'stray':
      return card(`The ${alert.agent} changed the work out of turn. Keep that change, or undo it?`, [
        ['Accept', `stray ${alert.agent} accept`],
        ['Revert', `stray ${alert.agent} revert`],
      ]);
    case 'failing':
      return card(
        `The ${alert.agent} has failed ${MAX_FAILURES} times to read its mail. The last failure:`,
        [['Wake', `wake ${alert.agent}`]],
        fenced(alert.reason.slice(-600)),
      );
    case 'no-runner':
      return card(
        `The ${alert.agent} has work, but no machine offers its runner "${alert.runner}". Add it to config.yaml on the bot's host, or start a worker that has it.`,
        handOverButtons(alert.agent, { state, runners }),
      );
    case 'usage-limit':
      return card(`The ${alert.agent} has reached its usage limit. Wake it once the limit has reset.`, [
        ['Wake', `wake ${alert.agent}`],
      ]);
    case 'cap':
      return card(
        `The ${alert.agent ?? 'team'} has reached its daily cap, and rests until midnight. To go on sooner, raise dailyCap in the settings.`,
        [],
      );
    case 'signed-out':
      return card(
        `The login for ${alert.runner} failed, so its agents cannot work: ${titleOf(alert.reason)} Put a working key on the bot's host (turnbot setup) and restart it.`,
        [['Try again', 'wake all']],
      );
    case 'broken': {
      const { kind, commit, reason } = alert.broken;
      if (kind === 'turn')
        return card(
          `Commit ${commit.slice(0, 7)} broke the record (${reason}). The team is halted until it is put back.`,
          [['Repair', 'team repair']],
        );
      const text = `Someone force-pushed the branch, and work up to commit ${commit.slice(0, 7)} may be missing. The team is halted. Repair brings that work back; Accept goes on without it.`;
      return card(text, [
        ['Repair', 'team repair'],
        ['Accept', 'team repair --accept'],
      ]);
    }
    case 'proposal': {
      const { commit, problem } = alert.proposal;
      const id = commit.slice(0, 7);
      if (problem)
        return card(`Commit ${id} broke the settings (${problem}). The earlier ones still hold.`, [
          ['Repair', 'team repair'],
        ]);
      return card(
        `Commit ${id} changes the team's settings. The earlier ones hold until you approve.`,
        [
          ['Approve', `team approve ${id}`],
          ['Revert', 'team repair'],
        ],
        fenced(diff, 'diff'),
      );
    }
    case 'remote':
      return card([alert.reason, 'The team waits, and your replies are recorded as soon as it is back.'], []);
    case 'record':
      return card(`The team's record cannot be read or written, so nothing goes on: ${alert.reason}`, []);
    case 'redis':
      return card(
        'Redis cannot be reached, so no agent can be started. Orders and replies are still recorded. Start Redis, and the team carries on.',
        [],
      );
    case 'checks':
      return card(
        'The scheduled repo checks have stopped, and I check by a timer of my own meanwhile. Look at Redis: it may be full or read-only.',
        [],
      );
    case 'key':
      return card(
        "This team's record was signed with a key that I do not have. If that key is lost and the record is as it should be, approve it once. Otherwise set TURNBOT_KEY and restart me.",
        [['Approve', 'team approve']],
      );
    case 'public':
      return card(
        `Anyone can read this team's repository, so your replies would be public. I have not recorded them. Make the repository private, or allow it.`,
        [['They may be public', 'team allow-public']],
      );
  }
}

export function resolvedCard(firstLine: string): Card {
  return { lines: [[`✅ Resolved: ${firstLine}`]] };
}

export function stillCard(alert: Card, forMs: number): Card {
  return { ...alert, lines: [[`Still waiting, after ${span(forMs)}:`], ...alert.lines] };
}
