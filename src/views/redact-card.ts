import type { Attachment, Card, Span } from './card.ts';

export interface Redactor {
  redact(text: string): string;
  /** Undefined if it holds a secret that cannot be taken out. */
  redactFile(bytes: Uint8Array): Uint8Array | undefined;
}

export function redactCard(card: Card, { redact, redactFile }: Redactor): Card {
  const redactSpan = (span: Span): Span =>
    typeof span === 'string' ? redact(span) : { ...span, text: redact(span.text) };
  const lines = card.lines.map((line) => line.map(redactSpan));
  const files = card.files?.flatMap((file): Attachment[] => {
    const [name, bytes] = [redact(file.name), redactFile(file.bytes)];
    if (!bytes) lines.push([`${name} holds what looks like a secret, so I left it out.`]);
    return bytes ? [{ name, bytes }] : [];
  });
  return { ...card, lines, files, body: card.body && redact(card.body) };
}
