import { execFileSync } from 'node:child_process';
import * as z from 'zod';

const eventSchema = z.object({
  seq: z.number(),
  kind: z.string(),
  order: z.number().optional(),
  agent: z.string().optional(),
  to: z.string().optional(),
  title: z.string().optional(),
  steps: z.array(z.object({ to: z.string() })).optional(),
});

export type RecordedEvent = z.infer<typeof eventSchema>;

interface Addition {
  path: string;
  line: string;
}

/** What the branch shows, read with git alone. */
export interface History {
  /** Every file at the tip. */
  tip: Map<string, string>;
  /** Each line that any commit added to any file. */
  additions: Addition[];
  /** Every order that ever had a file, and that file at the tip, if it is still there. */
  orders: Map<number, string | undefined>;
  /** The order of each line that any commit added to the work. */
  landed: number[];
  /** The orders whose line is in the work at the tip. */
  standing: Set<number>;
  /** Each owner's reply that any commit added to a mailbox. */
  replies: { text: string; mailbox: string; isUnread: boolean }[];
  events: RecordedEvent[];
}

type Git = (...args: string[]) => string;

export function gitIn(dir: string, variables: Record<string, string> = {}): Git {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', ...variables };
  return (...args) => execFileSync('git', args, { cwd: dir, env, encoding: 'utf8', maxBuffer: 2 ** 30, stdio: 'pipe' });
}

/** The added lines of a patch, each with its file. A merge adds only the lines that neither of its parents has. */
function additionsIn(patch: string): Addition[] {
  return patch.split(/^diff --/m).flatMap((change) => {
    const path = /^\+\+\+ b\/(.+)$/m.exec(change)?.[1];
    if (!path) return [];
    const hunks = change.slice(change.indexOf('\n@@'));
    const added = change.startsWith('combined ') ? /^\+\+(.*)$/gm : /^\+(.*)$/gm;
    return Array.from(hunks.matchAll(added), ([, line = '']) => ({ path, line }));
  });
}

function filesAtTip(git: Git): Map<string, string> {
  const files = new Map<string, string>();
  for (const [, path = '', line] of git('grep', '-z', '-e', '', 'main').matchAll(/^main:([^\0]+)\0(.*)$/gm)) {
    files.set(path, `${files.get(path) ?? ''}${line}\n`);
  }
  return files;
}

export function readHistory(repository: string): History {
  const git = gitIn(repository);
  const tip = filesAtTip(git);
  const additions = additionsIn(git('log', '--format=', '-p', '-c', '-U0', '--no-renames', 'main'));
  const history: History = {
    tip,
    additions,
    orders: new Map(),
    landed: [],
    standing: new Set(),
    replies: [],
    events: [],
  };

  for (const { path, line } of additions) {
    const order = /^\.turnbot\/orders\/\d+\/(\d+)\.md$/.exec(path)?.[1];
    const mailbox = /^\.turnbot\/mail\/([^/]+)\//.exec(path)?.[1];
    const worked = path.startsWith('work/') ? /^order (\d+) by/.exec(line)?.[1] : undefined;
    if (order) history.orders.set(Number(order), tip.get(path));
    if (mailbox && /^reply-\d+$/.test(line)) history.replies.push({ text: line, mailbox, isUnread: tip.has(path) });
    if (worked) history.landed.push(Number(worked));
    if (worked && tip.get(path)?.includes(`${line}\n`)) history.standing.add(Number(worked));
  }

  // The bot repeats the events of an unsigned commit when it vouches for them.
  const trailers = git('log', '--topo-order', '--reverse', '--format=%B', 'main').matchAll(/^Turnbot-Event: (.+)$/gm);
  const events = Array.from(trailers, ([, json = '']) => eventSchema.parse(JSON.parse(json)));
  history.events = [...new Map(events.map((event) => [event.seq, event])).values()];
  return history;
}
