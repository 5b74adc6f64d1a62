interface ImportMeta {
  /** Resolved when the source is bundled, by the build script and by vitest alike. */
  glob<Module>(pattern: string, options: { eager: true }): Record<string, Module>;
}
