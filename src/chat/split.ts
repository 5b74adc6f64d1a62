import { type Card, type Line, lineText, plainText, type Span } from '../views/card.ts';

const MAX_PARTS = 3;
const FENCE = /^[ \t]*(`{3,}(?=[^`]*$)|~{3,})(.*)$/;
const CUT_MARK = ' …';

/** The posts that carry a card, each within `maxChars`. The last one has the buttons and the files. */
export function splitCard(card: Card, maxChars: number): Card[] {
  const text = plainText(card);
  if (text.length <= maxChars) return [card];

  const parts: Card[] = [];
  let rest: Card = { lines: card.lines, body: card.body?.trimEnd() };
  while (plainText(rest).length > maxChars) {
    if (parts.length === MAX_PARTS - 1) {
      const whole = { name: 'message.md', bytes: new TextEncoder().encode(text) };
      const files = [whole, ...(card.files ?? [])];
      return [...parts.slice(0, 1), { lines: [['The whole text is in ', whole.name]], buttons: card.buttons, files }];
    }
    const [part, remainder] = takePart(rest, maxChars);
    parts.push(part);
    rest = remainder;
  }
  const last = plainText(rest).trim() === '' ? parts.pop() : rest;
  return [...parts, { ...card, ...last, body: last?.body }];
}

/** The card's beginning, with its buttons and files. */
export function cutToFit(card: Card, maxChars: number): Card {
  if (plainText(card).length <= maxChars) return card;
  const [{ lines, body }] = takePart(card, maxChars - CUT_MARK.length - 1);
  if (body) return { ...card, lines, body: `${body}\n${CUT_MARK}` };
  return { ...card, lines: [...lines, [CUT_MARK]], body: undefined };
}

/** Cuts to a limit in UTF-16 units, without splitting a character. */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return `${text.slice(0, maxChars - 1).replace(/\p{Surrogate}$/u, '')}…`;
}

function takePart(card: Card, maxChars: number): [Card, Card] {
  const lines: Line[] = [];
  let room = maxChars;
  for (const [index, line] of card.lines.entries()) {
    const { length } = lineText(line);
    if (length <= room) {
      lines.push(line);
      room -= length + 1;
      continue;
    }
    const later = card.lines.slice(index + 1);
    if (room < maxChars / 2) return [{ lines }, { lines: [line, ...later], body: card.body }];
    const [head, tail] = cutLine(line, room);
    return [{ lines: [...lines, head] }, { lines: [tail, ...later], body: card.body }];
  }
  if (!card.body || room < maxChars / 4) return [{ lines }, { lines: [], body: card.body }];
  const [head, tail] = cutBody(card.body, room);
  return [
    { lines, body: head },
    { lines: [], body: tail },
  ];
}

function cutLine(line: Line, room: number): [Line, Line] {
  const text = lineText(line);
  const at = cutPoint(text, room);
  const head: Line = [];
  const tail: Line = [];
  let offset = 0;
  for (const span of line) {
    const spanText = lineText([span]);
    const inHead = Math.max(0, at - offset);
    if (inHead > 0) head.push(withText(span, spanText.slice(0, inHead)));
    if (inHead < spanText.length) tail.push(withText(span, spanText.slice(inHead)));
    offset += spanText.length;
  }
  return [head, tail];
}

function withText(span: Span, text: string): Span {
  return typeof span === 'string' ? text : { ...span, text };
}

function cutBody(body: string, room: number): [string, string] {
  let at = cutPoint(body, room);
  let fence = openFence(body.slice(0, at));
  if (fence) {
    // A block that begins late in this part moves to the next one whole.
    at = fence.start > room / 2 ? fence.start : cutPoint(body, room - fence.marks.length - 1);
    fence = openFence(body.slice(0, at));
  }
  const head = body.slice(0, at);
  const tail = body.slice(at);
  const isClosable = fence !== undefined && at + fence.marks.length < room;
  if (!fence || !isClosable) return [head.trimEnd(), tail.replace(/^(\r?\n)+/, '')];
  return [`${head.replace(/\n$/, '')}\n${fence.marks}`, `${fence.marks}${fence.language}\n${tail}`];
}

/** The code block that is still open at the end of the text. */
function openFence(text: string): { start: number; marks: string; language: string } | undefined {
  let open: ReturnType<typeof openFence>;
  let start = 0;
  for (const line of text.split('\n')) {
    const [, marks, after = ''] = FENCE.exec(line.trimEnd()) ?? [];
    if (marks && !open) open = { start, marks, language: /^[\w+#-]{0,20}$/.test(after) ? after : '' };
    else if (open && marks?.startsWith(open.marks) && after === '') open = undefined;
    start += line.length + 1;
  }
  return open;
}

/** After the last paragraph, line or word that ends in the second half of the room, or else between characters. */
function cutPoint(text: string, room: number): number {
  const fitting = text.slice(0, Math.max(room, 2));
  for (const gap of ['\n\n', '\n', ' ']) {
    const index = fitting.lastIndexOf(gap);
    if (index >= room / 2) return index + gap.length;
  }
  return /[\uD800-\uDBFF]$/.test(fitting) ? fitting.length - 1 : fitting.length;
}
