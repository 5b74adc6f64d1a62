import type { Verb } from './verb.ts';

declare global {
  interface ImportMeta {
    /** Resolved when the source is bundled, by the build script and by vitest alike. */
    glob(pattern: string, options: { eager: true }): Record<string, Record<string, Verb>>;
  }
}

/** Every file under commands/ is a verb. */
export const verbs: Verb[] = Object.values(import.meta.glob('../../commands/**/*.ts', { eager: true }))
  .flatMap((module) => Object.values(module))
  .sort((a, b) => (a.name < b.name ? -1 : 1));
