import { nearestName } from '../rules/names.ts';
import { type Refusal, refuse } from '../rules/refusal.ts';
import { type Parameter, parametersOf, usageOf, type Verb } from './verb.ts';
import type { Words } from './words.ts';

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
  return (word ?? '').toLowerCase().replace(/[:.,]$/, '');
}

function takeVerb(words: Words, { verbs, prefix }: Grammar): Verb | Refusal {
  const first = tidy(words.take());
  const inGroup = verbs.find(({ name }) => name === `${first} ${tidy(words.peek())}`);
  if (inGroup) words.take();
  const group = verbs.filter(({ name }) => name.startsWith(`${first} `));
  const byLastWord = verbs.filter(({ name }) => name.endsWith(` ${first}`));
  const verb =
    inGroup ??
    verbs.find(({ name }) => name === first) ??
    group.find(({ isGroupDefault }) => isGroupDefault) ??
    (byLastWord.length === 1 ? byLastWord[0] : undefined);
  if (verb) return verb;
  if (group.length > 0) return misuse(`Type one of: ${group.map(({ name }) => name).join(', ')}.`, prefix);
  const near = nearestName(
    verbs.map(({ name }) => name),
    first,
  );
  return misuse(`There is no command "${first.slice(0, 40)}".${near ? ` Did you mean ${near}?` : ''}`, prefix);
}

/** Phones turn `--` into a dash. */
const OPTION = /^(?:--|[—–]-?)(\p{L}[\w-]*)(?:=(.*))?$/su;

function takeOption(words: Words, parameters: Parameter[], given: Parsed['given']): string | undefined {
  const [, typed = '', inline] = OPTION.exec(words.take() ?? '') ?? [];
  const option = parameters.find(({ name }) => name === typed.toLowerCase());
  if (!option) return `There is no option --${typed}.`;
  if (option.kind === 'flag') given[option.name] = inline === undefined || inline === 'true';
  else given[option.name] = inline ?? words.take();
  return given[option.name] === undefined ? `--${option.name} needs a value.` : undefined;
}

function isOption(words: Words, parameters: Parameter[]): boolean {
  const word = words.peek() ?? '';
  const name = OPTION.exec(word)?.[1]?.toLowerCase();
  // A text may well begin with a dash, so only `--` is taken for a mistyped option.
  return name !== undefined && (word.startsWith('--') || parameters.some((parameter) => parameter.name === name));
}

export function parse(words: Words, grammar: Grammar): Parsed | Refusal {
  const verb = takeVerb(words, grammar);
  if ('why' in verb) return verb;
  const parameters = parametersOf(verb);
  const waiting = parameters.filter(({ isPositional }) => isPositional);
  const last = waiting.at(-1);
  const given: Parsed['given'] = {};
  let takesOptions = true;

  for (let word = words.peek(); word !== undefined; word = words.peek()) {
    if (takesOptions && word === '--') {
      takesOptions = false;
      words.take();
    } else if (takesOptions && isOption(words, parameters)) {
      const problem = takeOption(words, parameters, given);
      if (problem) return misuse(problem, grammar.prefix, verb);
    } else {
      const parameter = waiting.shift() ?? (last?.kind === 'text' ? last : undefined);
      if (!parameter) return misuse(`I did not expect "${word.slice(0, 40)}".`, grammar.prefix, verb);
      const isLeftOut = parameter.name === 'agent' && waiting.length > 0 && grammar.namesAgent?.(word) === false;
      if (isLeftOut) continue;
      const isRest = parameter === last && parameter.kind === 'text';
      const value = isRest ? words.takeText() : words.take();
      given[parameter.name] = parameter.name in given ? `${given[parameter.name]} ${value}` : value;
    }
  }
  return { kind: 'parsed', verb, given };
}
