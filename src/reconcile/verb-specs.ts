import type { VerbSpec } from '../chat/port.ts';
import { parametersOf } from '../verbs/parameters.ts';
import { verbs } from '../verbs/registry.ts';

/** The verbs as a platform must register them. What a channel or a form can supply is never required. */
export function verbSpecs(): VerbSpec[] {
  return verbs.flatMap((verb) => {
    const isTyped = verb.surfaces.includes('chat');
    if (!isTyped && !verb.shortcut) return [];
    const isLenient = verb.form !== undefined || verb.positional?.[0] === 'agent';
    const options = parametersOf(verb).map(({ name, description, kind, isOptional }) => ({
      name,
      description,
      kind,
      required: !isOptional && !isLenient,
    }));
    return { name: verb.name, description: verb.summary, options, shortcut: verb.shortcut, isShortcutOnly: !isTyped };
  });
}
