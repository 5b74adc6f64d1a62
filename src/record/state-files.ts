import * as z from 'zod';
import { OWNER } from '../rules/names.ts';
import { agentNames, openOrders } from '../rules/queries.ts';
import { shortId } from '../rules/short-id.ts';
import { alignAgents, newState, type Order, type State, standingSchema } from '../rules/state.ts';
import { formatMail, formatOrder, formatTurn, isOrderFile, parseMail, parseOrder, parseTurn } from './documents.ts';
import { FORMAT, mailPath, ORDERS_FOLDER, orderPath, RecordError, STATE_FILE, TURN_FILE } from './layout.ts';
import type { Objects, Oid } from './objects.ts';
import { readSettings } from './settings.ts';
import { type Edits, entryAt, fileOf, isRegular, namesAt, textAt } from './trees.ts';

const stateFileSchema = z.object({
  // Format 2 only adds fields to format 1, so one schema reads both.
  format: z.literal([1, FORMAT]),
  turn: z.number().nullable(),
  queue: z.array(z.number()),
  mail: z.array(z.object({ to: z.string(), id: z.number() })),
  ...standingSchema.shape,
});

function formatState(state: State): string {
  const { turn, queue } = state;
  const fields = stateFileSchema.parse({
    ...state,
    format: FORMAT,
    turn: turn?.id ?? null,
    queue: queue.map(({ id }) => id),
  });
  const show = (key: string, value: unknown): string =>
    key === 'agents' && Array.isArray(value)
      ? `[\n${value.map((agent) => `    ${JSON.stringify(agent)}`).join(',\n')}\n  ]`
      : JSON.stringify(value);
  const lines = Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : `  "${key}": ${show(key, value)}`,
  );
  return `{\n${lines.join(',\n')}\n}\n`;
}

/** The files that differ between two states. Unchanged orders and mail are the same objects, and cost nothing. */
export function recordEdits(objects: Objects, before: State | undefined, after: State, closed: Order[]): Edits {
  const edits: Edits = new Map([[STATE_FILE, fileOf(objects, formatState(after))]]);
  // A broken TURN is left as it was found, until an owner has it repaired.
  if (after.broken?.kind !== 'turn') edits.set(TURN_FILE, fileOf(objects, formatTurn(after.turn)));

  const unchanged = new Set(before ? [...openOrders(before), ...before.mail] : []);
  // Round 0 with the turn is an order that only a hand-written TURN spoke of.
  if (before?.turn?.round === 0) unchanged.delete(before.turn);
  for (const order of [...closed, ...openOrders(after)]) {
    if (!unchanged.has(order)) edits.set(orderPath(order.id), fileOf(objects, formatOrder(order)));
  }
  const stillThere = new Set(after.mail);
  for (const mail of before?.mail ?? []) {
    if (!stillThere.has(mail)) edits.set(mailPath(mail), undefined);
  }
  for (const mail of after.mail) {
    if (!unchanged.has(mail)) edits.set(mailPath(mail), fileOf(objects, formatMail(mail)));
  }
  return edits;
}

export async function readOrder(objects: Objects, commit: Oid, id: number, repairs: Edits): Promise<Order | undefined> {
  const path = orderPath(id);
  const entry = repairs.has(path) ? repairs.get(path) : await entryAt(objects, commit, path);
  const file = isRegular(entry) ? await objects.text(entry.oid) : undefined;
  return file !== undefined && isOrderFile(file) ? parseOrder(file) : undefined;
}

async function highestOrder(objects: Objects, commit: Oid): Promise<number> {
  const highest = async (folder: string): Promise<number> => {
    const numbers = (await namesAt(objects, commit, folder)).map((name) => Number(/^\d{1,9}(?!\d)/.exec(name)));
    return numbers.reduce((most, number) => Math.max(most, number || 0), 0);
  };
  return highest(`${ORDERS_FOLDER}/${await highest(ORDERS_FOLDER)}`);
}

/** A record that turnbot has never written to. */
async function readHandWritten(objects: Objects, commit: Oid): Promise<State> {
  const state = newState(await readSettings(objects, commit));
  const line = parseTurn(await textAt(objects, commit, TURN_FILE), agentNames(state));
  state.next.order = (await highestOrder(objects, commit)) + 1;
  if (line.kind === 'broken') state.broken = { kind: 'turn', commit, reason: line.reason };
  if (line.kind !== 'agent') return state;

  const id = line.order ?? state.next.order;
  const text = (await textAt(objects, commit, orderPath(id)))?.trim() || 'Carry on with your work.';
  const createdAt = (await objects.commit(commit)).author.at;
  state.turn = { id, agent: line.agent, from: OWNER, status: 'open', createdAt, startedAt: createdAt, round: 0, text };
  state.next.order = Math.max(state.next.order, id + 1);
  return state;
}

async function parseFile<Parsed>(
  objects: Objects,
  commit: Oid,
  path: string,
  parse: (file: string) => Parsed,
): Promise<Parsed> {
  const file = await textAt(objects, commit, path);
  try {
    return parse(file ?? '');
  } catch (cause) {
    throw new RecordError(`${path} is ${file === undefined ? 'missing' : 'damaged'} in commit ${shortId(commit)}`, {
      cause,
    });
  }
}

/** The state as a commit has it. The caller decides whether that commit is to be believed. */
export async function readState(objects: Objects, commit: Oid): Promise<{ state: State; format: number }> {
  const file = await textAt(objects, commit, STATE_FILE);
  if (file === undefined) return { state: await readHandWritten(objects, commit), format: FORMAT };
  if (Number(/"format": *(\d+)/.exec(file)?.[1]) > FORMAT) {
    throw new RecordError('This record is in a newer format than this turnbot knows. Upgrade turnbot');
  }
  const { format, turn, queue, mail, ...standing } = await parseFile(objects, commit, STATE_FILE, (json) =>
    stateFileSchema.parse(JSON.parse(json)),
  );
  const order = (id: number): Promise<Order> => parseFile(objects, commit, orderPath(id), parseOrder);
  const [settings, running, queued, unread] = await Promise.all([
    readSettings(objects, standing.proposal?.approved ?? commit),
    turn === null ? null : order(turn),
    Promise.all(queue.map(order)),
    Promise.all(mail.map((named) => parseFile(objects, commit, mailPath(named), parseMail))),
  ]);
  const agents = alignAgents(standing.agents, settings);
  return { state: { ...standing, settings, agents, turn: running, queue: queued, mail: unread }, format };
}

/** The branch that the record at this commit calls the team's. Undefined if it does not say, or cannot be read. */
export async function branchInRecord(objects: Objects, commit: Oid): Promise<string | undefined> {
  const quoted = /^ {2}"branch": ("(?:[^"\\\p{Cc}]|\\")*")/mu.exec(
    (await textAt(objects, commit, STATE_FILE)) ?? '',
  )?.[1];
  return quoted === undefined ? undefined : String(JSON.parse(quoted));
}
