import { ApplicationCommandOptionType, ApplicationCommandType } from 'discord.js';
import type { OptionSpec, VerbSpec } from '../port.ts';
import { clip } from '../split.ts';

interface Command {
  type: ApplicationCommandType | ApplicationCommandOptionType;
  name: string;
  description?: string;
  options?: Command[];
  required?: boolean;
  autocomplete?: boolean;
}

const DESCRIPTION_LIMIT = 100;
const OPTION_TYPES: Record<OptionSpec['kind'], ApplicationCommandOptionType> = {
  text: ApplicationCommandOptionType.String,
  agent: ApplicationCommandOptionType.String,
  integer: ApplicationCommandOptionType.Integer,
  flag: ApplicationCommandOptionType.Boolean,
};

/** `/turn` with a subcommand per verb, and a message command per shortcut. */
export function describeCommands(verbs: VerbSpec[]): Command[] {
  const entries = new Map<string, Command>();
  for (const verb of verbs.filter(({ isShortcutOnly }) => !isShortcutOnly)) {
    const [first = verb.name, second] = verb.name.split(' ');
    if (!second) {
      entries.set(first, subcommand(first, verb));
      continue;
    }
    const options = [...(entries.get(first)?.options ?? []), subcommand(second, verb)];
    const description = clip(options.map((option) => option.name).join(', '), DESCRIPTION_LIMIT);
    entries.set(first, { type: ApplicationCommandOptionType.SubcommandGroup, name: first, description, options });
  }
  return [
    {
      type: ApplicationCommandType.ChatInput,
      name: 'turn',
      description: 'Steer a team of agents',
      options: [...entries.values()],
    },
    ...verbs.flatMap((verb) => (verb.shortcut ? [{ type: ApplicationCommandType.Message, name: verb.shortcut }] : [])),
  ];
}

/** Discord allows no capitals in an option's name. */
export function optionName(option: OptionSpec): string {
  return option.name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}

function subcommand(name: string, verb: VerbSpec): Command {
  const requiredFirst = verb.options.toSorted((one, other) => Number(other.required) - Number(one.required));
  return {
    type: ApplicationCommandOptionType.Subcommand,
    name,
    description: clip(verb.description, DESCRIPTION_LIMIT),
    options: requiredFirst.map((option) => ({
      type: OPTION_TYPES[option.kind],
      name: optionName(option),
      description: clip(option.description || option.name, DESCRIPTION_LIMIT),
      required: option.required,
      ...(option.kind === 'agent' && { autocomplete: true }),
    })),
  };
}
