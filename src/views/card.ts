/** A plain string is literal text: whatever it holds, no chat may read it as markup or as a mention. */
export type Span =
  | string
  | { kind: 'strong'; text: string }
  | { kind: 'code'; text: string }
  | { kind: 'link'; text: string; url: string };

export type Line = Span[];

export interface Button {
  label: string;
  /** Comes back unchanged when the button is pressed. At most 90 characters, and unique in its card. */
  action: string;
  style?: 'primary' | 'danger';
}

export interface Attachment {
  name: string;
  bytes: Uint8Array;
}

/** A message as neutral data. Each chat renders it, and `plainText` is its fallback. */
export interface Card {
  lines: Line[];
  /** Markdown below the lines, often an agent's. It keeps its formatting, but can mention nobody. */
  body?: string;
  /** At most ten. */
  buttons?: Button[];
  files?: Attachment[];
}

export interface Field {
  name: string;
  /** At most 45 characters. */
  label: string;
  kind: 'line' | 'text' | 'choice';
  choices?: string[];
  value?: string;
  optional?: boolean;
}

export interface Form {
  /** Comes back unchanged with the answers. At most 90 characters. */
  id: string;
  /** At most 24 characters. */
  title: string;
  /** At most five, which is all that Discord shows. */
  fields: Field[];
}

export const strong = (text: string): Span => ({ kind: 'strong', text });
export const code = (text: string): Span => ({ kind: 'code', text });

/** A card of plain sentences, one to a line. */
export function note(...sentences: string[]): Card {
  return { lines: sentences.map((sentence) => [sentence]) };
}

export function lineText(line: Line): string {
  return line.map((span) => (typeof span === 'string' ? span : span.text)).join('');
}

export function plainText(card: Card): string {
  const lines = card.lines.map(lineText);
  return (card.body ? [...lines, card.body] : lines).join('\n');
}
