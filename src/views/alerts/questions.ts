import type { AlertOf } from '../../rules/alert.ts';
import { coverOf } from '../../rules/permission-scope.ts';
import { type Card, note } from '../card.ts';
import { fenced } from '../markdown.ts';
import { button } from './buttons.ts';

const LABEL_CHARS = 70;

export function questionCard({ question }: AlertOf<'question'>): Card {
  const { id, from, kind, text, choices = [] } = question;
  if (kind === 'permission') {
    const buttons = [
      button('Allow once', `permit ${id} once`),
      button('Always for this agent', `permit ${id} always`),
      button('Deny', `permit ${id} deny`),
    ];
    const asking = note(`The ${from} asks for permission. "Always" covers ${coverOf(text)}.`);
    return { ...asking, body: fenced(text), buttons };
  }
  const labels = choices.map((choice) => Array.from(choice).slice(0, LABEL_CHARS).join(''));
  const buttons = labels.map((label, index) => button(label, `answer ${id} ${index + 1}`));
  return { ...note(`The ${from} has a question. Reply here to answer.`), body: text, buttons };
}
