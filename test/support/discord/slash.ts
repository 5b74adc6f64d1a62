import type { VerbSpec } from '../../../src/chat/port.ts';
import type { Command } from './world.ts';

export type Values = Record<string, string | number | boolean>;

const GROUP = 2;
const STRING = 3;
const INTEGER = 4;
const BOOLEAN = 5;

/** The subcommand that a line begins with, and what follows it. */
function findVerb(commands: Command[], line: string): { path: Command[]; options: Command[]; rest: string } {
  const path: Command[] = [];
  let options = commands.find((command) => command.name === 'turn')?.options ?? [];
  let rest = line;
  do {
    const [word, remainder] = firstWord(rest);
    const next = options.find((option) => option.name === word);
    if (!next) throw new Error(`Discord offers no command "/turn ${line}"`);
    path.push(next);
    options = next.options ?? [];
    rest = remainder;
  } while (path.at(-1)?.type === GROUP);
  return { path, options, rest };
}

/** Fills in a command's options from a typed line, as a person would in Discord's client. */
export function parseLine(commands: Command[], line: string, verbs: VerbSpec[]): { verb: string; values: Values } {
  const { path, options, rest: typed } = findVerb(commands, line);
  const verb = path.map((command) => command.name).join(' ');
  const values: Values = {};
  const rest = typed.replace(/(?:^|\s)--([\w-]+)(?=\s|$)(\s+(?!--)\S+)?/g, (whole, name, next = '') => {
    const option = options.find((option) => option.name === name);
    if (!option) return whole;
    values[name] = option.type === BOOLEAN ? true : typedValue(option, next.trim());
    return option.type === BOOLEAN ? next : '';
  });

  const open = inDeclaredOrder(
    options,
    verbs.find((spec) => spec.name === verb),
  ).filter((option) => option.type !== BOOLEAN && !(option.name in values));
  const texts = open.filter((option) => option.type === STRING && !option.autocomplete);
  const last = texts.find((option) => option.name === 'text') ?? texts.at(-1);
  let remaining = rest.trim();
  for (const option of open) {
    const [word, remainder] = option === last ? [remaining, ''] : firstWord(remaining);
    if (word === '' || (option.type === INTEGER && !option.required && !/^-?\d+$/.test(word))) continue;
    values[option.name] = typedValue(option, word);
    remaining = remainder;
  }
  if (remaining !== '') throw new Error(`"/turn ${verb}" has no option for "${remaining}"`);
  return { verb, values };
}

/** The interaction's `data`. The client sends no command that lacks a required option, except to complete one. */
export function commandData(commands: Command[], verb: string, values: Values, focused?: string): object {
  const { path, options } = findVerb(commands, verb);
  const missing = options.find((option) => option.required && !(option.name in values));
  if (missing && !focused) throw new Error(`Discord demands the option "${missing.name}" of "/turn ${verb}"`);
  let nested: object[] = Object.entries(values).map(([name, value]) => {
    const option = options.find((option) => option.name === name);
    if (!option) throw new Error(`"/turn ${verb}" has no option "${name}"`);
    if (name === focused && !option.autocomplete) throw new Error(`Discord does not complete "${name}"`);
    return { name, type: option.type, value, ...(name === focused && { focused: true }) };
  });
  for (const { name, type } of path.toReversed()) nested = [{ name, type, options: nested }];
  return { id: '1', type: 1, name: 'turn', options: nested };
}

/** Registration moves required options to the front. Without the spec, an optional `agent` is taken to come first. */
function inDeclaredOrder(options: Command[], spec: VerbSpec | undefined): Command[] {
  const declared = spec?.options.map((option) => option.name.toLowerCase());
  const rank = ({ name, required }: Command): number =>
    declared?.indexOf(name.replaceAll('-', '')) ?? Number(required || name !== 'agent');
  return options.toSorted((one, other) => rank(one) - rank(other));
}

function typedValue(option: Command, word: string): string | number {
  if (option.type !== INTEGER) return word;
  if (!/^-?\d+$/.test(word)) throw new Error(`Discord takes only a whole number for "${option.name}"`);
  return Number(word);
}

function firstWord(text: string): [word: string, rest: string] {
  const [, word = '', rest = ''] = /^\s*(\S*)\s*(.*)$/s.exec(text) ?? [];
  return [word, rest];
}
