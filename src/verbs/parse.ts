import { nearestName } from '../rules/names.ts';
import { type Refusal, refuse } from '../rules/refusal.ts';
import { type Parameter, parametersOf, usageOf } from './parameters.ts';
import type { Verb } from './verb.ts';
import { type Words, wordsOfArgv } from './words.ts';

export interface Parsed {
  kind: 'parsed';
  verb: Verb;
  given: Record<string, unknown>;
}

export interface Grammar {
  verbs: Verb[];
  prefix: string;
  /** Given in an agent's channel, where the agent may be left out. */
  namesAgent?(word: string): boolean;
}

export function misuse(problem: string, prefix: string, verb?: Verb): Refusal {
  const hint = verb ? `Type: ${prefix} ${usageOf(verb)}` : `See: ${prefix} help`;
  return refuse({ why: 'other', message: `${problem} ${hint}`, isUsage: true });
}

function tidy(word: string | undefined): string {
  return (word ?? '').toLowerCase().replace(/[:.,!?]$/, '');
}

/** Words that people try, and that are spelt most like some other verb. */
const MEANT = new Map([
  ['stop', 'pause, cancel, or agent stop'],
  ['continue', 'resume'],
]);

function takeVerb(words: Words, { verbs, prefix }: Grammar): Verb | Refusal {
  const first = tidy(words.take());
  const inGroup = verbs.find(({ name }) => name === `${first} ${tidy(words.peek())}`);
  if (inGroup) words.take();
  const group = verbs.filter(({ name }) => name.startsWith(`${first} `));
  const isAmbiguous = MEANT.has(first) && words.peek() === undefined;
  const byLastWord = isAmbiguous ? [] : verbs.filter(({ name }) => name.endsWith(` ${first}`));
  const verb =
    inGroup ??
    verbs.find(({ name }) => name === first) ??
    group.find(({ isGroupDefault }) => isGroupDefault) ??
    (byLastWord.length === 1 ? byLastWord[0] : undefined);
  if (verb) return verb;
  if (group.length > 0) return misuse(`Type one of: ${group.map(({ name }) => name).join(', ')}.`, prefix);
  const names = verbs.map(({ name }) => name);
  const near = MEANT.get(first) ?? nearestName(names, first);
  return misuse(`There is no command "${first.slice(0, 40)}".${near ? ` Did you mean ${near}?` : ''}`, prefix);
}

/** Phones turn `--` into a dash. */
const OPTION = /^(--|[—–]-?)(\p{L}[\w-]*)(?:=(.*))?$/su;
const FLAG_VALUES = new Map([
  ['true', true],
  ['yes', true],
  ['false', false],
  ['no', false],
]);

interface Option {
  typed: string;
  parameter?: Parameter;
  inline?: string;
}

/** The next word, if it is meant as an option. */
function peekOption(words: Words, parameters: Parameter[]): Option | undefined {
  const [, dashes, typed, inline] = OPTION.exec(words.peek() ?? '') ?? [];
  if (typed === undefined || words.isQuoted()) return undefined;
  const parameter = parameters.find(({ name }) => name === typed.toLowerCase());
  const isSentence = /\s/.test(inline ?? '') && parameter?.kind !== 'text';
  // A text may well begin with a dash, so only `--` is taken for a mistyped option.
  const isDashOfText = dashes !== '--' && (!parameter || parameter.isPositional);
  return isSentence || isDashOfText ? undefined : { typed, parameter, inline };
}

/** `42`, `#42`, `order 42` and `42.` are the same number. */
function takeNumber(words: Words, { name }: Parameter): string | undefined {
  if (tidy(words.peek()) === name && words.rest().peek() !== undefined) words.take();
  return words.take()?.replace(/^#?(\d+)[:.,]?$/, '$1');
}

/** A phone puts a space after each comma of a list. */
function takeList(words: Words): string {
  const parts = [words.take()];
  while (words.peek() !== undefined && (parts.at(-1)?.endsWith(',') || words.peek()?.startsWith(','))) {
    parts.push(words.take());
  }
  return parts.join(' ');
}

function takeValue(words: Words, parameter: Parameter): string | undefined {
  if (parameter.kind === 'integer') return takeNumber(words, parameter);
  return parameter.name === 'agents' ? takeList(words) : words.take();
}

/** The option's name and value, or what is wrong with it. */
function takeOption(words: Words, option: Option, parameters: Parameter[]): [string, unknown] | string {
  const { typed, parameter, inline } = option;
  words.take();
  if (!parameter) {
    return `There is no option --${typed.slice(0, 40)}. If it is part of your text, put -- before the text.`;
  }
  const { name } = parameter;
  if (parameter.kind === 'flag') {
    const isSet = FLAG_VALUES.get(inline?.toLowerCase() ?? 'true');
    return isSet === undefined ? `--${name} takes no value.` : [name, isSet];
  }
  if (inline !== undefined) return [name, takeValue(wordsOfArgv([inline]), parameter)];
  const isMissing = words.peek() === undefined || peekOption(words, parameters)?.parameter !== undefined;
  return isMissing ? `--${name} needs a value.` : [name, takeValue(words, parameter)];
}

function areOptions(words: Words, parameters: Parameter[]): boolean {
  for (let option = peekOption(words, parameters); option; option = peekOption(words, parameters)) {
    if (typeof takeOption(words, option, parameters) === 'string') return false;
  }
  return words.peek() === undefined;
}

/** In chat, `--` is part of the text unless it shields something that looks like an option. */
function endsOptions(words: Words, parameters: Parameter[]): boolean {
  if (words.peek() !== '--' || words.isQuoted()) return false;
  return words.isFromShell || peekOption(words.rest(), parameters) !== undefined;
}

/** In an agent's channel, whether the first word already belongs to what follows the agent. */
function isLeftOut(word: string, { namesAgent }: Grammar): boolean {
  if (!namesAgent) return false;
  return /^#\d*[:.,]?$/.test(word) || !namesAgent(word);
}

export function parse(words: Words, grammar: Grammar): Parsed | Refusal {
  const verb = takeVerb(words, grammar);
  if ('why' in verb) return verb;
  const parameters = parametersOf(verb);
  const positional = parameters.filter(({ isPositional }) => isPositional);
  const text = positional.at(-1)?.kind === 'text' ? positional.at(-1) : undefined;
  const given: Parsed['given'] = {};
  let waiting = positional;
  let takesOptions = true;

  for (let word = words.peek(); word !== undefined; word = words.peek()) {
    if (takesOptions && endsOptions(words, parameters)) {
      takesOptions = false;
      words.take();
      continue;
    }
    const option = takesOptions ? peekOption(words, parameters) : undefined;
    if (option) {
      const taken = takeOption(words, option, parameters);
      if (typeof taken === 'string') return misuse(taken, grammar.prefix, verb);
      given[taken[0]] = taken[1];
      waiting = waiting.filter((parameter) => parameter !== option.parameter);
      continue;
    }
    const [parameter = text, ...later] = waiting;
    if (!parameter) return misuse(`I did not expect "${word.slice(0, 40)}".`, grammar.prefix, verb);
    waiting = later;
    if (parameter.name === 'agent' && later.length > 0 && isLeftOut(word, grammar)) continue;
    const value =
      parameter === text ? words.takeText((rest) => areOptions(rest, parameters)) : takeValue(words, parameter);
    given[parameter.name] = parameter.name in given ? `${given[parameter.name]} ${value}` : value;
  }
  return { kind: 'parsed', verb, given };
}
