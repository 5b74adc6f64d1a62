import { ApplicationCommandOptionType, InteractionType } from 'discord.js';
import { z } from 'zod';
import type { Input, VerbSpec } from '../port.ts';
import { optionName } from './commands.ts';
import { channelSchema, userSchema, wordsSchema } from './payloads.ts';
import { type Directory, resolveCodes, toWords } from './words.ts';

const optionSchema = z.object({
  name: z.string(),
  type: z.number(),
  value: z.union([z.string(), z.number(), z.boolean()]).optional(),
  focused: z.boolean().optional(),
  get options() {
    return z.array(optionSchema).optional();
  },
});

const inputSchema = z.object({
  custom_id: z.string().optional(),
  value: z.string().nullish(),
  values: z.array(z.string()).optional(),
});

export const interactionSchema = z.object({
  id: z.string(),
  token: z.string(),
  type: z.number(),
  guild_id: z.string().optional(),
  channel_id: z.string().optional(),
  channel: channelSchema.optional(),
  member: z.object({ user: userSchema }).optional(),
  user: userSchema.optional(),
  data: z.object({
    name: z.string().optional(),
    options: z.array(optionSchema).default([]),
    custom_id: z.string().default(''),
    target_id: z.string().optional(),
    components: z
      .array(z.object({ component: inputSchema.optional(), components: z.array(inputSchema).default([]) }))
      .default([]),
    resolved: z
      .object({
        users: z.record(z.string(), userSchema).optional(),
        messages: z.record(z.string(), wordsSchema).optional(),
      })
      .optional(),
  }),
});

export type Interaction = z.infer<typeof interactionSchema>;
type Option = z.infer<typeof optionSchema>;

const NESTING_TYPES = [ApplicationCommandOptionType.Subcommand, ApplicationCommandOptionType.SubcommandGroup];

export function toInput({ type, data }: Interaction, verbs: VerbSpec[], directory: Directory): Input {
  if (type === InteractionType.MessageComponent) return { kind: 'button', action: data.custom_id };
  if (type === InteractionType.ModalSubmit) return { kind: 'form', id: data.custom_id, answers: answersOf(data) };

  const target = data.target_id && data.resolved?.messages?.[data.target_id];
  if (target) {
    const verb = verbs.find((spec) => spec.shortcut === data.name)?.name ?? '';
    return { kind: 'shortcut', verb, message: toWords(target, directory) };
  }

  const { path, given } = descend(data.options);
  const verb = path.join(' ');
  const specs = verbs.find((spec) => spec.name === verb)?.options ?? [];
  const users = Object.values(data.resolved?.users ?? {});
  const options: Record<string, string | number | boolean> = {};
  for (const { name, value } of given) {
    if (value === undefined) continue;
    const declaredName = specs.find((spec) => optionName(spec) === name)?.name ?? name;
    options[declaredName] = typeof value === 'string' ? resolveCodes(value, users, directory) : value;
  }
  return { kind: 'options', verb, options };
}

/** What has been typed so far into the option that is being completed. */
export function typedSoFar({ data }: Interaction): string {
  return String(descend(data.options).given.find((option) => option.focused)?.value ?? '');
}

function descend(options: Option[], path: string[] = []): { path: string[]; given: Option[] } {
  const [first] = options;
  if (!first || !NESTING_TYPES.includes(first.type)) return { path, given: options };
  return descend(first.options ?? [], [...path, first.name]);
}

function answersOf(data: Interaction['data']): Record<string, string> {
  const inputs = data.components.flatMap((row) => row.component ?? row.components);
  return Object.fromEntries(inputs.map((input) => [input.custom_id, input.value ?? input.values?.[0] ?? '']));
}
