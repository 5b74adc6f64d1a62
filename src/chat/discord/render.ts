import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type APIComponentInLabel,
  type APIModalInteractionResponseCallbackData,
  ButtonStyle,
  ComponentType,
  type RawFile,
  type RESTPostAPIChannelMessageJSONBody,
  TextInputStyle,
} from 'discord.js';
import { type Button, type Card, type Field, type Form, lineText, plainText } from '../../views/card.ts';
import { clip } from '../split.ts';
import { escapeMentions, escapeText, renderLine } from './markup.ts';

const CONTENT_LIMIT = 2000;
const EMBED_LIMIT = 4096;
const INPUT_LIMIT = 4000;
const CHOICE_LIMIT = 25;
const BUTTONS_IN_ROW = 5;
const BUTTON_STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger } as const;

/** Ordinary text of this length fits `content`, and an embed holds it even with every character escaped. */
export const MAX_CHARS = 1800;

export interface Rendered {
  body: Pick<RESTPostAPIChannelMessageJSONBody, 'content' | 'components' | 'allowed_mentions' | 'attachments'> & {
    embeds: { description: string }[];
  };
  files: RawFile[];
}

interface Frame {
  /** Markup that goes before the text. */
  badge?: string;
  mentions?: string[];
  tag?: string;
}

/** Every field is set even when empty, because an edit keeps what it does not name. */
export function renderCard(card: Card, { badge, mentions = [], tag }: Frame = {}): Rendered {
  const lead = joinPresent([badge, ...mentions.map((id) => `<@${id}>`)], ' ');
  const body = escapeMentions(card.body ?? '');
  const styled = joinPresent([card.lines.map(renderLine).join('\n'), body], '\n');
  const files = (card.files ?? []).map((file) => ({ name: file.name, data: Buffer.from(file.bytes) }));
  const embeds = [];

  // A heading, a list or a quote at the start of the body works only at the start of a line.
  const text = joinPresent([lead, styled], card.lines.length > 0 ? ' ' : '\n');
  let content = joinPresent([text, tag], ' ');
  if (content.length > CONTENT_LIMIT) {
    content = joinPresent([lead, tag], ' ');
    const unstyled = joinPresent([escapeText(card.lines.map(lineText).join('\n')), body], '\n');
    const description = [styled, unstyled].find((version) => version.length <= EMBED_LIMIT);
    if (description) embeds.push({ description });
    else files.push({ name: 'message.md', data: Buffer.from(plainText(card)) });
  }

  return {
    body: {
      content,
      embeds,
      components: buttonRows(card.buttons ?? []),
      attachments: files.map((file, index) => ({ id: String(index), filename: file.name })),
      allowed_mentions: mentions.length > 0 ? { parse: [], users: mentions } : { parse: [] },
    },
    files,
  };
}

/** Undefined if a value is too long for Discord's input: saving it cut short would lose the rest. */
export function renderForm(form: Form): APIModalInteractionResponseCallbackData | undefined {
  if (form.fields.some((field) => (field.value?.length ?? 0) > INPUT_LIMIT)) return undefined;
  return {
    custom_id: form.id,
    title: form.title,
    components: form.fields.map((field) => ({
      type: ComponentType.Label,
      label: field.label,
      component: renderInput(field),
    })),
  };
}

function renderInput(field: Field): APIComponentInLabel {
  const common = { custom_id: field.name, required: !field.optional };
  const choices = field.choices ?? [];
  if (field.kind === 'choice' && choices.length > 0 && choices.length <= CHOICE_LIMIT) {
    const options = choices.map((value) => ({ label: value, value, default: value === field.value }));
    return { ...common, type: ComponentType.StringSelect, options };
  }
  return {
    ...common,
    type: ComponentType.TextInput,
    style: field.kind === 'text' ? TextInputStyle.Paragraph : TextInputStyle.Short,
    value: field.value || undefined,
    placeholder: clip(choices.join(', '), 100) || undefined,
  };
}

function buttonRows(buttons: Button[]): APIActionRowComponent<APIButtonComponent>[] {
  const rows: APIActionRowComponent<APIButtonComponent>[] = [];
  for (let start = 0; start < buttons.length; start += BUTTONS_IN_ROW) {
    rows.push({
      type: ComponentType.ActionRow,
      components: buttons.slice(start, start + BUTTONS_IN_ROW).map((button) => ({
        type: ComponentType.Button,
        style: button.style ? BUTTON_STYLES[button.style] : ButtonStyle.Secondary,
        label: clip(button.label, 80),
        custom_id: button.action,
      })),
    });
  }
  return rows;
}

function joinPresent(parts: (string | undefined)[], separator: string): string {
  return parts.filter(Boolean).join(separator);
}
