import type { Verb } from './verb.ts';

const modules = import.meta.glob<Record<string, Verb>>('../../commands/**/*.ts', { eager: true });

/** Every file under commands/ is a verb. */
export const verbs: Verb[] = Object.values(modules)
  .flatMap((module) => Object.values(module))
  .sort((a, b) => (a.name < b.name ? -1 : 1));
