import { posix } from 'node:path';
import { NOTE_FILES } from '../record/layout.ts';
import { entryAt, SYMLINK, textAt } from '../record/trees.ts';
import { agentOf, mailFor, turnOf } from '../rules/queries.ts';
import type { Action } from '../rules/request.ts';
import type { Order } from '../rules/state.ts';
import { execute } from '../team/execute.ts';
import { ordersOf } from '../team/find-orders.ts';
import type { Team } from '../team/team.ts';
import { type Assignment, type Guidance, roleText, tasksText } from '../views/briefing.ts';
import { paragraphs } from '../views/markdown.ts';
import type { Answer, Call } from './verb.ts';

const NEWS_SHOWN = 50;
const NOTHING = 'There is no order or mail for you.';

const GUIDANCE_FILES = ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md'];
const GUIDANCE_CHARS = 40_000;

/** What the repository tells agents, as of the tip. The same text under a second name is given once. */
export async function guidanceOf({ repo: { objects }, snapshot: { tip } }: Team): Promise<Guidance[]> {
  const found: Guidance[] = [];
  for (const path of GUIDANCE_FILES) {
    const entry = await entryAt(objects, tip, path);
    const target = entry?.mode === SYMLINK ? posix.join(posix.dirname(path), await objects.text(entry.oid)) : path;
    const whole = (await textAt(objects, tip, target))?.replaceAll('\r\n', '\n').trim() ?? '';
    const rest = whole.length > GUIDANCE_CHARS ? `\n\n(It goes on. Read the rest in ${path}.)` : '';
    const text = whole.slice(0, GUIDANCE_CHARS) + rest;
    if (text !== '' && !found.some((other) => other.text === text)) found.push({ path, text });
  }
  return found;
}

async function newsFor(team: Team, agent: string): Promise<string[]> {
  const { state, tip } = team.snapshot;
  const news: string[] = [];
  for (const kind of ['fact', 'decision'] as const) {
    const count = Math.min(NEWS_SHOWN, state.notes[kind] - (agentOf(state, agent).notesSeen?.[kind] ?? 0));
    if (count <= 0) continue;
    const notes = (await textAt(team.repo.objects, tip, NOTE_FILES[kind])) ?? '';
    const items = notes.split(/^- /m).slice(1);
    news.push(...items.slice(-count).map((item) => `- ${kind} of ${item.trimEnd()}`));
  }
  return news;
}

export async function assignmentOf(team: Team, order: Order): Promise<Assignment> {
  return { order, earlier: await ordersOf(team, order.relay?.earlier), news: await newsFor(team, order.agent) };
}

/** Shows an agent its order and its mail, which then count as picked up and read. */
export async function showTasks({ team, by, desk, surface }: Call, agent: string): Promise<Answer> {
  const { state } = team;
  const turn = turnOf(state, agent);
  const mail = mailFor(state, agent);
  if (!turn && mail.length === 0) return { kind: 'answer', card: { lines: [], body: NOTHING } };

  const warning = turn && (await desk?.takeUp(turn.id));
  const assignment = turn && (await assignmentOf(team, turn));
  const card = { lines: warning ? [[warning]] : [], body: tasksText(state, agent, assignment, mail) };
  const isNews = mail.length > 0 || turn?.readRound !== turn?.round;
  if (!isNews) return { kind: 'answer', card };
  const action: Action = { kind: 'read', mail: mail.map(({ id }) => id), order: turn?.id };
  const markRead = (): Promise<unknown> => execute(team, { by, action });
  if (surface !== 'mcp' || mail.length > 0) return { kind: 'answer', card, afterwards: markRead };
  // A server outlives the call, so the agent need not wait for this push. If it fails, the order is only shown again.
  return { kind: 'answer', card, afterwards: async () => void Promise.allSettled([markRead()]) };
}

/**
 * As `showTasks`. A user's own conversation that calls a tool gets its role first, because nothing tells the server
 * that the conversation was cleared or compacted.
 */
export async function showInbox(call: Call, agent: string): Promise<Answer> {
  const tasks = await showTasks(call, agent);
  if (call.surface !== 'mcp' || !call.desk?.sit) return tasks;
  const body = paragraphs(roleText(call.team.state, agent, 'connected'), tasks.card.body);
  return { ...tasks, card: { ...tasks.card, body } };
}
