import { readdirSync, readFileSync } from 'node:fs';

/** An esbuild plugin that does for the verb registry what vitest does by itself: turns `import.meta.glob` into imports. */
export const verbFiles = {
  name: 'verb-files',
  setup({ onLoad }) {
    onLoad({ filter: /verbs.registry\.ts$/ }, ({ path }) => {
      const all = readdirSync(new URL('../commands', import.meta.url), { recursive: true });
      const files = all.filter((file) => file.endsWith('.ts'));
      const imports = files.map((file, index) => `import * as verb${index} from '../../commands/${file}';\n`);
      const modules = `[${files.map((_file, index) => `verb${index}`)}]`;
      const source = readFileSync(path, 'utf8').replace(/import\.meta\.glob\(.*?\}\)/s, modules);
      return { contents: imports.join('') + source, loader: 'ts' };
    });
  },
};
