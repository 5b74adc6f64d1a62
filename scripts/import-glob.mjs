import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import picomatch from 'picomatch';

const GLOB_CALL = /import\.meta\.glob<.*?>\(\s*'([^']+)',.*?\},?\s*\)/s;

/** An esbuild plugin that does for the two registries what vitest does by itself: turns `import.meta.glob` into imports. */
export const importGlob = {
  name: 'import-glob',
  setup({ onLoad }) {
    onLoad({ filter: /(verbs.registry|chat.platforms)\.ts$/ }, ({ path }) => {
      const source = readFileSync(path, 'utf8');
      const { base, glob } = picomatch.scan(GLOB_CALL.exec(source)[1]);
      const folder = join(dirname(path), base);
      const files = readdirSync(folder, { recursive: true }).filter((file) => picomatch.isMatch(file, glob));
      const imports = files
        .sort()
        .map((file, index) => `import * as found${index} from ${JSON.stringify(join(folder, file))};\n`);
      const modules = `[${files.map((_file, index) => `found${index}`)}]`;
      return { contents: imports.join('') + source.replace(GLOB_CALL, modules), loader: 'ts' };
    });
  },
};
