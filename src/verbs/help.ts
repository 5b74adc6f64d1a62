import { type Card, code, type Line } from '../views/card.ts';
import { parametersOf, usageOf } from './parameters.ts';
import type { Verb } from './verb.ts';

export function helpCard(verbs: Verb[], prefix: string, topic?: string): Card {
  const wanted = topic?.toLowerCase();
  const named = verbs.filter(({ name }) => name === wanted || name.startsWith(`${wanted} `));
  const inDetail = (verb: Verb): Line[] => [
    [code(`${prefix} ${usageOf(verb)}`)],
    [verb.summary],
    ...parametersOf(verb).map(({ name, description, isPositional }) => [
      `  ${isPositional ? '' : '--'}${name}: ${description}`,
    ]),
  ];
  if (named.length > 0) return { lines: named.flatMap(inDetail) };

  const groups = [...new Set(verbs.flatMap(({ name }) => (name.includes(' ') ? name.split(' ', 1) : [])))];
  const wordsIn = (group: string): string[] =>
    verbs.flatMap(({ name }) => (name.startsWith(`${group} `) ? name.slice(group.length + 1) : []));
  return {
    lines: [
      ...verbs.filter(({ name }) => !name.includes(' ')).map(({ name, summary }) => [code(name), ` ${summary}`]),
      ...groups.map((group) => [code(group), ` ${wordsIn(group).join(', ')}`]),
      [],
      ['For example: ', code(`${prefix} assign critic Read chapters 1-10`), ' or ', code(`${prefix} help relay`)],
    ],
  };
}
