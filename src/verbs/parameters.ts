import * as z from 'zod';
import type { Verb } from './verb.ts';

export interface Parameter {
  name: string;
  description: string;
  kind: 'text' | 'integer' | 'flag' | 'agent';
  isPositional: boolean;
  isOptional: boolean;
}

function kindOf(schema: z.core.$ZodType): Parameter['kind'] | undefined {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return kindOf(schema.unwrap());
  if (schema instanceof z.ZodBoolean) return 'flag';
  if (schema instanceof z.ZodNumber) return 'integer';
  return schema instanceof z.ZodArray ? undefined : 'text';
}

/** The arguments that can be typed, positional ones first. A list can only come from a form or a tool call. */
export function parametersOf({ args, positional = [] }: Verb): Parameter[] {
  const names = [...positional, ...Object.keys(args.shape).filter((name) => !positional.includes(name))];
  return names.flatMap((name) => {
    const schema: z.ZodType = args.shape[name];
    const kind = name === 'agent' || name === 'next' ? 'agent' : kindOf(schema);
    const isOptional = schema.safeParse(undefined).success;
    return kind
      ? { name, kind, description: schema.description ?? name, isPositional: positional.includes(name), isOptional }
      : [];
  });
}

export function usageOf(verb: Verb): string {
  const parameters = parametersOf(verb);
  const named = parameters
    .filter(({ isPositional }) => !isPositional)
    .map(({ name, kind }) => {
      const value = { flag: '', integer: ' <n>', agent: ' <agent>', text: ` <${name}>` }[kind];
      return `[--${name}${value}]`;
    });
  const positional = parameters
    .filter(({ isPositional }) => isPositional)
    .map(({ name, isOptional }) => (isOptional ? `[${name}]` : `<${name}>`));
  return [verb.name, ...named, ...positional].join(' ');
}
