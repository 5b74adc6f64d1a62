import type { Field, Form } from '../../views/card.ts';
import { looksAlike } from './channels.ts';
import type { Row } from './render.ts';

/** A form that is being filled in, one line to a field. */
export class OpenForm {
  readonly form: Form;
  readonly channel: string;
  readonly answers: Record<string, string> = {};
  #index = 0;

  constructor(form: Form, channel: string) {
    this.form = form;
    this.channel = channel;
  }

  overview(): Row[] {
    const fields = this.form.fields.flatMap(({ name, label, value }) => [
      { label: 'field', text: `${name}: ${label}` },
      ...(value ? [{ label: 'now', text: value }] : []),
    ]);
    const keys = { label: 'keys', text: 'End a line with " \\" to go on in the next. /cancel leaves the form.' };
    return [{ label: 'turnbot', text: this.form.title }, ...fields, keys];
  }

  /** Undefined once every field is answered. */
  question(): Row | undefined {
    const field = this.form.fields[this.#index];
    if (!field) return undefined;
    const hints = [];
    if (field.choices) hints.push(`one of ${field.choices.join(', ')}`);
    if (field.value) hints.push('Enter keeps it');
    if (field.optional) hints.push(field.value ? '- clears it' : 'Enter skips it');
    return { label: field.name, text: hints.length > 0 ? `${field.label} (${hints.join('; ')})` : field.label };
  }

  /** False for a line that is no valid answer, which leaves the same question open. */
  answer(line: string): boolean {
    const field = this.form.fields[this.#index];
    const value = field && answerTo(field, line.trim());
    if (!field || value === undefined) return false;
    this.answers[field.name] = value;
    this.#index++;
    return true;
  }
}

function answerTo(field: Field, typed: string): string | undefined {
  if (typed === '-' && field.optional) return '';
  if (typed === '') return field.value || (field.optional ? '' : undefined);
  if (field.kind !== 'choice') return typed;
  const choices = field.choices ?? [];
  return choices.includes(typed) ? typed : choices.find((choice) => looksAlike(choice, typed));
}
