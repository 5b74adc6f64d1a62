import type { Card, Span } from './card.ts';

export function redactCard(card: Card, redact: (text: string) => string): Card {
  const redactSpan = (span: Span): Span =>
    typeof span === 'string' ? redact(span) : { ...span, text: redact(span.text) };
  return { ...card, lines: card.lines.map((line) => line.map(redactSpan)), body: card.body && redact(card.body) };
}
