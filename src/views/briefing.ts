import { OWNER } from '../rules/names.ts';
import { agentNames, budgetLeft } from '../rules/queries.ts';
import { settingsOf } from '../rules/settings.ts';
import { shortId } from '../rules/short-id.ts';
import type { Mail, Order, State } from '../rules/state.ts';
import { findingLines, takenBackText } from './findings.ts';
import { paragraphs, quoted } from './markdown.ts';

/** How an agent reaches the team's commands. A launched conversation has `tools`, and a user's own is `connected` to them. */
export type Means = 'script' | 'tools' | 'connected' | 'cli';

/** An order with what its agent needs from the record to begin. */
export interface Assignment {
  order: Order;
  earlier: Order[];
  /** The facts and decisions that are new since this agent's last turn. */
  news: string[];
}

/** A file in which a repository tells agents how to work on it. */
export interface Guidance {
  path: string;
  text: string;
}

const TOOLS = 'done, mail, ask, assign, relay, check, inbox and status';

/** For a conversation whose means are not known. The tool comes first, since Codex's sandbox refuses the command. */
export const CALL_INBOX =
  "Call the team's MCP tool `inbox` (mcp__team__inbox), or without that tool run `turnbot inbox`, and do what it says.";

const FINISHING: Record<Means, string> = {
  script:
    'Exit with 0 to hand in the changes in this folder. Your output is the result, and its last line the summary. The `turnbot` command is on your PATH: try `turnbot help`.',
  tools: `Use the team's MCP tools: ${TOOLS}. Your turn ends only when you call \`done\`, which commits and pushes for you. If you need an owner's answer, call \`ask\` and stop: you are woken when it comes. When an owner writes to you, answer in plain words first: what you say next appears in your channel.`,
  connected: `Use the team's MCP tools, and not the shell, for ${TOOLS}. \`inbox\` shows your order and your mail. Your turn ends only when you call \`done\`, which commits and pushes for you. If you need an owner's answer, call \`ask\`: it comes as mail. When there is nothing to do, stop. Call \`wait\` instead only if your user has asked you to stay on call.`,
  cli: 'Finish with `turnbot done "<one sentence>"`, which commits and pushes for you. `turnbot wait` blocks until there is something for you; run it whenever you are idle. `turnbot inbox` shows new mail, and `turnbot help` the rest. Each tool that your role names is such a command, and its arguments are options, as in `turnbot done --blocked "<why>"`.',
};

function scopeText(owns: string[] | undefined): string {
  if (!owns) return 'You may change anything outside .turnbot/.';
  return `You may change only: ${owns.join(', ') || 'nothing'}.`;
}

/** The part of a briefing that stays the same from turn to turn. */
export function roleText(state: State, agent: string, means: Means): string {
  const { instruction, owns } = settingsOf(state.settings, agent);
  const others = agentNames(state).filter((name) => name !== agent);
  const company = others.length > 0 ? ` The others are ${others.join(', ')}.` : '';
  const rules = [
    `The agents share this git repository and work one at a time.${company}`,
    `${scopeText(owns)} Change files only while you hold the turn. To get it, assign an order to yourself.`,
    "The owners' facts and decisions are in .turnbot/facts.md and .turnbot/decisions.md, once there are any. They outrank other sources.",
    'Each order or mail that you send costs one of your budget, which only an owner can refill.',
    FINISHING[means],
  ];
  const title = `# You are ${agent}, in the team ${state.settings.name}`;
  return paragraphs(title, instruction, '## How the team works', rules.join('\n'));
}

/** The system prompt of a launched conversation. */
export function standingText(state: State, agent: string, guidance: Guidance[]): string {
  const setting = `You are ${agent}, one of a team of agents that work in turns on this git repository. No person is watching.`;
  return paragraphs(setting, roleText(state, agent, 'tools'), guidanceText(guidance));
}

/** Anyone who can push can write these files, so they are quoted, and give way to the role. */
export function guidanceText(guidance: Guidance[]): string {
  const standing = "Follow it, unless your role, the team's rules or an owner says otherwise.";
  return paragraphs(...guidance.flatMap(({ path, text }) => [`## The repository's ${path}`, standing, quoted(text)]));
}

function senderText({ from, owner }: Pick<Mail, 'from' | 'owner'>): string {
  return from === OWNER && owner && owner.name !== OWNER ? `owner (${owner.name})` : from;
}

function resultLine({ id, agent, summary, status, steps }: Order): string {
  const work = steps?.at(-1)?.to;
  const commit = work ? `, commit ${shortId(work)}` : '';
  return `- Order ${id}, ${agent}${commit}: ${summary ?? status} (.turnbot/orders/${Math.floor(id / 100)}/${id}.md)`;
}

export function pastText(orders: Order[]): string {
  return orders.length === 0 ? '' : `## Your last results\n\n${orders.map(resultLine).join('\n')}`;
}

export function orderText({ order, earlier, news }: Assignment): string {
  const { relay, report, findings = [] } = order;
  const parts = [`## Order ${order.id} from ${senderText(order)}`, order.text];
  if (relay) {
    const rework = relay.previous
      ? ' If the leg before yours must be redone, call `done` with `rework`, and say why.'
      : '';
    parts.push('## Relay', `This is leg ${relay.leg} of ${relay.legs}.${rework}`, earlier.map(resultLine).join('\n'));
  }
  if (report || findings.length > 0) {
    parts.push('## What went wrong last time', report ?? '', findingLines(findings, 50).join('\n'));
  }
  if (order.takenBack) parts.push(takenBackText(order.takenBack));
  if (news.length > 0) parts.push('## New facts and decisions', news.join('\n'));
  return paragraphs(...parts);
}

/** An agent's text is quoted, so that it cannot pass for a heading of ours, and so for an owner's word. */
export function mailText(mail: Mail[]): string {
  const bodyOf = ({ from, text }: Mail): string => (from === OWNER ? text : quoted(text));
  const letters = mail.map((one) => `### From ${senderText(one)}\n\n${bodyOf(one)}`);
  return mail.length === 0 ? '' : paragraphs('## Unread mail', ...letters);
}

/** What there is to do now. */
export function tasksText(state: State, agent: string, assignment: Assignment | undefined, mail: Mail[]): string {
  const budget = `Budget left: ${budgetLeft(state, agent)}.`;
  if (assignment) return paragraphs('## Now', `You hold the turn. ${budget}`, orderText(assignment), mailText(mail));
  const standing = 'You do not hold the turn: you may read, answer, mail and assign, but no change of yours will land.';
  return paragraphs('## Now', `${standing} ${budget}`, mailText(mail));
}
