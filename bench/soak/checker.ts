// The verdict. It reads git history and the logs, and shares no code with the bot.
import { type History, type RecordedEvent, readHistory } from './history.ts';
import { failingTrees, landedTrees } from './landed-trees.ts';
import type { ChatLog, Logs } from './logs.ts';

export const KINDS = [
  'lost orders',
  'lost replies',
  'work landed twice',
  'signals posted twice',
  'orders recorded twice',
  'replies recorded twice',
  'signals never posted',
  'lost lines of people',
  'files with conflict markers',
  'landed trees that fail the gate',
  'pieces of refused content landed',
  'refused replies never answered',
] as const;

export type Kind = (typeof KINDS)[number];

export interface Verdict {
  violations: Record<Kind, string[]>;
  checked: { orders: number; commands: number; unanswered: number; replies: number; signals: number; trees: number };
}

function tally<Item>(items: Item[]): Map<Item, number> {
  const counts = new Map<Item, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

function repeated(names: string[]): string[] {
  return [...tally(names)].filter(([, count]) => count > 1).map(([name, count]) => `${name}, ${count} times`);
}

/** The numbers that an answer gave the owner. */
function promisedIn(answer = ''): number[] {
  const [, first, last = first] = /recorded as orders (\d+) to (\d+)/.exec(answer) ?? /^Order (\d+)/.exec(answer) ?? [];
  if (first === undefined) return [];
  return Array.from({ length: Number(last) - Number(first) + 1 }, (_, index) => Number(first) + index);
}

function checkOrders({ orders, standing }: History, { commands }: ChatLog): { lost: string[]; twice: string[] } {
  const lost: string[] = [];
  const twice: string[] = [];
  const words = new Map<number, string | undefined>();
  for (const [id, file = ''] of orders) {
    words.set(id, /^task-\d+$/m.exec(file)?.[0]);
    if (!/^status: "done"$/m.test(file)) lost.push(`order ${id} is not done`);
    else if (!standing.has(id)) lost.push(`order ${id} is done, but its work is not there`);
  }
  const ordersByWord = tally([...words.values()]);
  for (const { line, answer } of commands) {
    const [, agents = '', word] = line.split(' ');
    const legs = agents.split(',').length;
    const recorded = ordersByWord.get(word) ?? 0;
    const missing = promisedIn(answer).filter((id) => words.get(id) !== word);
    if (missing.length > 0) lost.push(`"${line}" was confirmed as order ${missing.join(', ')}, which is not it`);
    else if (recorded > 0 && recorded < legs) lost.push(`"${line}" has only ${recorded} of its legs`);
    if (recorded > legs) twice.push(`"${line}" became ${recorded} orders`);
  }
  return { lost, twice };
}

function lostReplies(history: History, { replies }: ChatLog): string[] {
  return replies.flatMap(({ text, agent, platform }) => {
    // In the team's channel the recipient depends on the thread.
    const mail = history.replies.find((one) => one.text === text && one.mailbox === (agent ?? one.mailbox));
    if (!mail) return `${text} in ${platform} reached no mailbox of ${agent ?? 'the team'}`;
    return mail.isUnread ? `${text} was never read by ${mail.mailbox}` : [];
  });
}

function signalOf({ kind, order, agent, to, title }: RecordedEvent): string[] {
  if (kind === 'your-turn') return [`${agent}: your-turn ${order}`];
  if (kind === 'done') return [`${to === 'owner' ? 'team' : to}: done ${order}`];
  return kind === 'mail' ? [`${to}: mail ${title}`] : [];
}

export function signalIn({ agent = 'team', text }: ChatLog['posts'][number]): string | undefined {
  const turn = /^Your turn · order (\d+)/.exec(text)?.[1];
  const done = /^(?:Done|Finished) · order (\d+)/.exec(text)?.[1];
  const mail = /^Mail · \w+ · (.+)/.exec(text)?.[1];
  if (turn) return `${agent}: your-turn ${turn}`;
  if (done) return `${agent}: done ${done}`;
  return mail && `${agent}: mail ${mail}`;
}

/** A wake sends a `your-turn` anew, so posts are compared with how often the record sent each signal. */
function checkSignals({ events }: History, log: ChatLog): { twice: string[]; never: string[]; count: number } {
  const signals = events.flatMap(signalOf);
  const sent = tally(signals);
  const twice: string[] = [];
  const never: string[] = [];
  for (const platform of log.platforms) {
    const posted = tally(
      log.posts.filter((post) => post.platform === platform).flatMap((post) => signalIn(post) ?? []),
    );
    for (const signal of new Set([...sent.keys(), ...posted.keys()])) {
      const [due, seen] = [sent.get(signal) ?? 0, posted.get(signal) ?? 0];
      if (seen !== due) (seen > due ? twice : never).push(`${platform} ${signal}: sent ${due}, posted ${seen}`);
    }
  }
  return { twice, never, count: signals.length * log.platforms.length };
}

function lostLines({ tip }: History, { pushed }: Logs): string[] {
  const lost = pushed.filter(({ path, line }) => !`\n${tip.get(path)}`.includes(`\n${line}\n`));
  return lost.map(({ path, line }) => `"${line}" is not in ${path}`);
}

function filesWithMarkers({ additions }: History): string[] {
  const markers = additions.filter(({ line }) => /^(<{7}|={7}|>{7})( |$)/.test(line));
  return [...new Set(markers.map(({ path }) => path))];
}

/** A refused reply must not be recorded without the forbidden word either. */
function refusedContent({ additions, replies }: History, { forbidden, refusedReplies }: Logs): string[] {
  const whole = additions.filter(({ line }) => line.includes(forbidden));
  const trimmed = replies.filter(({ text }) => refusedReplies.some((refused) => refused.text === text));
  return [
    ...whole.map(({ path, line }) => `"${line}" in ${path}`),
    ...trimmed.map(({ text, mailbox }) => `${text} in the mailbox of ${mailbox}`),
  ];
}

function unansweredRefusals({ refusedReplies, posts }: ChatLog): string[] {
  return refusedReplies.flatMap(({ platform, agent, text, reason }) => {
    const isAnswered = posts.some(
      (post) => post.platform === platform && post.agent === agent && post.text.includes(reason),
    );
    return isAnswered ? [] : `${text} in ${platform}, in the channel of ${agent ?? 'the team'}`;
  });
}

/** Whether anything is missing that a bot which is left running may yet deliver. */
export function isAnythingDue(repository: string, log: ChatLog): boolean {
  const history = readHistory(repository);
  return [...lostReplies(history, log), ...checkSignals(history, log).never, ...unansweredRefusals(log)].length > 0;
}

export function check(repository: string, log: Logs): Verdict {
  const history = readHistory(repository);
  const orders = checkOrders(history, log);
  const signals = checkSignals(history, log);
  return {
    violations: {
      'lost orders': orders.lost,
      'lost replies': lostReplies(history, log),
      'work landed twice': repeated(history.landed.map((order) => `order ${order}`)),
      'signals posted twice': signals.twice,
      'orders recorded twice': orders.twice,
      'replies recorded twice': repeated(history.replies.map(({ text }) => text)),
      'signals never posted': signals.never,
      'lost lines of people': lostLines(history, log),
      'files with conflict markers': filesWithMarkers(history),
      'landed trees that fail the gate': failingTrees(repository, history.events),
      'pieces of refused content landed': refusedContent(history, log),
      'refused replies never answered': unansweredRefusals(log),
    },
    checked: {
      orders: history.orders.size,
      commands: log.commands.length,
      unanswered: log.commands.filter(({ answer }) => promisedIn(answer).length === 0).length,
      replies: log.replies.length,
      signals: signals.count,
      trees: landedTrees(history.events).length,
    },
  };
}
