import { exactName } from '../rules/names.ts';
import { type Mail, mailSchema, type Order, orderSchema } from '../rules/state.ts';
import { findingLine, takenBackText } from '../views/findings.ts';

const TIMES = ['at', 'createdAt', 'startedAt', 'finishedAt'];
const TURN_CHARS = 2000;
const RESULT_HEADING = '\n\n## Result\n\n';

/** Each value is one line of JSON, which is also YAML. Nothing in it can be taken for a key or for the closing line. */
function withFrontMatter(fields: object, body: string): string {
  const lines = Object.entries(fields).flatMap(([key, value]) => {
    if (value === undefined) return [];
    return `${key}: ${JSON.stringify(TIMES.includes(key) ? new Date(value) : value)}\n`;
  });
  return `---\n${lines.join('')}---\n\n${body}\n`;
}

function splitFrontMatter(file: string): { fields: Record<string, unknown>; body: string } {
  const end = file.indexOf('\n---\n\n');
  const fields: Record<string, unknown> = {};
  for (const line of file.slice('---\n'.length, end).split('\n')) {
    const colon = line.indexOf(': ');
    const key = line.slice(0, colon);
    const value = JSON.parse(line.slice(colon + 2));
    fields[key] = TIMES.includes(key) ? Date.parse(value) : value;
  }
  return { fields, body: file.slice(end + '\n---\n\n'.length, -1) };
}

export function formatOrder(order: Order): string {
  const { text, result, ...fields } = orderSchema.parse(order);
  const toFix = [order.report ?? [], (order.findings ?? []).map((finding) => `- ${findingLine(finding)}`)].flat();
  let after = toFix.length > 0 ? `\n\n## What went wrong\n\n${toFix.join('\n')}` : '';
  if (order.takenBack) after += `\n\n${takenBackText(order.takenBack)}`;
  if (order.summary !== undefined) after = RESULT_HEADING + (result ?? order.summary);
  return withFrontMatter({ ...fields, textChars: text.length }, text + after);
}

export function parseOrder(file: string): Order {
  const { fields, body } = splitFrontMatter(file);
  const textChars = Number(fields.textChars);
  const result = fields.summary === undefined ? undefined : body.slice(textChars + RESULT_HEADING.length);
  const text = body.slice(0, textChars);
  return orderSchema.parse({ ...fields, text, result: result === fields.summary ? undefined : result });
}

export function isOrderFile(file: string): boolean {
  return /^---\nid: \d+\n[\s\S]*\ntextChars: \d+\n---\n\n/.test(file);
}

export function formatMail(mail: Mail): string {
  const { text, ...fields } = mailSchema.parse(mail);
  return withFrontMatter(fields, text);
}

export function parseMail(file: string): Mail {
  const { fields, body } = splitFrontMatter(file);
  return mailSchema.parse({ ...fields, text: body });
}

export type TurnLine =
  { kind: 'none' } | { kind: 'agent'; agent: string; order?: number } | { kind: 'broken'; reason: string };

/** An order that waits for the gates is not shown, since a plain-git agent would take that for their refusal. */
export function formatTurn(turn: Order | null): string {
  return turn && !turn.awaitsGates ? `${turn.agent} ${turn.id}\n` : 'none\n';
}

export function parseTurn(file: string | undefined, agents: string[]): TurnLine {
  if (file === undefined) return { kind: 'broken', reason: '.turnbot/TURN is missing' };
  if (file.length > TURN_CHARS) return { kind: 'broken', reason: '.turnbot/TURN must have one short line only' };
  const lines = file.split(/\r\n?|\n/).map((line, index) => ({ number: index + 1, text: line.trim() }));
  const [line, second] = lines.filter(({ text }) => text !== '');
  const broken = (at: number, why: string): TurnLine => ({
    kind: 'broken',
    reason: `.turnbot/TURN, line ${at}: ${why}`,
  });
  if (!line) return { kind: 'broken', reason: '.turnbot/TURN is empty' };
  if (file.includes('\0')) return broken(1, 'it is not saved as UTF-8');
  const marker = lines.find(({ text }) => text.startsWith('<<<<<<<'));
  if (marker) return broken(marker.number, 'it holds conflict markers');
  if (second) return broken(second.number, 'it must have one line only');
  if (line.text.toLowerCase() === 'none') return { kind: 'none' };

  const [, name = '', order] = /^(.*?)(?:\s+(\d{1,9}))?$/s.exec(line.text) ?? [];
  const agent = exactName(agents, name);
  if (!agent) return broken(line.number, `the team has no agent ${JSON.stringify(name.slice(0, 40))}`);
  return { kind: 'agent', agent, order: order === undefined ? undefined : Number(order) };
}
