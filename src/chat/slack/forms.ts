import type { InputBlock, ModalView, PlainTextOption } from '@slack/web-api';
import { z } from 'zod';
import type { Field, Form } from '../../views/card.ts';
import { label } from './render.ts';

/** An input holds 3,000 characters. The rest is room to add to it. */
const PART_CHARS = 2500;
const MAX_CHOICES = 100;

export const formValues = z.record(
  z.string(),
  z.record(
    z.string(),
    z.object({ value: z.string().nullish(), selected_option: z.object({ value: z.string() }).nullish() }),
  ),
);

const originSchema = z.object({ channel: z.string(), responseUrl: z.string().optional() });

/** Where an invocation began, and so where its answer goes. */
export type Origin = z.infer<typeof originSchema>;

interface Part {
  text: string;
  /** Whether a line break was taken out before it. */
  startsLine: boolean;
}

/** A long value, such as an agent's instruction, is spread over several inputs and joined again on submit. */
function splitValue(value: string, startsLine = false): Part[] {
  if (value.length <= PART_CHARS) return [{ text: value, startsLine }];
  const head = value.slice(0, PART_CHARS).replace(/\p{Surrogate}$/u, '');
  const lineEnd = head.lastIndexOf('\n');
  if (lineEnd <= 0) return [{ text: head, startsLine }, ...splitValue(value.slice(head.length))];
  return [{ text: head.slice(0, lineEnd), startsLine }, ...splitValue(value.slice(lineEnd + 1), true)];
}

function textInputs(field: Field): InputBlock[] {
  return splitValue(field.value ?? '').map((part, index) => ({
    type: 'input',
    block_id: index === 0 ? field.name : `${field.name}/${index}/${part.startsLine ? 'line' : 'cut'}`,
    label: label(index === 0 ? field.label : `${field.label} (continued)`, 2000),
    optional: index > 0 || field.optional === true,
    element: {
      type: 'plain_text_input',
      action_id: field.name,
      multiline: field.kind === 'text',
      initial_value: part.text || undefined,
    },
  }));
}

function inputs(field: Field): InputBlock[] {
  const choices = field.kind === 'choice' ? (field.choices ?? []) : [];
  if (choices.length === 0 || choices.length > MAX_CHOICES) return textInputs(field);
  const options = choices.map((choice): PlainTextOption => ({ text: label(choice, 75), value: choice }));
  const initial_option = options.find((option) => option.value === field.value);
  return [
    {
      type: 'input',
      block_id: field.name,
      label: label(field.label, 2000),
      optional: field.optional === true,
      element: { type: 'static_select', action_id: field.name, options, initial_option },
    },
  ];
}

/** A submission does not say where the form was opened, so the form carries that. */
export function renderForm(form: Form, origin: Origin): ModalView {
  return {
    type: 'modal',
    callback_id: form.id,
    private_metadata: JSON.stringify(origin),
    title: label(form.title, 24),
    submit: label('Send', 24),
    close: label('Cancel', 24),
    blocks: form.fields.flatMap(inputs),
  };
}

export function readOrigin(privateMetadata: string): Origin {
  return originSchema.parse(JSON.parse(privateMetadata));
}

export function readAnswers(values: z.infer<typeof formValues>): Record<string, string> {
  const parts = Object.entries(values).flatMap(([blockId, elements]) => {
    return Object.entries(elements).map(([name, { value, selected_option }]) => {
      const [, index = '0', joint] = blockId.slice(name.length).split('/');
      const text = selected_option?.value ?? value ?? '';
      return { name, index: Number(index), text: joint === 'line' ? `\n${text}` : text };
    });
  });
  const answers = new Map<string, string>();
  for (const { name, text } of parts.sort((a, b) => a.index - b.index)) {
    answers.set(name, (answers.get(name) ?? '') + text);
  }
  return Object.fromEntries(answers);
}
